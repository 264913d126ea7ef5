"""Confusion matrices, and their text."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from rtdetect.outputs.terminal import printable

NOTHING = "(nothing)"


class Confusion:
    """Counts (truth, answer) pairs. None stands for no activity, and comes last."""

    def __init__(self, pairs: Iterable[tuple[str | None, str | None]]) -> None:
        counts = Counter(pairs)
        truths = {truth for truth, _ in counts}
        # Activities that are only ever answers get a column and no row.
        order = sorted(
            {name for pair in counts for name in pair},
            key=lambda name: (name is None, name not in truths, name),
        )
        self.answers = order
        self.truths = [name for name in order if name in truths]
        self.counts = [[counts[truth, answer] for answer in order] for truth in self.truths]

    def titles(self, names: Sequence[str | None]) -> list[str]:
        """Each name behind its column's number."""
        digits = len(str(len(self.answers)))
        return [
            f"{self.answers.index(name) + 1:{digits}} {printable(name or NOTHING)}"
            for name in names
        ]

    def to_dict(self) -> dict[str, object]:
        return {"truths": self.truths, "answers": self.answers, "counts": self.counts}

    def __str__(self) -> str:
        numbers = [str(number + 1) for number in range(len(self.answers))]
        rows = [
            [title, *(str(count or ".") for count in counts)]
            for title, counts in zip(self.titles(self.truths), self.counts, strict=True)
        ]
        text = aligned([["truth \\ answer", *numbers], *rows], gap=1, even=True)
        extra = self.titles([name for name in self.answers if name not in self.truths])
        return "\n".join([text, *extra])


def aligned(rows: Sequence[Sequence[str]], *, gap: int = 2, even: bool = False) -> str:
    """Names to the left, figures to the right, and no line wrapped."""
    first, *widths = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    if even:
        widths = [max(2, *widths) for _ in widths]
    return "\n".join(
        name
        + " " * (first - cell_len(name))
        + "".join(cell.rjust(width + gap) for cell, width in zip(cells, widths, strict=True))
        for name, *cells in rows
    )
