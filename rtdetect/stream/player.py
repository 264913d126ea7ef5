"""Plays one playlist, and sends its silhouettes to a worker."""

import logging
import threading
from collections.abc import Generator
from contextlib import ExitStack, closing

from rtdetect.capture.frames import NOMINAL_STEP_S, Frame, Outage
from rtdetect.capture.scene import Step, follow
from rtdetect.errors import InputError
from rtdetect.sources import Source
from rtdetect.stream.feed import Feed
from rtdetect.stream.jobs import CaptureJob, Playlist
from rtdetect.stream.playback import Playback
from rtdetect.stream.preview import Preview
from rtdetect.stream.uplink import Session, Uplink

log = logging.getLogger(__name__)


class Player:
    def __init__(self, job: CaptureJob, playlist: Playlist, stop: threading.Event) -> None:
        self._job = job
        self._playlist = playlist
        self._stop = stop
        self._uplink = Uplink(job.worker, stop)
        self._feed = Feed(job.feed) if job.feed else None
        self._clocks_s = dict.fromkeys((source.name for source in playlist.sources), 0.0)
        # After a restart, a file that plays once skips what it has shown. Other clocks run on.
        self._shown_s: dict[str, float] = {}
        for source in playlist.sources:
            if source.name in job.reached_s:
                resumed = self._clocks_s if source.live or playlist.loop else self._shown_s
                resumed[source.name] = job.reached_s[source.name]

    def play(self) -> bool:
        """Return whether every source could be read. A bad one does not stop the others."""
        with ExitStack() as stack:
            stack.enter_context(closing(self._uplink))
            if self._feed:
                stack.enter_context(closing(self._feed))
            try:
                self._uplink.wait_until_served()
                good = [source for source in self._playlist.sources if self._play(source)]
                all_good = len(good) == len(self._playlist.sources)
                while self._playlist.loop and good and not self._stop.is_set():
                    good = [source for source in good if self._play(source)]
                self._uplink.wait_until_served()
            except BaseException:
                self._stop.set()  # a fault of ours: better to end than to run on with a dead camera
                raise
        return all_good

    def _play(self, source: Source) -> bool:
        if self._stop.is_set():
            return True
        session = Session(self._uplink, source)
        # On its own, a looping file is one unbroken camera to those who follow its status.
        repeats = self._playlist.loop and len(self._playlist.sources) == 1
        try:
            self._play_once(session)
            while repeats and not self._stop.is_set():
                self._play_once(session)
        except InputError as error:
            log.error("%s", error)
            session.end(str(error))
            return False
        session.end()
        return True

    def _play_once(self, session: Session) -> None:
        job, source = self._job, session.source
        playback = Playback(
            source,
            self._stop,
            paced=job.paced,
            patient=job.patient,
            uploads=job.uploads,
            after_s=self._shown_s.get(source.name),
        )
        preview = Preview(self._feed, source) if self._feed else None
        session.begin(playback.duration_s)
        for step in follow(source, self._run_on(source, playback), segmenter=job.segmenter):
            session.send(step, playback.dropped)
            if preview and isinstance(step, Step):  # last, so that watching delays no event
                preview.show(step)

    def _run_on(self, source: Source, playback: Playback) -> Generator[Frame | Outage, None, None]:
        """Continue a file's clock from where its last playing ended."""
        offset_s = self._clocks_s[source.name]
        with closing(playback.frames):
            for item in playback.frames:
                if isinstance(item, Frame):
                    item.time_s += offset_s
                    self._clocks_s[source.name] = item.time_s + NOMINAL_STEP_S
                yield item
