"""Copies the data folder whole and consistent, also while daemons write to it."""

import fcntl
import os
import shutil
import stat
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from advisor.config import Config
from advisor.domain.errors import AdvisorError
from advisor.history.database import Database
from advisor.history.lock import LOCK
from advisor.history.opening import existing_database

_DATABASE_NAME = "advisor.db"
_OWNER_ONLY = 0o700
# SQLite keeps files with these endings beside a database. What they hold goes into the copy itself.
_COMPANION_ENDINGS = ("-wal", "-shm", "-journal")


def back_up(config: Config, target: Path) -> str | None:
    """Copies the data folder and the database, and gives the name of the database if there was one.

    The target appears only when it is complete, and is then a data folder like any other.
    """
    database = existing_database(config)
    data = config.storage.root.resolve()
    target = target.resolve()
    if not data.is_dir() and not database:
        raise AdvisorError(f"no data in {data}; `advisor run` makes it")
    _check_target(target, data=data)

    is_new = not target.exists()
    target.parent.mkdir(parents=True, exist_ok=True)
    # An empty target may be a mounted drive, which nothing can be renamed onto.
    scratch_parent = target.parent if is_new else target
    with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=scratch_parent) as scratch:
        staged = Path(scratch, "backup")
        # The files come first: an alert moves from its waiting file to the database, and so is in either.
        _copy_folder(data, staged, data=data, skipped=_files_of(database))
        if database:
            _copy_database(database, staged)
        if is_new:
            # A copy is no more open to other users than the data is. Some file systems have no modes.
            with suppress(PermissionError):
                staged.chmod(stat.S_IMODE(data.stat().st_mode) if data.is_dir() else _OWNER_ONLY)
            staged.rename(target)
        else:
            for entry in staged.iterdir():
                entry.rename(target / entry.name)
    return str(database) if database else None


def _check_target(target: Path, *, data: Path) -> None:
    if target.is_relative_to(data):
        raise AdvisorError(f"{target} is inside the data folder; choose a place outside it")
    if target.exists() and (not target.is_dir() or any(target.iterdir())):
        raise AdvisorError(f"{target} is not empty; a backup replaces nothing, so choose a new folder")


def _files_of(database: Database | None) -> set[Path]:
    """Gives the files of an SQLite database, which cannot be copied as files while it is in use."""
    if not database or not database.file:
        return set()
    file = database.file.resolve()
    return {file, *(Path(f"{file}{ending}") for ending in _COMPANION_ENDINGS)}


def _copy_database(database: Database, folder: Path) -> None:
    # A file from before the database was moved elsewhere is kept beside the copy.
    for former in list(folder.glob(f"{_DATABASE_NAME}*")):
        former.rename(former.with_name(f"former-{former.name}"))
    with closing(Database(str(folder / _DATABASE_NAME))) as copy:
        database.copy_to(copy)


def _copy_folder(source: Path, copy: Path, *, data: Path, skipped: set[Path]) -> None:
    """Copies a folder of the data folder `data`, but for the daemons' locks and the `skipped` files."""
    copy.mkdir()
    if not source.is_dir():
        return
    for entry in sorted(source.iterdir()):
        if entry.name == LOCK or entry.resolve() in skipped:
            continue
        # Old recordings and waiting alerts are deleted at any moment.
        with suppress(FileNotFoundError):
            if entry.is_symlink() and entry.resolve().is_relative_to(data):
                _copy_link(entry, copy / entry.name)
            elif entry.is_dir():
                _copy_folder(entry, copy / entry.name, data=data, skipped=skipped)
            elif entry.is_file():
                _copy_file(entry, copy / entry.name)


def _copy_link(link: Path, copy: Path) -> None:
    """Keeps a link within the data folder, such as a former code's, since following it would copy twice."""
    # Some file systems, such as a USB stick's, have no links.
    with suppress(PermissionError):
        copy.symlink_to(os.path.relpath(link.resolve(), link.parent))


def _copy_file(source: Path, copy: Path) -> None:
    """Copies only as much as had been written whole when the copy began."""
    with source.open("rb") as file, copy.open("wb") as out:
        # The recorder holds this lock while it writes.
        fcntl.flock(file, fcntl.LOCK_SH)
        whole_bytes = os.fstat(file.fileno()).st_size
        fcntl.flock(file, fcntl.LOCK_UN)
        shutil.copyfileobj(file, out)
        out.truncate(min(whole_bytes, out.tell()))
