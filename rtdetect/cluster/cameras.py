"""Keeps a task on the cluster for each camera, and passes on what the tasks say."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count

from distributed import Future

from rtdetect.cluster import node
from rtdetect.cluster.balance import moves
from rtdetect.cluster.connection import Connection, job_for_node
from rtdetect.cluster.notes import Note
from rtdetect.cluster.roster import Roster
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.protocol import Relay, Status, Tune, decode
from rtdetect.stream.supervision import SourceClocks

LOOK_EVERY_S = 0.5
NODE_GONE = "Its node has gone."


@dataclass(slots=True)
class _Camera:
    job: CaptureJob
    status: Status
    future: Future | None = None
    preferred: Sequence[str] = ()  # the nodes that the task was submitted to
    hello: Note | None = None  # of the one attempt that is listened to


class Cameras:
    def __init__(self, connection: Connection, job: CaptureJob) -> None:
        self.all_good = True
        self._connection = connection
        self._roster = Roster(connection)
        self._clocks = SourceClocks()
        self._numbers = count()
        self._cameras: dict[str, _Camera] = {}
        self._by_key: dict[str, _Camera] = {}
        for playlist in job.playlists:
            (source,) = playlist.sources
            status = Status.of(source, job.reached_s.get(source.name, 0.0))
            self._cameras[source.name] = _Camera(
                job_for_node(job, source, loop=playlist.loop), status
            )
            self._clocks.note(status)

    @property
    def unfinished(self) -> dict[str, Status]:
        return {name: camera.status for name, camera in self._cameras.items()}

    async def play(self) -> None:
        self._connection.listen(self._hear)
        while self._cameras:
            # Taken first, since a later hello may come from a node that is not on the roster yet.
            hellos = {camera.hello for camera in self._cameras.values()}
            await self._roster.update()
            for camera in self._cameras.values():
                if camera.hello in hellos:
                    self._look_after(camera)
            if self._roster.settled:
                if idle := [camera for camera in self._cameras.values() if not camera.future]:
                    self._submit(idle, list(self._roster.ready), insist=False)
                else:
                    await self._even_out()
            for tune in self._connection.uplink.answers():
                if isinstance(tune, Tune) and tune.source in self._cameras:
                    self._tune(self._cameras[tune.source], tune)
            await asyncio.sleep(LOOK_EVERY_S)

    def _look_after(self, camera: _Camera) -> None:
        present = self._roster.present
        # Dask gives a task up after `allowed-failures` nodes have died under it. We never do.
        if camera.future and camera.future.done():
            self._release(camera)
            self._lose(camera, "Its task has failed, and is being started again.")
        elif camera.hello:
            if camera.hello.worker not in present:
                self._lose(camera, NODE_GONE)
        else:
            # A task that has outlived all its preferred nodes is not offered to new ones.
            if camera.future and not any(address in present for address in camera.preferred):
                self._release(camera)
            if not present:
                camera.status = camera.status.lost("The cluster has no nodes.")
            self._connection.relay(Relay(camera.status))

    async def _even_out(self) -> None:
        """By the scheduler's account, since a node with too much to do says little."""
        placed = await self._connection.client.processing()
        on_node = {
            address: [self._by_key[key] for key in keys if key in self._by_key]
            for address, keys in placed.items()
        }
        held = {address: len(cameras) for address, cameras in on_node.items()}
        if sum(held.values()) < len(self._cameras):
            return  # some are on their way
        alive = {address: n for address, n in self._roster.ready.items() if address in placed}
        for fuller, emptier in moves(alive, held):
            camera = on_node[fuller].pop()
            self._release(camera)
            self._lose(camera, "It is moving to a node with more room.")
            self._submit([camera], [emptier], insist=True)  # or Dask may steal it back

    def _submit(self, cameras: list[_Camera], preferred: list[str], *, insist: bool) -> None:
        """In one batch, which Dask spreads by the nodes' threads."""
        kit = self._connection.kit
        keys = [f"rtdetect-camera-{next(self._numbers)}-{kit.topic}" for _ in cameras]
        futures = self._connection.client.map(
            node.watch_camera,
            [kit] * len(keys),
            key=keys,
            workers=preferred,
            allow_other_workers=not insist,
        )
        for camera, key, future in zip(cameras, keys, futures, strict=True):
            camera.future, camera.preferred = future, preferred
            self._by_key[key] = camera

    def _release(self, camera: _Camera) -> None:
        assert camera.future
        del self._by_key[str(camera.future.key)]
        camera.future.release()
        camera.future = None

    def _lose(self, camera: _Camera, detail: str) -> None:
        """The worker ends the open events of a source that is offline."""
        camera.hello, camera.status = None, camera.status.lost(detail)
        self._connection.relay(Relay(camera.status))

    def _hear(self, note: Note) -> None:
        if not (camera := self._by_key.get(note.key)):
            return
        if note.kind == "hello":
            self._brief(camera, note)
        elif camera.hello and camera.hello.attempt == note.attempt:
            relay = decode(note.body, Relay)
            camera.status = relay.status
            self._clocks.note(relay.events[-1] if relay.events else relay.status)
            self._connection.relay(relay, note.worker)
            if relay.status.state == "ended":
                self.all_good &= not relay.status.detail
                self._release(self._cameras.pop(relay.status.source))

    def _brief(self, camera: _Camera, hello: Note) -> None:
        if camera.hello:
            self._lose(camera, NODE_GONE)
        camera.hello = hello
        job = replace(camera.job, reached_s=self._clocks.read([camera.status.source]))
        self._connection.tell(hello.worker, (hello.attempt, job))

    def _tune(self, camera: _Camera, tune: Tune) -> None:
        """The job changes too, so that the setting outlasts the node."""
        (playlist,) = camera.job.playlists
        source = replace(playlist.sources[0], sensitivity=tune.sensitivity)
        camera.job = job_for_node(camera.job, source, loop=playlist.loop)
        if camera.hello:
            self._connection.tell(camera.hello.worker, (camera.hello.attempt, tune))
