"""Keeps a mistake on the command line from repeating a password."""

from typing import Any

from typer.core import TyperCommand


class DiscreetCommand(TyperCommand):
    """Does not quote surplus arguments: a space in a camera's password makes one."""

    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if super().parse_args(ctx, args):
            ctx.fail("Too many arguments. Put quotes around one that holds a space.")
        return []
