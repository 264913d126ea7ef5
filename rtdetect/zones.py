"""Named polygons in a picture."""

from collections.abc import Mapping

Point = tuple[float, float]  # shares of the picture's width and height, from its top left corner
Polygon = tuple[Point, ...]
Size = tuple[int, int]  # width, height


def zones_at(
    zones: Mapping[str, Polygon], box: tuple[int, int, int, int], size: Size
) -> tuple[str, ...]:
    """Name the zones that hold the middle of a box's bottom row: where a person stands."""
    left, top, width, height = box
    # Half a pixel up, so that a person cut off by the picture's edge is still inside the picture.
    foot = (left + width / 2) / size[0], (min(top + height, size[1]) - 0.5) / size[1]
    return tuple(name for name, polygon in zones.items() if _contains(polygon, foot))


def _contains(polygon: Polygon, point: Point) -> bool:
    x, y = point
    edges = zip(polygon, polygon[1:] + polygon[:1], strict=True)
    crossings = sum(
        (y0 > y) != (y1 > y) and x < x0 + (y - y0) * (x1 - x0) / (y1 - y0)
        for (x0, y0), (x1, y1) in edges
    )
    return crossings % 2 == 1
