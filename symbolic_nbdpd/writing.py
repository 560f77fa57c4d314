"""Writing files so that a failure leaves what was there."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from pathlib import Path

from symbolic_nbdpd.errors import InputError


def write_file(path: str | PathLike[str], content: bytes) -> None:
    """Give a file this content, or else raise `InputError` and leave it as it was."""
    write_files({Path(path): content})


def write_files(contents: Mapping[Path, bytes | None], *, make_folders: bool = False) -> None:
    """Give each file its content, where None removes it. All are written in full before any is replaced."""
    with ExitStack() as undo:
        drafts: dict[Path, tuple[Path, Path]] = {}
        for path, content in contents.items():
            with _blaming(path):
                if content is None:
                    continue
                if make_folders:
                    _make(path.parent, undo)
                if path.exists() and not path.is_file():  # a device or a pipe is written to, never replaced
                    path.write_bytes(content)
                else:
                    target = Path(os.path.realpath(path))
                    drafts[path] = _draft(target, content, undo), target
        for path, content in contents.items():
            with _blaming(path):
                if path in drafts:
                    os.replace(*drafts[path])
                elif content is None:
                    path.unlink()
        undo.pop_all()


def _draft(target: Path, content: bytes, undo: ExitStack) -> Path:
    """A new file beside the target, with the target's permissions."""
    draft = target.with_name(f".nbdpd-{os.urandom(8).hex()}")
    with draft.open("xb") as file:
        undo.callback(draft.unlink, missing_ok=True)
        file.write(content)
    if target.exists():
        target.open("ab").close()  # renaming over a file would not notice that it is write-protected
        shutil.copymode(target, draft)
    return draft


def _make(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([one for one in (folder, *folder.parents) if not one.exists()]):
        missing.mkdir(exist_ok=True)
        undo.callback(_remove_if_empty, missing)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
