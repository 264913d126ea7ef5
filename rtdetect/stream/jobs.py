"""What each of the two processes is asked to do."""

from dataclasses import dataclass, field
from pathlib import Path

from rtdetect.sources import Source


@dataclass(frozen=True, slots=True)
class Playlist:
    """Sources that play in turn. Several playlists play at once."""

    sources: tuple[Source, ...]
    loop: bool = False


@dataclass(frozen=True, slots=True)
class Cluster:
    """Where to play and recognise sources, if not on this machine."""

    address: str  # of a Dask scheduler
    models: Path | None = None


@dataclass(frozen=True, slots=True)
class CaptureJob:
    playlists: tuple[Playlist, ...]
    worker: str = ""
    paced: bool = True
    patient: bool = False  # wait for a camera that is absent at the start
    segmenter: Path | None = None
    feed: str | None = None  # the page's address for pictures
    uploads: str | None = None  # and for the frames of a browser's camera
    reached_s: dict[str, float] = field(default_factory=dict)  # by each source, before a restart
    cluster: Cluster | None = None
    waits_s: tuple[float, ...] = ()  # from the parent's release until each playlist starts

    @property
    def held(self) -> bool:
        """Whether the process says when it has loaded, and then waits to be released."""
        return bool(self.waits_s)

    @property
    def archive(self) -> bool:
        """Whether these are just files to get through, which need not play in turn."""
        return not (self.paced or self.endless)

    @property
    def shared(self) -> bool:
        """Whether several processes may do this job, each asking the worker for its next file."""
        watched = self.feed is not None  # the page shows one file at a time
        return self.archive and not (watched or self.cluster) and len(self.playlists[0].sources) > 1

    @property
    def endless(self) -> bool:
        return any(each.loop for each in self.playlists) or any(each.live for each in self.sources)

    @property
    def remote(self) -> tuple[Playlist, ...]:
        """What plays on the cluster. A camera that is attached to this machine stays off it."""
        playlists = self.playlists if self.cluster else ()
        return tuple(each for each in playlists if each.sources[0].kind in ("file", "stream"))

    @property
    def sources(self) -> list[Source]:
        return [source for playlist in self.playlists for source in playlist.sources]


@dataclass(frozen=True, slots=True)
class JournalSettings:
    path: Path | None = None  # None for one in memory
    # None for the limit that the file was last given, so that merely opening it deletes nothing.
    keep_days: float | None = None
    max_messages: int | None = None


@dataclass(frozen=True, slots=True)
class WorkerJob:
    listen: str
    publish: str | None = None  # None for the usual address or, if that is taken, any other
    models: Path | None = None
    journal: JournalSettings = field(default_factory=JournalSettings)
    feed: str | None = None
    in_turn: tuple[str, ...] = ()  # sources whose events are published in this order
    relayed: bool = False  # take ready-made events too, from a cluster


@dataclass(frozen=True, slots=True)
class Bound:
    """Where a worker that has just started can be reached."""

    silhouettes: str
    events: str
    opened: int  # its journal's last `seq` at that moment
