"""Writing a file so that a failure leaves the old one whole."""

import errno
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft of the same name, whose content becomes that of ``path`` when the block ends.

    The draft is renamed over the file, in one step, if it can pass for the file. Otherwise it is
    copied into the file, which then keeps its owner, its hard links and its kind.
    """
    target = path.resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {target.parent}. Create it first.")
    if path.exists() and not os.access(path, os.W_OK):  # Renaming would ignore this.
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    renamable = not path.exists() or _is_renamable(path)
    with tempfile.TemporaryDirectory(dir=target.parent if renamable else None) as folder:
        draft = Path(folder, path.name)
        yield draft
        if renamable and (not target.exists() or _adopt_metadata(draft, target)):
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        else:
            with draft.open("rb") as source, path.open("wb") as file:
                shutil.copyfileobj(source, file)


def _is_renamable(path: Path) -> bool:
    return (
        path.is_file() and path.stat().st_nlink == 1 and os.access(path.resolve().parent, os.W_OK)
    )


def _adopt_metadata(draft: Path, target: Path) -> bool:
    """Give the draft the target's owner, group, permissions and extended attributes, if allowed."""
    old, new = target.stat(), draft.stat()
    try:
        if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
            os.chown(draft, old.st_uid, old.st_gid)
        shutil.copystat(target, draft)
        draft.touch()
    except OSError:
        return False
    return True
