"""The capture process: plays sources, each camera on a thread of its own."""

import threading
from concurrent.futures import ThreadPoolExecutor

from rtdetect.stream.child import BAD_INPUT_STATUS, serve_parent
from rtdetect.stream.jobs import CaptureJob
from rtdetect.stream.startup import loading_kernels


def run(job: CaptureJob, stop: threading.Event) -> int:
    """Play until the sources end or `stop` is set, and return an exit status."""
    with loading_kernels(stop):
        from rtdetect.capture.scene import warm_up
        from rtdetect.capture.subtractor import Subtractor
        from rtdetect.stream.player import Player

        if job.segmenter:
            Subtractor(segmenter=job.segmenter)  # refuse a bad one once, and not for each source
        warm_up(subtracting=not all(source.silhouettes for source in job.sources))
    first, *others = (Player(job, playlist, stop) for playlist in job.playlists)
    with ThreadPoolExecutor(len(others) or 1) as pool:
        outcomes = [pool.submit(player.play) for player in others]
        all_good = all([first.play(), *(outcome.result() for outcome in outcomes)])
    return 0 if all_good else BAD_INPUT_STATUS


if __name__ == "__main__":
    serve_parent(run)
