"""classify."""

import json as jsonlib
import logging
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from rtdetect.cli import lessons, options
from rtdetect.cli.teaching import (
    Json,
    Plot,
    check_picture,
    checked_method,
)
from rtdetect.errors import InputError
from rtdetect.outputs.terminal import printable
from rtdetect.sources import check_exists, check_not_pipe, file_source
from rtdetect.stream.child import BAD_INPUT_STATUS

MOST_PLOTTED = 12

log = logging.getLogger(__name__)


def classify(
    paths: Annotated[list[Path], Argument(metavar="CLIP", help="Videos of one action each.")],
    models: options.Models = None,
    method: lessons.Method = None,
    silhouettes: options.Silhouettes = False,
    top: Annotated[int, Option(min=1, help="Show this many activities. JSON has them all.")] = 3,
    json: Json = False,
    plot: Plot = None,
) -> None:
    """Rank the activities for each clip. --plot draws its recurrence matrices."""
    for path in paths:
        check_exists(source := file_source(path))
        check_not_pipe(source, "`classify`")
    check_picture(plot, [*paths, *filter(None, [models])])
    if plot and len(paths) > MOST_PLOTTED:
        raise InputError(f"--plot draws up to {MOST_PLOTTED} clips. Name fewer.")
    from rtdetect.teaching import methods
    from rtdetect.teaching.confusion import aligned
    from rtdetect.teaching.videos import read_clip

    model = methods.load(models)
    checked_method(model, models, method)
    plotted, all_good = [], True
    for path in paths:
        try:
            clip = read_clip(path, silhouettes=silhouettes)
            ranking = methods.rank(model, clip)
        except InputError as error:  # one bad clip does not stop the others
            log.error("%s", error)
            all_good = False
            continue
        if json:
            scores = [{"activity": name, "score": round(score, 4)} for name, score in ranking]
            print(jsonlib.dumps({"file": str(path), "activity": ranking[0][0], "ranking": scores}))
        else:
            rows = [[f"  {printable(name)}", f"{score:.3f}"] for name, score in ranking[:top]]
            print(printable(str(path)), aligned(rows), sep="\n")
        if plot:
            plotted.append(clip)
    if plot and plotted:
        from rtdetect.teaching.pictures import draw_matrices

        draw_matrices(plotted, plot)
    raise typer.Exit(0 if all_good else BAD_INPUT_STATUS)
