"""The videos that the parts play, each made on first use.

One round of a video is encoded with x264's defaults, and repeated without encoding it again.
"""

import math
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import av

FPS = 30
WEBCAM = "people/webcam/ps7_a1_p1_t1.avi"
EMPTY_ROOM = "people/home/visitors.mp4"  # in its first picture
SENSOR_NOISE = "noise=alls=5:allf=t"  # Gaussian, with a deviation of about 3 levels
X264 = ("-an", "-c:v", "libx264", "-pix_fmt", "yuv420p")
CROWD_ROUND_S, CROWD_ABSENT_S = 24, 1.5
CELL = (160, 240)  # each person's part of a 640x480 crowd


@dataclass(frozen=True)
class Video:
    path: Path
    frames: int
    seconds: float

    @classmethod
    def at(cls, path: Path) -> "Video":
        probe = ["ffprobe", "-v", "error", "-select_streams", "v", "-count_packets", "-of"]
        probe += ["csv=p=0", "-show_entries", "stream=nb_read_packets:format=duration", str(path)]
        frames, seconds = subprocess.check_output(probe, text=True).replace(",", " ").split()
        return cls(path, int(frames), float(seconds))

    def __str__(self) -> str:
        rate = self.path.stat().st_size * 8 / 1000 / self.seconds
        return f"{self.frames:,} frames in {self.seconds:.0f} s, {rate:,.0f} kbit/s"


@dataclass(frozen=True)
class Inputs:
    data: Path
    kept: Path
    scratch: Path
    mediapipe: str
    length: float  # scales every duration and count that is not itself the point

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        """The kept file of this name, which takes the name only once it is whole."""
        path = self.kept / name
        if not path.exists():
            make(part := path.with_name(f"part-{name}"))
            part.rename(path)
        return path

    def webcam(self, seconds: float = 0, size: str = "640x480") -> Video:
        """Someone seen from the thighs up raises and lowers both hands, played to and fro."""
        return self._to_and_fro(self.data / WEBCAM, FPS, size, seconds * self.length)

    def camera(self) -> Video:
        """The same, for those who play it at its own pace and stop when they have seen enough."""
        return self.repeated(self.webcam(), 90)

    def opening(self, seconds: int) -> Video:
        arguments = ("-i", self.webcam().path, "-t", seconds, *X264)
        return self._encoded(f"opening-{seconds}.mp4", *arguments)

    def home(self, clip: Path) -> Video:
        """A clip played to and fro, at its own size and rate."""
        with av.open(clip) as container:
            stream = container.streams.video[0]
            fps = round(float(stream.guessed_rate))
            size = f"{stream.cctx.width}x{stream.cctx.height}"
        return self._to_and_fro(clip, fps, size, 0)

    def empty_room(self, seconds: float = 0) -> Video:
        still = "trim=end_frame=1,scale=640:480,loop=249:1"
        graph = f"{still},settb=1/{FPS},setpts=N,{SENSOR_NOISE}"
        arguments = ("-i", self.data / EMPTY_ROOM, "-vf", graph, "-r", FPS, *X264)
        return self.repeated(self._encoded("empty.mp4", *arguments), seconds * self.length)

    def crowd_masks(self, people: int) -> Video:
        """Different recordings of real people, side by side in two rows of four."""
        takes = sorted((self.data / "people/stitched").glob("utd[135]_*.mkv"))[:people]
        graph = f"color=black:640x480:{FPS}:{CROWD_ROUND_S}[with0]"
        for n in range(people):
            place = f"{n % 4 * CELL[0]}:{n // 4 * CELL[1]}"
            graph += (
                f";[{n}]fps={FPS},crop={CELL[0]}:{CELL[1]},setpts=PTS+{CROWD_ABSENT_S}/TB[p{n}]"
            )
            graph += f";[with{n}][p{n}]overlay={place}[with{n + 1}]"
        graph += f";[with{people}]trim=end={CROWD_ROUND_S},format=gray"
        sources = [word for take in takes for word in ("-i", take)]
        arguments = (*sources, "-filter_complex", graph, "-c:v", "ffv1")
        return self._encoded(f"masks-{people}.mkv", *arguments)

    def crowd(self, people: int, seconds: float = 0) -> Video:
        """Those people, painted into the empty room a moment after it is first seen."""
        room, masks = self.repeated(self.empty_room(), CROWD_ROUND_S), self.crowd_masks(people)
        paint = f"color=0xb02828:640x480:{FPS}:{CROWD_ROUND_S}[paint];[paint][1]alphamerge[people]"
        graph = f"{paint};[0][people]overlay=shortest=1"
        arguments = ("-i", room.path, "-i", masks.path, "-filter_complex", graph, *X264)
        return self.repeated(
            self._encoded(f"crowd-{people}.mp4", *arguments), seconds * self.length
        )

    def _to_and_fro(self, clip: Path, fps: int, size: str, seconds: float) -> Video:
        graph = "split[to][back];[back]reverse[fro];[to][fro]concat"
        graph += f",settb=1/{fps},setpts=N,scale={size},setsar=1"
        arguments = ("-i", clip, "-filter_complex", graph, "-r", fps, *X264)
        return self.repeated(self._encoded(f"{clip.stem}-{size}.mp4", *arguments), seconds)

    def repeated(self, once: Video, seconds: float) -> Video:
        rounds = math.ceil(seconds / once.seconds)
        if rounds <= 1:
            return once
        arguments = ("-stream_loop", rounds - 1, "-i", once.path, "-c", "copy")
        return self._encoded(f"{once.path.stem}-{rounds}-rounds.mp4", *arguments)

    def _encoded(self, name: str, *arguments: object) -> Video:
        command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)]
        return Video.at(self.made(name, lambda path: subprocess.run([*command, path], check=True)))
