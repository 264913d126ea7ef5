"""Dask never moves a running task, so a node that joins or comes back would get no camera."""

from collections.abc import Iterator


def moves(threads: dict[str, int], cameras: dict[str, int]) -> Iterator[tuple[str, str]]:
    """Yield a node to take a camera from and one to give it to, until none would be better off.

    Both arguments are counts by node. A node's load is its cameras for each thread.
    """
    held = {address: cameras.get(address, 0) for address in threads}
    while held:
        fullest = max(held, key=lambda address: held[address] / threads[address])
        emptiest = min(held, key=lambda address: (held[address] + 1) / threads[address])
        if (held[emptiest] + 1) / threads[emptiest] >= held[fullest] / threads[fullest]:
            return
        held[fullest] -= 1
        held[emptiest] += 1
        yield fullest, emptiest
