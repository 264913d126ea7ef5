"""Judges one load, and searches for the greatest that holds."""

from collections.abc import Callable
from dataclasses import dataclass

from report import figure, heading

DELAY_TARGET_MS = 100
LAG_TARGET_S = 0.25
GROWTH = 1.5


@dataclass(frozen=True)
class Load:
    dropped: int
    delay_ms: float  # the 99th percentile
    cores: float
    memory_mb: float
    lag_s: float = 0.0  # how far the slowest source fell behind the wall clock
    largest_mb: float = 0.0  # of several processes

    @property
    def holds(self) -> bool:
        return not self.dropped and self.delay_ms <= DELAY_TARGET_MS and self.lag_s <= LAG_TARGET_S

    def show(self, memory_target_mb: float) -> None:
        figure("dropped", self.dropped, "frames", at_most=0)
        figure("delay, 99th percentile", self.delay_ms, "ms", at_most=DELAY_TARGET_MS)
        figure("CPU", self.cores, "cores")
        figure("memory", self.memory_mb, "MB", at_most=memory_target_mb)


def saturate(trial: Callable[[int], Load], count: int, first: Load, steps: int, most: int) -> None:
    """From a load already tried, raise the count until it fails, and then halve the gap."""
    heading("Stepping the count, in shorter runs")
    held, failed = (count, None) if first.holds else (0, count)
    for _ in range(steps):
        count = min(round(GROWTH * held), most) if failed is None else (held + failed) // 2
        if count == held:
            break
        load = trial(count)
        held, failed = (count, failed) if load.holds else (held, count)
        heading(
            f"  {count:5}: {'holds' if load.holds else 'fails'}, with {load.dropped:,} dropped, "
            f"{load.delay_ms:,.0f} ms of delay, {load.lag_s:.2f} s of lag, "
            f"{load.cores:.2f} cores and {load.memory_mb:,.0f} MB"
        )
    heading(
        f"  The most that held was {held}; " + (f"{failed} failed." if failed else "none failed.")
    )
