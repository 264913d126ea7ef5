"""Replays files on a cluster, one task for each."""

import asyncio
from collections import deque

from distributed import KilledWorker

from rtdetect.cluster import node
from rtdetect.cluster.connection import Connection, job_for_node
from rtdetect.cluster.notes import Note
from rtdetect.sources import Source
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.protocol import Relay, Status, decode

# The worker holds the events of those that finish out of turn, so this bounds its memory.
MAX_FILES_AHEAD = 2000


class Archive:
    def __init__(self, connection: Connection, job: CaptureJob) -> None:
        self.all_good = True
        self.unfinished: dict[str, Status] = {}
        self._connection = connection
        self._job = job
        self._keys: set[str] = set()  # of the tasks under way

    async def play(self) -> None:
        self._connection.listen(self._hear)
        ahead: deque[asyncio.Task[None]] = deque()
        try:
            for place, source in enumerate(self._job.sources):
                ahead.append(asyncio.create_task(self._replay(place, source)))
                if len(ahead) == MAX_FILES_AHEAD:
                    await ahead.popleft()
            await asyncio.gather(*ahead)
        finally:
            for task in ahead:
                task.cancel()

    async def _replay(self, place: int, source: Source) -> None:
        connection, job = self._connection, job_for_node(self._job, source)
        key = f"rtdetect-file-{place}-{connection.kit.topic}"
        self._keys.add(key)
        try:
            address, bodies = await connection.client.submit(
                node.replay_file, connection.kit, job, key=key, priority=-place
            )
            relays = [decode(body, Relay) for body in bodies]
        except KilledWorker:
            detail = f"Every node that took {source.location} died. Try that file on one machine."
            address, relays = None, [Relay(Status.of(source).lost(detail, "ended"))]
        self._keys.remove(key)
        self.unfinished.pop(source.name, None)
        self.all_good &= not relays[-1].status.detail
        for relay in relays:
            connection.relay(relay, address)

    def _hear(self, note: Note) -> None:
        if note.key in self._keys:
            relay = decode(note.body, Relay)
            self.unfinished[relay.status.source] = relay.status
            self._connection.relay(relay)
