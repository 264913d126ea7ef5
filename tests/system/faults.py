"""What the tests of faults need: an RTSP camera, a stopwatch and a witness."""

import threading
import time
from contextlib import closing, contextmanager

import psutil
from harness import free_address, free_port, is_listening, program, wait_for, write_video

from rtdetect.events import Event
from rtdetect.stream.protocol import Status
from rtdetect.stream.subscriber import Subscription


def allowance(seconds):
    """The promises are for a machine with CPU to spare: stretch a limit on one without."""
    began_s, cpu_s = time.monotonic(), time.thread_time()
    while time.thread_time() - cpu_s < 0.05:
        pass
    starved = (time.monotonic() - began_s) / 0.05
    return seconds * max(1, starved, psutil.getloadavg()[0] / psutil.cpu_count())


@contextmanager
def within(seconds):
    began_s = time.monotonic()
    yield
    took_s = time.monotonic() - began_s
    assert took_s < allowance(seconds)


@contextmanager
def frozen(process):
    process.suspend()
    try:
        yield
    finally:
        process.resume()


def child(parent, name, *, but=None, package="stream"):
    """Wait for the capture process or the worker."""

    def find():
        for each in parent.popen.children():
            try:
                if each != but and f"rtdetect.{package}.{name}" in each.cmdline():
                    return each
            except psutil.NoSuchProcess:
                continue
        return None

    return parent.wait_for(find)


def write_like_a_camera(path, pictures):
    return write_video(path, pictures, options={"preset": "veryfast", "g": "15", "bf": "0"})


class RtspCamera:
    """mediamtx on loopback, and an ffmpeg that feeds it a clip in a loop."""

    def __init__(self, start, folder):
        self._start, self._port, self._settings = start, free_port(), folder / "mediamtx.yml"
        self._programs = {name: [program(name)] for name in ("mediamtx", "ffmpeg")}
        self._settings.write_text(
            f"rtspAddress: 127.0.0.1:{self._port}\nrtspTransports: [tcp]\nrtmp: false\nhls: false\n"
            "webrtc: false\nsrt: false\nreadTimeout: 10m\npaths:\n  all_others:\n"
        )
        self.url = f"rtsp://127.0.0.1:{self._port}/door"

    def boot(self):
        self.server = self._start(self._settings, command=self._programs["mediamtx"])
        self.server.wait_for(lambda: is_listening(self._port))

    def show(self, clip):
        reading = ["-nostdin", "-v", "error", "-re", "-stream_loop", -1, "-i", clip]
        writing = ["-c", "copy", "-f", "rtsp", "-rtsp_transport", "tcp", self.url]
        self.feeder = self._start(*reading, *writing, command=self._programs["ffmpeg"])


class Witness:
    """A subscriber on a thread, which notes every message and when it came."""

    def __init__(self, address):
        self.address = address
        self.heard = []
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._listen, args=(address,), daemon=True)
        self._thread.start()

    def _listen(self, address):
        with Subscription(address, since=0, statuses=True, hoard=True) as subscription:
            while not self._closed.is_set():
                if message := subscription.receive(0.05):
                    self.heard.append((time.monotonic(), message))

    def statuses(self, source):
        return [each for _, each in self.heard if type(each) is Status and each.source == source]

    def events(self):
        return [each.to_dict() for _, each in self.heard if type(each) is Event]

    def next(self, kind, source, condition=lambda _: True):
        """Wait for a message that is yet to come, and return when it came, and it."""
        seen = len(self.heard)

        def find():
            news = (each for each in self.heard[seen:] if type(each[1]) is kind)
            return next((e for e in news if e[1].source == source and condition(e[1])), None)

        return wait_for(find, lambda: self.heard[-5:])

    def sees(self, source):
        return self.next(Status, source, lambda status: status.seeing)[1]

    def loses(self, source):
        return self.next(Status, source, lambda status: status.state == "offline")[1]

    def sees_a_wave_begin(self, source):
        wanted = ("wave_hand", "start")
        return self.next(Event, source, lambda event: (event.activity, event.phase) == wanted)[1]

    def close(self):
        self._closed.set()
        self._thread.join()


@contextmanager
def serving(start, config, text, *, port=0, **how):
    """Start a service with this config, and a witness to what it publishes."""
    address = free_address()
    service = start("run", config(text, port=port, address=address), "--json", **how)
    with closing(Witness(address)) as witness:
        yield service, witness
