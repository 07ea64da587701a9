"""The predictions made so far, kept beside the output until that is written."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from corefkit._util import digest, writing
from corefkit.errors import CorefkitError

_APPLICATION_ID = 0x636F7266


class Journal:
    """Predictions, each under a hash of its model and its document, so that none can be stale."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.is_complete = False

    def get(self, key: str) -> str | None:
        row = self._database.execute("SELECT line FROM done WHERE key = ?", [key]).fetchone()
        return row and str(row[0])

    def add(self, key: str, line: str) -> None:
        with self._database:
            self._database.execute("REPLACE INTO done VALUES (?, ?)", [key, line])


@contextmanager
def journal_for(output: Path) -> Iterator[Journal]:
    """Open `OUTPUT.partial`, which is removed once all is written, or if it is empty."""
    output = output.resolve()
    is_long = len(os.fsencode(f"{output.name}.partial-journal")) > 255  # as SQLite may name a file
    path = output.with_name(f"{digest(output.name) if is_long else output.name}.partial")
    is_needed = True
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():  # it holds the texts, which may be as private as an earlier output
            path.touch(0o600)
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            _claim(database)
            try:
                yield (journal := Journal(database))
                is_needed = not journal.is_complete
            finally:
                is_needed &= bool(database.execute("SELECT 1 FROM done LIMIT 1").fetchone())
    except sqlite3.Error as error:
        if "locked" in str(error):
            fault = "another corefkit is writing it.\nWait for that one, or choose another --out."
        else:
            fault = f"{error}.\nCheck the free space, or move that file away."
        raise CorefkitError(f"cannot keep progress in {path}: {fault}") from None
    finally:
        if not is_needed:
            path.unlink(missing_ok=True)


def _claim(database: sqlite3.Connection) -> None:
    database.execute("PRAGMA locking_mode = EXCLUSIVE")
    with database:
        database.execute("BEGIN EXCLUSIVE")
        [owner] = database.execute("PRAGMA application_id").fetchone()
        if owner != _APPLICATION_ID and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is another program's")
        database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        database.execute("CREATE TABLE IF NOT EXISTS done (key TEXT PRIMARY KEY, line TEXT)")
    # A commit then waits for no disk, and still outlives the process.
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("PRAGMA synchronous = NORMAL")
