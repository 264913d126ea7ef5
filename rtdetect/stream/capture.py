"""The capture process: plays sources, each camera on a thread of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor

from rtdetect.stream.child import BAD_SOURCE_STATUS, serve_parent, wait_for_release
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.startup import loading_kernels

# Cameras that began together would learn their backgrounds together, and be late together.
STAGGER_S = 0.22


def run(job: CaptureJob, stop: threading.Event) -> int:
    """Play until the sources end or `stop` is set, and return an exit status."""
    with loading_kernels(stop):
        from rtdetect.capture.scene import warm_up
        from rtdetect.capture.subtractor import Subtractor
        from rtdetect.stream.player import Player
        from rtdetect.stream.uplink import Uplink

        if job.segmenter:
            Subtractor(segmenter=job.segmenter)  # refuse a bad one once, and not for each source
        warm_up(subtracting=not all(source.silhouettes for source in job.sources))
    if job.held:
        wait_for_release(stop)

    def play(place: int) -> bool:
        playlist, uplink = job.playlists[place], Uplink(job.worker, stop)
        share = uplink.claimed(playlist.sources) if job.shared else None
        if wait_s := max(job.waits_s[place] if job.held else 0, place * STAGGER_S):
            uplink.wait_until_served()
            stop.wait(wait_s)
        return Player(job, playlist, stop, uplink).play(share)

    with ThreadPoolExecutor(len(job.playlists)) as pool:
        others = pool.map(play, range(1, len(job.playlists)))
        all_good = all([play(0), *others])
    return 0 if all_good else BAD_SOURCE_STATUS


if __name__ == "__main__":
    serve_parent(run)
