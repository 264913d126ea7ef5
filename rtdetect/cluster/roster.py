"""Knows which nodes are fit to take a camera."""

import asyncio
import logging
import time

from distributed import KilledWorker

from rtdetect.cluster import node
from rtdetect.cluster.connection import Connection
from rtdetect.errors import InputError

STRAGGLER_S = 5.0

log = logging.getLogger(__name__)


class Roster:
    def __init__(self, connection: Connection) -> None:
        self.present: dict[str, int] = {}  # the threads of each node
        self.ready: dict[str, int] = {}
        self._connection = connection
        self._checks: dict[str, asyncio.Task[bool]] = {}
        self._changed_s = time.monotonic()

    async def update(self) -> None:
        self.present = await self._connection.client.nthreads()
        for address in self._checks.keys() - self.present.keys():
            self._checks.pop(address).cancel()
        for address in self.present.keys() - self._checks.keys():
            self._checks[address] = asyncio.create_task(self._check(address))
        ready = {
            address: self.present[address]
            for address, check in self._checks.items()
            if check.done() and check.result()
        }
        if ready != self.ready:
            self.ready, self._changed_s = ready, time.monotonic()

    @property
    def settled(self) -> bool:
        """Whether some are ready, and no others are about to be."""
        all_checked = all(check.done() for check in self._checks.values())
        return bool(self.ready) and (
            all_checked or time.monotonic() - self._changed_s > STRAGGLER_S
        )

    async def _check(self, address: str) -> bool:
        client, kit = self._connection.client, self._connection.kit
        while True:
            try:
                await self._connection.check(address)
                await client.submit(node.prepare, kit, workers=[address], pure=False)
            except (OSError, KilledWorker):  # it will answer later, or leave
                await asyncio.sleep(1)
            except Exception as error:  # one broken node must not stop the others' cameras
                cause = error if isinstance(error, InputError) else f"{address} failed: {error!r}."
                log.error("%s Meanwhile it gets no cameras.", cause)
                return False
            else:
                return True
