"""The SQLite record of every event message, which numbers them."""

import logging
import secrets
import sqlite3
from collections import deque
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice

import msgspec

from rtdetect.errors import InputError
from rtdetect.events import Event, wall_time
from rtdetect.stream.jobs import JournalSettings

APPLICATION_ID = 0x72746474
FORMAT_VERSION = 1
MAX_UNSAVED_MESSAGES = 10_000
MAX_MESSAGES_IN_MEMORY = 100_000
BATCH_MESSAGES = 500
PRUNED_AT_ONCE = 5000
KEEP_DAYS, MAX_MESSAGES = 30.0, 1_000_000
_SCHEMA = """
CREATE TABLE events (seq INTEGER PRIMARY KEY, wall_time TEXT NOT NULL, message TEXT NOT NULL);
CREATE INDEX events_by_time ON events (wall_time);
CREATE TABLE unfinished (id TEXT PRIMARY KEY, message TEXT NOT NULL);
CREATE TABLE cursors (reader TEXT PRIMARY KEY, seq INTEGER NOT NULL);
CREATE TABLE journal (id TEXT NOT NULL, last INTEGER NOT NULL);
"""
_PRUNE = """
DELETE FROM events WHERE seq IN (
    SELECT seq FROM events WHERE wall_time < ?
    UNION ALL SELECT seq FROM events WHERE seq <= ?
    LIMIT ?
)
"""
_decode = msgspec.json.Decoder(Event).decode

log = logging.getLogger(__name__)


class Journal:
    """One connection, for one thread. The worker alone appends."""

    def __init__(self, settings: JournalSettings) -> None:
        self._settings = settings
        self._failing = False
        self._unsaved: deque[Event] = deque()
        self._lost_ends: set[str] = set()  # ids that must not be ended a second time
        self._cursors: dict[str, int] = {}  # ahead of the file's while the disk is full
        try:
            if settings.path:
                settings.path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(settings.path or ":memory:")
            self._prepare()
            self._keep_days = self._limit("keep_days", settings.keep_days, KEEP_DAYS)
            self._max_messages = self._limit("max_messages", settings.max_messages, MAX_MESSAGES)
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

    def _limit(self, name: str, given: float | None, default: float) -> float:
        """Remember a limit that is given, or recall one that is not."""
        remembered = None
        with suppress(sqlite3.OperationalError), self._db:  # the disk may be full
            self._db.execute("CREATE TABLE IF NOT EXISTS limits (name TEXT PRIMARY KEY, value)")
            query = "SELECT max(value) FROM limits WHERE name = ?"
            (remembered,) = self._db.execute(query, (name,)).fetchone()
            if given not in (None, remembered):
                self._db.execute("REPLACE INTO limits VALUES (?, ?)", (name, given))
        return given or remembered or default

    @property
    def last(self) -> int:
        if self._unsaved:
            return self._unsaved[-1].seq
        return int(self._db.execute("SELECT last FROM journal").fetchone()[0])

    def append(self, events: list[Event]) -> list[Event]:
        """Store events, and return them with their `seq`. On a full disk they wait for `save`.

        Each call waits for the disk, so one call with many events is cheaper than many with one.
        """
        stored = [replace(event, seq=seq) for seq, event in enumerate(events, self.last + 1)]
        self._unsaved.extend(stored)
        if not self._failing:
            self.save()
        while len(self._unsaved) > MAX_UNSAVED_MESSAGES:
            lost = self._unsaved.popleft()
            query = "SELECT 1 FROM unfinished WHERE id = ?"
            if lost.phase == "end" and self._db.execute(query, (lost.id,)).fetchone():
                self._lost_ends.add(lost.id)
        return stored

    def save(self) -> None:
        """Write what waits in memory, if the disk takes it."""
        try:
            while batch := list(islice(self._unsaved, BATCH_MESSAGES)):
                self._write(batch)
                for _ in batch:
                    self._unsaved.popleft()
        except sqlite3.OperationalError as error:
            if not self._failing:
                log.error(
                    "Cannot write to %s (%s). Detection goes on, and the latest %d messages wait "
                    "in memory. Free some space.",
                    self._settings.path,
                    error,
                    MAX_UNSAVED_MESSAGES,
                )
            self._failing = True
        else:
            if self._failing:
                log.info("The journal is being written again.")
            self._failing = False

    def _write(self, events: list[Event]) -> None:
        finish = "DELETE FROM unfinished WHERE id = ?"
        with self._db:
            for event in events:
                message = event.to_json()
                row = (event.seq, event.wall_time, message)
                self._db.execute("REPLACE INTO events VALUES (?, ?, ?)", row)
                if event.phase == "end":
                    self._db.execute(finish, (event.id,))
                else:
                    self._db.execute("REPLACE INTO unfinished VALUES (?, ?)", (event.id, message))
            self._db.executemany(finish, [(each,) for each in self._lost_ends])
            self._db.execute("UPDATE journal SET last = ?", (events[-1].seq,))
        self._lost_ends.clear()

    def end_unfinished(self) -> list[Event]:
        """Give an `end` to each event that a crash left without one."""
        rows = self._db.execute("SELECT message FROM unfinished").fetchall()
        now = wall_time()
        return self.append([replace(_decode(text), phase="end", wall_time=now) for (text,) in rows])

    def after(self, seq: int, limit: int) -> list[Event]:
        query = "SELECT message FROM events WHERE seq > ? ORDER BY seq LIMIT ?"
        saved = [_decode(text) for (text,) in self._db.execute(query, (seq, limit))]
        unsaved = (event for event in self._unsaved if event.seq > seq)
        return [*saved, *islice(unsaved, limit - len(saved))]

    def prune(self) -> bool:
        """Delete as many old messages as take a moment, and return whether more may be left."""
        oldest = wall_time(datetime.now(UTC) - timedelta(days=self._keep_days))
        kept = self._max_messages
        surplus = self.last - (kept if self._settings.path else min(kept, MAX_MESSAGES_IN_MEMORY))
        with suppress(sqlite3.OperationalError), self._db:  # even deleting needs room
            deleted = self._db.execute(_PRUNE, (oldest, surplus, PRUNED_AT_ONCE)).rowcount
            return deleted >= PRUNED_AT_ONCE // 2  # a message may be listed twice
        return False

    def cursor(self, reader: str) -> int:
        """Return the last `seq` that a reader has dealt with. A new one starts at the end."""
        if reader not in self._cursors:
            query = "SELECT seq FROM cursors WHERE reader = ?"
            row = self._db.execute(query, (reader,)).fetchone()
            self.move_cursor(reader, row[0] if row else self.last)
        return self._cursors[reader]

    def move_cursor(self, reader: str, seq: int) -> None:
        self._cursors[reader] = seq
        with suppress(sqlite3.OperationalError), self._db:
            self._db.execute("REPLACE INTO cursors VALUES (?, ?)", (reader, seq))

    def close(self) -> None:
        self.save()
        if self._unsaved:
            log.error("%d messages could not be journalled.", len(self._unsaved))
        self._db.close()
