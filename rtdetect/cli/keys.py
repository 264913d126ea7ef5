"""keys."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from rtdetect.outputs.terminal import printable
from rtdetect.stream.keys import USUAL_FOLDER, admit, load_keys


def keys(
    names: Annotated[
        list[str] | None, Argument(metavar="NAME", help="The machines to allow.")
    ] = None,
) -> None:
    """Let other machines connect to this one's worker, and list those that may."""
    for parcel in admit(names or (), Path()):
        print(f"Move {parcel} to its machine, as {USUAL_FOLDER}. It holds a secret.")
    own = load_keys(serving=True)
    print(printable(f"Allowed by {own.folder}: {', '.join(['this machine', *own.allowed()])}."))
