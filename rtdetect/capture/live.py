"""Keeps a live source fresh and connected."""

import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing, suppress
from queue import Empty, SimpleQueue

from rtdetect.capture.frames import NOMINAL_STEP_S, Frame, Outage
from rtdetect.errors import InputError

STALE_S = 0.25
MAX_WAITING_FRAMES = 16
SILENT_S = 2.0
RETRY_S = 1.0
WAKE_S = 0.25

# Opens a source or raises InputError, as its frames do once it is lost. It may yield None while
# it waits, which lets its thread end.
Connect = Callable[[], Generator[Frame | None, None, None]]


class LiveReader:
    """Reads on a thread, so that a slow consumer loses old frames and never falls behind.

    A source that cannot be opened at first raises InputError, unless the reader is `patient`.
    """

    def __init__(self, connect: Connect, *, patient: bool, advice: str = "") -> None:
        self._stale = self._overtaken = 0  # one count for each thread
        self._silence = Outage(f"No pictures are arriving. {advice}".strip())
        self._connect = connect
        # macOS asks for permission to use a camera only when the main thread opens it.
        self._connection = None if patient else connect()
        self._waiting: SimpleQueue[Frame | Outage] = SimpleQueue()
        self._closed = threading.Event()
        self._first_frame_s: float | None = None
        self._clock_s = -NOMINAL_STEP_S

    @property
    def dropped(self) -> int:
        return self._stale + self._overtaken

    def frames(self, stop: threading.Event) -> Generator[Frame | Outage, None, None]:
        """Yield fresh frames until `stop`, and an Outage every WAKE_S while there are none."""
        reader = threading.Thread(target=self._keep_reading, daemon=True)
        reader.start()
        outage, heard_s = None, time.monotonic()
        try:
            while not stop.is_set():
                item = self._take()
                if isinstance(item, Frame):
                    outage, heard_s = None, time.monotonic()
                    yield item
                elif item or outage or time.monotonic() - heard_s > SILENT_S:
                    outage = item or outage or self._silence
                    yield outage
        finally:
            self._closed.set()
            reader.join(WAKE_S)  # long enough to release a camera that is working

    def _take(self) -> Frame | Outage | None:
        try:
            item = self._waiting.get(timeout=WAKE_S)
            while isinstance(item, Frame) and time.monotonic() - item.captured_s > STALE_S:
                self._stale += 1
                item = self._waiting.get_nowait()
        except Empty:
            return None
        return item

    def _put(self, item: Frame | Outage) -> None:
        if self._waiting.qsize() >= MAX_WAITING_FRAMES:
            with suppress(Empty):
                self._overtaken += isinstance(self._waiting.get_nowait(), Frame)
        if isinstance(item, Frame):
            self._overtaken += item.skipped
        self._waiting.put(item)

    def _keep_reading(self) -> None:
        while not self._closed.is_set():
            retry_s = time.monotonic() + RETRY_S
            try:
                self._read(self._connection or self._connect())
            except InputError as error:
                self._put(Outage(str(error)))
            except Exception as error:  # or it would never be retried; the text may hold a password
                self._put(Outage(f"Reading it failed ({type(error).__name__})."))
            self._connection = None
            self._closed.wait(retry_s - time.monotonic())

    def _read(self, connection: Generator[Frame | None, None, None]) -> None:
        offset_s = None
        with closing(connection):
            for frame in connection:
                if self._closed.is_set():
                    return
                if frame is None:
                    continue
                if offset_s is None:
                    offset_s = self._resumed_s(frame) - frame.time_s
                self._clock_s = frame.time_s = max(0.0, frame.time_s + offset_s)
                self._put(frame)

    def _resumed_s(self, frame: Frame) -> float:
        """The source's clock runs on through an outage."""
        if self._first_frame_s is None:
            self._first_frame_s = frame.captured_s
        return max(frame.captured_s - self._first_frame_s, self._clock_s + NOMINAL_STEP_S)
