"""What a learner's runs really used beside their rows. If any of it changes, they are stale.

Its `Scope` knows the modules. Python's audit events tell of the files that it opens or starts.
"""

import hashlib
import os
import re
import shutil
import stat
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import mqsrun
from mqsrun.errors import InputError
from mqsrun.study.estimators.locating import Source, imported, is_installed, library_version
from mqsrun.study.estimators.modules import Reference, Scope, build_of, file_hash, is_extension

# Each "module NAME", "library NAME" or "file PATH", with its hash or version. A file that was
# sought in vain has none. A path in the config's folder starts there, so the folder can be moved.
Used = dict[str, str]
Stamp = tuple[float, int] | None  # a file's time and size, if there is such a file

_COMMANDS = {"subprocess.Popen", "os.system", "os.exec", "os.posix_spawn", "os.spawn"}
_SYSTEM = (
    *("/proc/", "/sys/", "/dev/", "/etc/", "/lib/", "/lib64/", "/usr/lib", "/usr/share/"),
    *(f"{Path(sys.base_prefix, name)}{os.sep}" for name in ("lib", "Lib")),
    f"{Path(mqsrun.__file__).parent}{os.sep}",
)
_CACHES = (".pyc", ".nbi", ".nbc")  # Python's and numba's


class _Recorder:
    """What one learner has used in this process. It may keep a file's content from run to run."""

    def __init__(self) -> None:
        self.used: Used = {}
        self.start = 0.0  # of the present run
        # The files of that run, each with its stamp at that moment and whether it was opened.
        self._touched: dict[str, tuple[Stamp, bool]] = {}
        self._known: set[str] = set()  # the paths that are recorded, or that it has written to

    def hear(self, event: str, args: tuple[Any, ...]) -> None:
        if event == "open" and args[2] & (os.O_WRONLY | os.O_CREAT):
            self._known.update(_paths(args[0]))
        elif event in ("open", "ctypes.dlopen"):
            self.touch(args[0], is_opened=event == "open")
        elif event in _COMMANDS:
            folder = next(_texts(args[2]), "") if event == "subprocess.Popen" else ""
            texts = list(_texts(args[:2]))
            words = [*texts, *(w for text in texts for w in re.findall(r"[^\s'\"=<;|&]+", text))]
            words += [f"{word.replace('.', '/')}.py" for word in words]  # as after `python -m`
            self.touch([[Path(folder, word), shutil.which(word)] for word in words])

    def touch(self, paths: Any, is_opened: bool = False) -> None:
        for path in _paths(paths):
            self._touched.setdefault(path, (_stamp(path), is_opened))

    def add(self, scope: Scope, packages: set[str]) -> None:
        """What is new after a run."""
        for name, (path, code) in scope.loaded.items():
            item = f"module {name}" if name in scope.sources else _file(path, scope.folder)
            if path and item not in self.used:
                self.used[item] = _build(path) if code is None else _hash(code)
            packages |= imported(code or b"")
        for package in sorted(packages - sys.stdlib_module_names):
            if version := library_version(package, scope.folder):
                self.used[f"library {package}"] = version
        is_compiled = any(path and code is None for path, code in scope.loaded.values())
        if is_compiled or packages & {"ctypes", "cffi"}:
            for path in _shared_libraries() - self._known:
                self._add_file(path, _build(path), scope)
        for path in self._touched.keys() - self._known:
            stamp, is_opened = self._touched[path]
            if stamp and self.start <= stamp[0] <= time.time():  # the run itself has made it
                continue
            if stamp and stamp == _stamp(path):
                self._add_file(path, file_hash(path), scope)
            elif is_opened and stamp:
                self._add_file(path, "changed meanwhile", scope)
            elif is_opened and not _stamp(path):
                self._add_file(path, "", scope)
        self._touched = {}

    def _add_file(self, path: str, state: str, scope: Scope) -> None:
        self.used[_file(path, scope.folder)] = state
        self._known.add(path)


_recorders: WeakKeyDictionary[Scope, _Recorder] = WeakKeyDictionary()
_listening: list[_Recorder] = []


@contextmanager
def recording(references: list[Reference], params: Any) -> Iterator[Used]:
    """Filled at the end. A file that `params` name counts too, as C code may open it unseen."""
    used: Used = {}
    if not references:
        yield used
        return
    _add_hook()
    scopes = [reference.enter() for reference in references]
    recorder = _recorders.setdefault(scopes[0], _Recorder())
    recorder.start = time.time()
    recorder.touch(params)
    _listening.append(recorder)
    try:
        yield used
    finally:
        _listening.pop()
    recorder.add(scopes[0], {one.module.partition(".")[0] for one in references})
    used |= recorder.used


class Present:
    """The state that things have for a learner here and now. Each is looked up once."""

    def __init__(self, references: list[Reference]) -> None:
        self._folder = references[0].folder
        self._sources = {name: s for one in references for name, s in one.sources.items()}
        self._state = cache(self._looked_up)

    def is_changed(self, used: Used) -> bool:
        return any(self._state(item) != state for item, state in used.items())

    def all_modules(self) -> Used:
        """For a run that was ended, and so cannot say which it used."""
        return {f"module {name}": self._state(f"module {name}") for name in self._sources}

    def checked(self, used: Used) -> Used:
        """What a worker reports, without what only its machine has."""
        for item, state in used.items():
            if not item.startswith("file ") and self._state(item) not in (state, ""):
                raise InputError(f"the worker has another version of the {item} than the study")
        return {item: state for item, state in used.items() if self._state(item) or not state}

    def _looked_up(self, item: str) -> str:
        kind, _, name = item.partition(" ")
        if kind == "library":
            return library_version(name, self._folder) or ""
        if kind == "module":
            source = self._sources.get(name, Source("", None))
            return file_hash(source.path) if source.code is None else _hash(source.code)
        return file_hash(str(self._folder / name))


@cache
def _add_hook() -> None:
    """Once, as it cannot be removed again."""

    def hook(event: str, args: tuple[Any, ...]) -> None:
        if _listening:
            _listening[-1].hear(event, args)

    sys.addaudithook(hook)


def _shared_libraries() -> set[str]:
    """Those that compiled code has loaded, which no event tells of. Only Linux lists them."""
    with suppress(OSError):
        mapped = re.findall(r" (/.*\.so[.\d]*)", Path("/proc/self/maps").read_text())
        return {path for path in _paths([*{*mapped}]) if not is_extension(path)}
    return set()


def _build(path: str) -> str:
    if build_of(path) != file_hash(path):
        raise InputError(
            f"{path}: this process has loaded another build of it; run the study again, from a new "
            "Python process"
        )
    return build_of(path)


def _stamp(path: str) -> Stamp:
    with suppress(OSError, ValueError):  # any text may come here
        if stat.S_ISREG((status := Path(path).stat()).st_mode):
            return status.st_mtime, status.st_size
    return None


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str | bytes | os.PathLike):
        yield os.fsdecode(value)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _paths(value: Any) -> list[str]:
    """Those that are no part of the system, of Python or of an installed library."""
    paths = (path for path in map(os.path.abspath, _texts(value)) if not is_installed(path))
    return [path for path in paths if not (path.startswith(_SYSTEM) or path.endswith(_CACHES))]


def _file(path: str, folder: Path) -> str:
    is_near = Path(path).is_relative_to(folder)
    return f"file {Path(path).relative_to(folder).as_posix() if is_near else path}"


def _hash(code: bytes) -> str:
    return hashlib.sha256(code).hexdigest()
