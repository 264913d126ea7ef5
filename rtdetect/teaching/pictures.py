"""Confusion and recurrence matrices as pictures. The one home of matplotlib."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from rtdetect.archive import replacing
from rtdetect.clip import Clip
from rtdetect.outputs.terminal import printable
from rtdetect.recurrence.actions import body_and_cells
from rtdetect.recurrence.frames import RATE_HZ, single_frame_descriptors
from rtdetect.recurrence.matrices import QUANTILES, binary_matrices, recurrence_matrix
from rtdetect.recurrence.period import period_s
from rtdetect.teaching.confusion import Confusion

CELL_INCHES, LETTER_INCHES, PANEL_INCHES = 0.36, 0.09, 3.4
LONGEST_TITLE = 40

log = logging.getLogger(__name__)


def draw_confusion(confusion: Confusion, title: str, path: Path) -> None:
    """Each cell shows its count, and is shaded by its share of the row."""
    counts = np.reshape(confusion.counts, (len(confusion.truths), len(confusion.answers)))
    shares = counts / counts.sum(axis=1, keepdims=True)
    rows, columns = (
        [text.strip()[:LONGEST_TITLE] for text in confusion.titles(names)]
        for names in (confusion.truths, confusion.answers)
    )
    margin = 2 + LETTER_INCHES * max(map(len, columns), default=0)
    size = (margin + CELL_INCHES * len(columns), margin + CELL_INCHES * len(rows))
    with _saved(path, size) as figure:
        axes = figure.subplots()
        if counts.size:
            axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(columns)), columns, rotation=90)
        axes.set_yticks(range(len(rows)), rows)
        axes.set(xlabel="answer", ylabel="truth", title=title)
        for row, column in np.argwhere(counts):
            colour = "white" if shares[row, column] > 0.5 else "black"
            axes.text(column, row, counts[row, column], ha="center", va="center", color=colour)


def draw_matrices(clips: Sequence[Clip], path: Path) -> None:
    """A row for each clip: its matrices of shape and of flow, and the lines that HoL counts."""
    with _saved(path, (3 * PANEL_INCHES, (PANEL_INCHES + 0.3) * len(clips))) as figure:
        strips = figure.subfigures(len(clips), 1, squeeze=False).ravel()
        for clip, strip in zip(clips, strips, strict=True):
            sfd = single_frame_descriptors(clip)
            shape, flow = (recurrence_matrix(body_and_cells(sfd, p)[0]) for p in ("sh", "of"))
            period = period_s(shape)
            repeats = f": repeats every {period:.2f} s" if period else ""
            strip.suptitle(printable(clip.name)[-2 * LONGEST_TITLE :] + repeats)
            panels = {
                "shape (dark is alike)": (shape, "viridis"),
                "flow": (flow, "viridis"),
                f"shape, the nearest {QUANTILES[0]:.0%}": (binary_matrices(shape)[0], "gray"),
            }
            seconds = len(sfd) / RATE_HZ
            for axes, title in zip(strip.subplots(1, len(panels)), panels, strict=True):
                axes.imshow(*panels[title], origin="lower", extent=(0, seconds, 0, seconds))
                axes.set(title=title, xlabel="s", ylabel="s")


@contextmanager
def _saved(path: Path, size_inches: tuple[float, float]) -> Iterator[Figure]:
    # Names are users' text, so a $ must not start a formula. An SVG leaves fonts to its viewer.
    plain = matplotlib.rc_context(
        {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none"}
    )
    kind = path.suffix[1:].lower()
    with plain, warnings.catch_warnings(record=True) as caught:
        figure = Figure(size_inches, layout="constrained")
        yield figure
        with replacing(path) as file:
            figure.savefig(file, format=kind, dpi=120, bbox_inches="tight")
    if kind != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        log.warning("The font lacks some letters in %s. An .svg picture shows them all.", path)
