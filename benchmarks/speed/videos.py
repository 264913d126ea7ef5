"""`record` and `replay --fast --output`, on a small video and a large one, less their start-up."""

from costs import steady_ms
from inputs import Inputs, Video
from processes import RTDETECT, Usage, replay, run
from report import figure


def measure(inputs: Inputs) -> None:
    masks, annotated = inputs.scratch / "masks.mkv", inputs.scratch / "annotated.mp4"

    def record(video: object) -> Usage:
        return run(*RTDETECT, "record", video, masks)

    def annotate(video: object) -> Usage:
        return replay(video, "--output", annotated)

    for name, command, written, seconds in (
        ("record", record, masks, 60),
        ("--output", annotate, annotated, 20),
    ):
        for size, share in (("640x480", 1), ("1920x1080", 1 / 3)):
            video = inputs.webcam(seconds * share, size)
            cost_ms, usage = steady_ms(inputs, [video], command)
            assert Video.at(written).frames == video.frames, f"{written.name} lacks frames"
            figure(f"`{name}`, {video.frames:,} frames of {size}", cost_ms, "ms a frame")
            figure("its largest process", usage.largest_mb, "MB")
