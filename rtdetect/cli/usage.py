"""Where typer's own help and error messages would mislead, or repeat a password."""

from typing import Any

from typer.core import TyperCommand, TyperGroup


class _BareFlags:
    """The help would show `--fast <bool>`, as if a flag took a value."""

    def get_params(self, ctx: Any) -> Any:
        parameters = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if getattr(parameter, "is_flag", False):
                parameter.metavar = ""
        return parameters


class Commands(_BareFlags, TyperGroup):
    pass


class DiscreetCommand(_BareFlags, TyperCommand):
    """Does not quote surplus arguments: a space in a camera's password makes one."""

    allow_extra_args = True

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if super().parse_args(ctx, args):
            ctx.fail("Too many arguments. Put quotes around one that holds a space.")
        return []
