"""Keeping two studies out of one folder."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from mqsrun.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder and hold it. The lock ends with the process, however that ends."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".lock", timeout=0.5))
        except Timeout:
            cause = "another study is running here; wait for it, or choose another folder"
            raise InputError(f"{folder}: {cause}") from None
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from error
        yield
