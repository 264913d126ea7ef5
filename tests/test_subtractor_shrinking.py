"""Shrinking a decoder's planes, against plain numpy and against FFmpeg's scaler."""

from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from rooms import draw_figure, draw_room

from rtdetect.capture.decoding import BT601, open_file
from rtdetect.capture.shrinking import Shrinker


def averaged(plane: np.ndarray, width: int, height: int) -> np.ndarray:
    """Cut each pixel into as many slices as there are targets, and average equal groups.

    A group keeps to the 3, 6, 9... whole pixels that lie nearest its middle.
    """
    for count in (height, width):
        length = len(plane)
        kept, means = 3 * max(round(length / count / 3), 1), []
        for target, rows in enumerate(np.arange(length).repeat(count).reshape(count, length)):
            first = max(rows[0], round((target + 0.5) * length / count - kept / 2))
            means.append(plane[rows[(first <= rows) & (rows < first + kept)]].mean(axis=0))
        plane = np.transpose(means)
    return plane


@pytest.mark.parametrize("source", [(64, 48), (91, 37), (200, 150), (12, 7)])
@pytest.mark.parametrize("size", [(12, 7), (2, 1), (10, 6)])
def test_shrinking_agrees_with_a_plain_version(
    source: tuple[int, int], size: tuple[int, int]
) -> None:
    padded = np.random.default_rng(0).integers(0, 256, (3, source[1], source[0] + 5), np.uint8)
    luma, blueness, redness = padded[..., : source[0]]
    y = averaged(luma, *size)
    u, v = (averaged(p, size[0] // 2, size[1]).repeat(2, axis=1) - 128 for p in (blueness, redness))
    expected = np.stack([y + 1.772 * u, y - 0.344136 * u - 0.714136 * v, y + 1.402 * v])
    picture = Shrinker(source, source, size, BT601, full_range=True).apply(*padded)
    assert picture == pytest.approx(expected.clip(0, 255), abs=4)
    assert np.abs(picture - expected.clip(0, 255)).mean() < 1


@pytest.mark.parametrize(
    ("pixels", "matrix", "levels"),
    [
        ("yuv420p", 2, 0),
        ("yuv420p", 1, 1),
        ("yuv420p", 1, 2),
        ("yuv420p", 9, 1),
        ("yuv422p", 6, 2),
        ("yuv444p", 5, 1),
        ("yuv420p10le", 1, 1),
        ("bgr0", 0, 2),
    ],
)
@pytest.mark.parametrize("size", [(256, 192), (133, 77)])
def test_a_file_has_the_colours_that_ffmpeg_gives_it(
    tmp_path: Path, pixels: str, matrix: int, levels: int, size: tuple[int, int]
) -> None:
    path = str(tmp_path / "room.mkv")
    large = cv2.resize(draw_figure(draw_room(), 120)[0], (641, 479))
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=641, height=479, pix_fmt=pixels)
        stream.cctx.colorspace, stream.cctx.color_range = matrix, levels
        container.mux(
            [*stream.encode(av.VideoFrame.from_ndarray(large, "bgr24")), *stream.encode()]
        )
    with av.open(path) as container:
        full = next(container.decode(video=0)).to_ndarray(format="bgr24")
    (frame,) = open_file(path).frames
    error = cv2.absdiff(frame.colour(size), cv2.resize(full, size, interpolation=cv2.INTER_AREA))
    assert error.mean() < 2
    shirt = error[size[1] * 75 // 192 : size[1] * 105 // 192, size[0] * 120 // 256]
    assert shirt.max() <= 3
