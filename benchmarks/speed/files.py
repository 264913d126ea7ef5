"""Many files of two seconds each in one `replay --fast`, start-up included."""

from inputs import Inputs
from processes import replay
from report import figure, heading


def measure(inputs: Inputs) -> None:
    clip = inputs.opening(2)
    for count in (round(50 * inputs.length), round(500 * inputs.length)):
        paths = [inputs.scratch / f"clip-{count}-{number}.mp4" for number in range(count)]
        for path in paths:
            path.symlink_to(clip.path)
        usage = replay(*paths)
        sources = {each["source"] for each in usage.messages}
        assert len(sources) == count, f"only {len(sources)} of {count} files gave events"
        heading(f"{count} files")
        figure("wall time", usage.wall_s, "s")
        figure("CPU", usage.cpu_s / count * 1000, "ms a file")
        figure("cores used", usage.cpu_s / usage.wall_s)
        figure("memory, in all", usage.peak_mb, "MB")
