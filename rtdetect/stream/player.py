"""Plays one playlist, and sends its silhouettes to a worker."""

import logging
import threading
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing

from rtdetect.capture.frames import NOMINAL_STEP_S, Frame, Outage
from rtdetect.capture.scene import Step, follow
from rtdetect.errors import InputError
from rtdetect.sources import Source
from rtdetect.stream.feed import Feed
from rtdetect.stream.jobs import CaptureJob, Playlist
from rtdetect.stream.pacing import Pacer
from rtdetect.stream.playback import Playback
from rtdetect.stream.preview import Preview
from rtdetect.stream.uplink import Link, Session

log = logging.getLogger(__name__)


class Player:
    """Takes the link over, and closes it."""

    def __init__(
        self, job: CaptureJob, playlist: Playlist, stop: threading.Event, link: Link
    ) -> None:
        self._job = job
        self._playlist = playlist
        self._stop = stop
        self._uplink = link
        self._feed = Feed(job.feed) if job.feed else None
        self._clocks_s = dict.fromkeys((source.name for source in playlist.sources), 0.0)
        # After a restart, a file that plays once skips what it has shown. Other clocks run on.
        self._shown_s: dict[str, float] = {}
        for source in playlist.sources:
            if source.name in job.reached_s:
                resumed = self._clocks_s if source.live or playlist.loop else self._shown_s
                resumed[source.name] = job.reached_s[source.name]

    def play(self, share: Iterable[Source] | None = None) -> bool:
        """Play the list, or a `share` of it, and return whether every source could be read.

        A bad one does not stop the others.
        """
        with ExitStack() as stack:
            stack.enter_context(closing(self._uplink))
            if self._feed:
                stack.enter_context(closing(self._feed))
            try:
                self._uplink.wait_until_served()
                played = [(each, self._play(each)) for each in share or self._playlist.sources]
                good = [source for source, was_read in played if was_read]
                all_good = len(good) == len(played)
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
        reached_s = self._job.reached_s.get(source.name, 0.0)
        session = Session(self._uplink, source, reached_s, flat_out=self._is_flat_out(source))
        # On its own, a looping file is one unbroken camera to those who follow its status.
        repeats = self._playlist.loop and len(self._playlist.sources) == 1
        paced = self._job.paced and not source.live
        pacer = Pacer(self._stop, like_a_camera=repeats) if paced else None
        try:
            self._play_once(session, pacer)
            while repeats and not self._stop.is_set():
                self._play_once(session, pacer)
        except InputError as error:
            log.error("%s", error)
            session.end(str(error))
            return False
        session.end()
        return True

    def _is_flat_out(self, source: Source) -> bool:
        return not (self._job.paced or source.live or self._feed)

    def _play_once(self, session: Session, pacer: Pacer | None) -> None:
        job, source = self._job, session.source
        playback = Playback(
            source,
            self._stop,
            patient=job.patient,
            uploads=job.uploads,
            after_s=self._shown_s.get(source.name),
        )
        preview = Preview(self._feed, source) if self._feed else None
        session.begin(playback.duration_s)
        frames, flat_out = self._run_on(source, playback, pacer), self._is_flat_out(source)
        for step in follow(source, frames, segmenter=job.segmenter, flat_out=flat_out):
            session.send(step, (pacer or playback).dropped)
            if preview and isinstance(step, Step):  # last, so that watching delays no event
                preview.show(step)

    def _run_on(
        self, source: Source, playback: Playback, pacer: Pacer | None
    ) -> Generator[Frame | Outage, None, None]:
        """Continue a file's clock from where its last playing ended."""
        offset_s = self._clocks_s[source.name]
        with closing(playback.frames):
            for item in playback.frames:
                if isinstance(item, Frame):
                    item.time_s += offset_s
                    self._clocks_s[source.name] = item.time_s + NOMINAL_STEP_S
                    if pacer and not pacer.admit(item):
                        continue
                yield item
