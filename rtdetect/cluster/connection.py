"""The client's two ends: a Dask scheduler, and the worker that keeps the journal."""

import asyncio
import logging
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from distributed import Client
from distributed.comm.addressing import get_address_host_port, parse_address
from msgspec import structs

from rtdetect.cluster import node
from rtdetect.cluster.kit import VERSION, Kit, check_version, name_for
from rtdetect.cluster.notes import Note
from rtdetect.errors import InputError
from rtdetect.sources import Source
from rtdetect.stream.jobs import CaptureJob, Playlist
from rtdetect.stream.protocol import Relay
from rtdetect.stream.sockets import is_loopback
from rtdetect.stream.uplink import Uplink

CONNECT_S = 5.0
ANSWER_S = 30.0
MAX_CALLS = 32  # each opens a connection of its own

log = logging.getLogger(__name__)


async def connect(address: str) -> Client:
    """Raises InputError. Dask's own configuration names the certificates for `tls://`."""
    try:
        scheme, _ = parse_address(address)
        if scheme not in ("tcp", "tls"):
            raise ValueError(scheme)
        host, _ = get_address_host_port(address)
    except ValueError:
        raise InputError("Write the scheduler's address like tls://head-node:8786.") from None
    try:
        async with asyncio.timeout(CONNECT_S):
            client: Client = await Client(address, asynchronous=True)
    except (OSError, TypeError, ImportError) as error:
        cause = "no answer" if isinstance(error, OSError) else str(error).partition("\n")[0]
        raise InputError(
            f"Cannot reach a Dask scheduler at {address} ({cause}). Check that `dask scheduler` "
            "is running there and, for tls://, the certificates that Dask is configured with."
        ) from None
    if scheme == "tcp" and not is_loopback(host):
        log.warning("%s is open to its network, camera passwords included. Use tls://.", address)
    return client


class Connection:
    def __init__(self, client: Client, job: CaptureJob, uplink: Uplink) -> None:
        assert job.cluster
        self.client = client
        self.uplink = uplink
        self._files: dict[str, bytes] = {}
        models, segmenter = self._pack(job.cluster.models), self._pack(job.segmenter)
        self.kit = Kit(f"rtdetect-{secrets.token_hex(6)}", VERSION, models, segmenter)
        self._orders: dict[str, list[node.Order]] = {}
        self._errands: dict[str, asyncio.Task[None]] = {}
        self._lines = asyncio.Semaphore(MAX_CALLS)
        self.listen(lambda _: None)
        client.subscribe_topic(self.kit.topic, self._handle)

    async def check_all(self) -> None:
        """Raises InputError unless the scheduler and its nodes have this version of rtdetect."""
        found = None
        with suppress(ImportError):
            found = await self.client.run_on_scheduler(version, "rtdetect")
        check_version("The Dask scheduler", found)
        if not (nodes := await self.client.nthreads()):
            log.warning("The cluster has no nodes yet. Start some with `dask worker`.")
        outcomes = await asyncio.gather(*map(self.check, nodes), return_exceptions=True)
        for outcome in outcomes:
            if isinstance(outcome, InputError):  # one that does not answer is Dask's business
                raise outcome

    async def check(self, address: str) -> None:
        """Raises InputError for the wrong version, and OSError for no answer."""
        found = None
        with suppress(ImportError):
            # Not a function of ours, which a node without rtdetect could not even unpickle.
            found = await self._call(address, version, "rtdetect")
        check_version(f"The node {address}", found)

    def listen(self, hear: Callable[[Note], None]) -> None:
        self._hear = hear

    def tell(self, address: str, order: node.Order) -> None:
        """Send an order to a node, without waiting: the node may have just died."""
        if address not in self._errands:
            self._errands[address] = asyncio.create_task(self._deliver(address))
        self._orders.setdefault(address, []).append(order)

    def relay(self, relay: Relay, address: str | None = None) -> None:
        """Pass on to the worker. A node's `address` is added to the reason why a file failed."""
        status = relay.status
        if status.state == "ended" and status.detail:
            if address:
                status = structs.replace(status, detail=f"On the node {address}: {status.detail}")
            log.error("%s", status.detail)
        may_drop = not relay.events and status.state != "ended"  # another status will follow
        self.uplink.send(Relay(status, relay.events), may_drop=may_drop)

    def _handle(self, event: tuple[float, list[tuple[Any, ...]]]) -> None:
        for note in map(Note._make, event[1]):
            if note.kind == "files":
                self.tell(note.worker, self._files)
            else:
                self._hear(note)

    async def _deliver(self, address: str) -> None:
        """In batches. A task whose order is lost gives up, and is started again."""
        try:
            while orders := self._orders.pop(address, None):
                with suppress(OSError):
                    await self._call(address, node.take_orders, orders)
        finally:
            del self._errands[address]

    async def _call(self, address: str, function: Callable[..., Any], *arguments: object) -> Any:
        async with self._lines, asyncio.timeout(ANSWER_S):
            return (await self.client.run(function, *arguments, workers=[address]))[address]

    def _pack(self, path: Path | None) -> str | None:
        if path is None:
            return None
        content = path.read_bytes()
        self._files[name := name_for(content, path.suffix)] = content
        return name


def job_for_node(job: CaptureJob, source: Source, *, loop: bool = False) -> CaptureJob:
    """One source, with nothing that only makes sense on this machine."""
    if source.kind == "file":
        source = replace(source, location=str(Path(source.location).absolute()))
    return CaptureJob((Playlist((source,), loop),), paced=job.paced, patient=job.patient)
