"""The `rtdetect` command."""

import io
import logging
import os
import sys
from typing import Annotated, Any

import typer

from rtdetect.cli import (
    classifying,
    evaluating,
    parts,
    playing,
    recording,
    service,
    subscribing,
    training,
)
from rtdetect.cli.keys import keys
from rtdetect.cli.usage import Commands, DiscreetCommand
from rtdetect.errors import InputError
from rtdetect.stream.child import BAD_INPUT_STATUS, QUIET_LIBRARIES, log_to_stderr
from rtdetect.stream.pipeline import ProcessFailed
from rtdetect.stream.startup import load_numba

# These run kernels in this process, and the others in their children.
COMPUTING = (recording.record, training.train, classifying.classify, evaluating.evaluate)


class _ComputingCommand(DiscreetCommand):
    def invoke(self, ctx: Any) -> Any:
        load_numba()
        return super().invoke(ctx)


# No pretty tracebacks: they can show local variables, and those can hold passwords.
app = typer.Typer(
    cls=Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False
)
for command in (
    playing.demo,
    playing.live,
    playing.replay,
    subscribing.subscribe,
    service.run,
    parts.capture,
    parts.worker,
    recording.record,
    keys,
    training.train,
    classifying.classify,
    evaluating.evaluate,
):
    app.command(cls=_ComputingCommand if command in COMPUTING else DiscreetCommand)(command)
app.command("models")(parts.list_models)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("rtdetect", version("rtdetect"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Tell what people in a video are doing, as it happens, from their silhouettes."""


def main() -> None:
    os.environ.update(QUIET_LIBRARIES | os.environ)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    log_to_stderr()
    try:
        app(prog_name="rtdetect")
    except InputError as error:
        logging.error("%s", error)
        sys.exit(BAD_INPUT_STATUS)
    except OSError as error:  # a full disk, say
        logging.error("%s", error)
        sys.exit(1)
    except ProcessFailed as failure:
        sys.exit(failure.status)
