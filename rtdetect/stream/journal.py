"""The SQLite record of every event message, which numbers them."""

import secrets
import sqlite3
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import msgspec

from rtdetect.errors import InputError
from rtdetect.events import Event, wall_time

APPLICATION_ID = 0x72746474
FORMAT_VERSION = 1
_SCHEMA = """
CREATE TABLE events (seq INTEGER PRIMARY KEY, wall_time TEXT NOT NULL, message TEXT NOT NULL);
CREATE INDEX events_by_time ON events (wall_time);
CREATE TABLE unfinished (id TEXT PRIMARY KEY, message TEXT NOT NULL);
CREATE TABLE cursors (reader TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE journal (id TEXT NOT NULL, last INTEGER NOT NULL);
"""
_decode = msgspec.json.Decoder(Event).decode


@dataclass(frozen=True, slots=True)
class JournalSettings:
    path: Path | None = None  # None for one in memory
    keep_days: float = 30.0
    max_messages: int = 100_000


class Journal:
    """One connection, for one thread. The worker alone appends."""

    def __init__(self, settings: JournalSettings) -> None:
        self._settings = settings
        try:
            if settings.path:
                settings.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(settings.path or ":memory:")
            self._prepare()
            self.id: str = self._db.execute("SELECT id FROM journal").fetchone()[0]
        except (sqlite3.Error, OSError) as error:
            raise InputError(
                f"Cannot use {settings.path} as the journal ({error}). Set journal.path to a new "
                "file in a folder that may be written."
            ) from None

    def _prepare(self) -> None:
        if not self._db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            self._db.executescript(
                f"BEGIN; {_SCHEMA} INSERT INTO journal VALUES ('{secrets.token_hex(6)}', 0);"
                f"PRAGMA application_id = {APPLICATION_ID};"
                f"PRAGMA user_version = {FORMAT_VERSION}; COMMIT;"
            )
        marks = self._db.execute("SELECT * FROM pragma_application_id, pragma_user_version")
        if marks.fetchone() != (APPLICATION_ID, FORMAT_VERSION):
            raise sqlite3.DatabaseError(f"it is not an rtdetect journal of format {FORMAT_VERSION}")
        self._db.execute("PRAGMA journal_mode = WAL")
        # Anything less could forget a published message in a power cut, and reuse its number.
        self._db.execute("PRAGMA synchronous = FULL")

    @property
    def last(self) -> int:
        return int(self._db.execute("SELECT last FROM journal").fetchone()[0])

    def append(self, events: list[Event]) -> list[Event]:
        """Store events, and return them with their `seq`."""
        stored = [replace(event, seq=seq) for seq, event in enumerate(events, self.last + 1)]
        with self._db:
            for event in stored:
                message = event.to_json()
                row = (event.seq, event.wall_time, message)
                self._db.execute("INSERT INTO events VALUES (?, ?, ?)", row)
                if event.phase == "end":
                    self._db.execute("DELETE FROM unfinished WHERE id = ?", (event.id,))
                else:
                    self._db.execute("REPLACE INTO unfinished VALUES (?, ?)", (event.id, message))
            self._db.execute("UPDATE journal SET last = last + ?", (len(stored),))
        return stored

    def end_unfinished(self) -> list[Event]:
        """Give an `end` to each event that a crash left without one."""
        rows = self._db.execute("SELECT message FROM unfinished").fetchall()
        now = wall_time()
        return self.append([replace(_decode(text), phase="end", wall_time=now) for (text,) in rows])

    def after(self, seq: int, limit: int) -> list[Event]:
        query = "SELECT message FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        return [_decode(text) for (text,) in self._db.execute(query, (seq, limit))]

    def prune(self) -> None:
        oldest = wall_time(datetime.now(UTC) - timedelta(days=self._settings.keep_days))
        surplus = self.last - self._settings.max_messages
        with self._db:
            self._db.execute("DELETE FROM events WHERE wall_time < ?", (oldest,))
            self._db.execute("DELETE FROM events WHERE seq <= ?", (surplus,))

    def cursor(self, reader: str) -> int:
        """Return the last `seq` that a reader has dealt with. A new one starts at the end."""
        with self._db:
            self._db.execute("INSERT OR IGNORE INTO cursors VALUES (?, ?)", (reader, self.last))
        query = "SELECT seq FROM cursors WHERE reader = ?"
        return int(self._db.execute(query, (reader,)).fetchone()[0])

    def move_cursor(self, reader: str, seq: int) -> None:
        with self._db:
            self._db.execute("UPDATE cursors SET seq = ? WHERE reader = ?", (seq, reader))

    def close(self) -> None:
        self._db.close()
