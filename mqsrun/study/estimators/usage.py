"""What a learner's runs really used beside their rows. If any of it changes, they are stale.

Its `Scope` knows the modules. Python's audit events tell of the files that it opens or starts.
"""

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
from mqsrun.files import file_hash
from mqsrun.study.estimators import modules
from mqsrun.study.estimators.modules import Reference, Scope, library_version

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
        # The files of the present run, each with its stamp at that moment and if it was opened.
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
            words = [*texts, *re.findall(r"[^\s'\"=<;|&]+", " ".join(texts))]
            words += [f"{word.replace('.', '/')}.py" for word in words]  # as after `python -m`
            self.touch([[Path(folder, word), shutil.which(word)] for word in words])

    def touch(self, paths: Any, is_opened: bool = False) -> None:
        for path in _paths(paths):
            self._touched.setdefault(path, (_stamp(path), is_opened))

    def add_run(self, scope: Scope, packages: set[str], start: float) -> None:
        loaded = {name: source for name, source in scope.loaded.items() if source.path}
        for name, source in loaded.items():
            item = f"module {name}" if name in scope.sources else _file(source.path, scope)
            if item not in self.used:
                self.used[item] = _build(source.path) if source.code is None else source.digest
            packages |= modules.imported(source.code)
        for package in sorted(packages - sys.stdlib_module_names):
            if version := library_version(package, scope.folder):
                self.used[f"library {package}"] = version

        files = {}
        if packages & {"ctypes", "cffi"} or any(one.code is None for one in loaded.values()):
            files = {path: _build(path) for path in _shared_libraries() - self._known}
        for path in self._touched.keys() - self._known - files.keys():
            stamp, is_opened = self._touched[path]
            if stamp and start <= stamp[0] <= time.time():  # the run itself has made it
                continue
            if (stamp or is_opened) and stamp == _stamp(path):
                files[path] = file_hash(path)
            elif stamp and is_opened:
                files[path] = "changed meanwhile"
        self.used |= {_file(path, scope): state for path, state in files.items()}
        self._known.update(files)
        self._touched = {}


_recorders: WeakKeyDictionary[Scope, _Recorder] = WeakKeyDictionary()


@cache
def _listeners() -> list[_Recorder]:
    """Those that hear the audit events. A hook cannot be removed, so there is only this one."""
    listeners: list[_Recorder] = []
    sys.addaudithook(lambda event, args: listeners[-1].hear(event, args) if listeners else None)
    return listeners


@contextmanager
def recording(references: list[Reference], params: Any) -> Iterator[Used]:
    """Filled at the end. A file that `params` name counts too, as C code may open it unseen."""
    used: Used = {}
    if not references:
        yield used
        return
    scope, *_ = (reference.enter() for reference in references)
    recorder, start = _recorders.setdefault(scope, _Recorder()), time.time()
    recorder.touch(params)
    _listeners().append(recorder)
    try:
        yield used
    finally:
        _listeners().pop()
    recorder.add_run(scope, {one.module.partition(".")[0] for one in references}, start)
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
            return self._sources[name].digest if name in self._sources else ""
        return file_hash(self._folder / name)


def _shared_libraries() -> set[str]:
    """Those that compiled code has loaded, which no event tells of. Only Linux lists them."""
    maps = Path("/proc/self/maps")
    mapped = set(re.findall(r" (/.*\.so[.\d]*)", maps.read_text() if maps.exists() else ""))
    return _paths(list(mapped)) - modules.extensions.keys()


def _build(path: str) -> str:
    if (build := modules.build_of(path)) != file_hash(path):
        advice = "run the study again, from a new Python process"
        raise InputError(f"{path}: this process has loaded another build of it; {advice}")
    return build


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


def _paths(value: Any) -> set[str]:
    """Those that are no part of the system, of Python or of an installed library."""
    paths = (path for path in map(os.path.abspath, _texts(value)) if not modules.is_installed(path))
    return {path for path in paths if not (path.startswith(_SYSTEM) or path.endswith(_CACHES))}


def _file(path: str, scope: Scope) -> str:
    is_near = Path(path).is_relative_to(scope.folder)
    return f"file {Path(path).relative_to(scope.folder).as_posix() if is_near else path}"
