"""Loads examples: folders of one-action clips, and long videos with a label file."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from rtdetect.activities import ACTIVITIES
from rtdetect.clip import Clip, Label, Progress
from rtdetect.errors import InputError
from rtdetect.teaching.labels import Row, read_labels
from rtdetect.teaching.names import Spellings, person_of
from rtdetect.teaching.videos import read_clip

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".flv", ".gif", ".m2ts", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg"}
    | {".mpg", ".mts", ".ogv", ".ts", ".webm", ".wmv"}
)
SYSTEM_NAMES = frozenset({"thumbs.db", "desktop.ini", "__macosx"})
LAYOUT = "<activity>/<person>[_<trial>].mp4"
END_SLACK_S = 1.0  # players round a video's length up

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Example:
    """A video that has been found but not yet decoded."""

    path: Path
    person: str
    activity: str | None = None
    rows: tuple[Row, ...] = ()

    @property
    def labels(self) -> tuple[Label, ...]:
        labels = (row.label for row in self.rows if row.label)
        return tuple(sorted(labels, key=lambda label: label.start_s))


def count_activities(examples: Iterable[Example]) -> Counter[str]:
    counts = Counter[str]()
    for example in examples:
        labelled = [label.activity for label in example.labels if label.required]
        counts.update([example.activity] if example.activity else labelled)
    return counts


def load_folder(folder: Path) -> list[Clip]:
    """Read `<activity>/<person>[_<trial>].<ext>`."""
    return load(find_examples([Path(folder)]))


def load_labelled(csv_path: Path) -> list[Clip]:
    """Read the videos that a label file names."""
    return load(find_examples([Path(csv_path)]))


def find_examples(sources: Iterable[Path], known: Iterable[str] = ACTIVITIES) -> list[Example]:
    """List what these folders and label files hold, checking all that needs no decoding.

    An activity that is `known` takes that spelling.
    """
    examples: dict[Path, Example] = {}
    for source in sources:
        if not source.exists():
            raise InputError(f"There is no folder or label file {source}. Check the path.")
        if source.is_file() and source.suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"{source} is a video. Name a folder of {LAYOUT}, or a label file.")
        for example in _in_folder(source) if source.is_dir() else _in_label_file(source):
            if examples.setdefault(example.path.resolve(), example) is not example:
                raise InputError(f"{example.path} is given twice. Give each video once.")
    activities, people = Spellings(known), Spellings()
    return [_respelt(example, activities, people) for example in examples.values()]


def load(
    examples: Sequence[Example], *, silhouettes: bool = False, progress: Progress | None = None
) -> list[Clip]:
    """Decode the videos."""
    clips = []
    for done, example in enumerate(examples):
        if progress:
            progress("Reading videos", done / len(examples))
        clip = read_clip(example.path, silhouettes=silhouettes)
        for row in example.rows:
            _check_within(row, clip)
        clips.append(
            replace(clip, person=example.person, activity=example.activity, labels=example.labels)
        )
    return clips


def _respelt(example: Example, activities: Spellings, people: Spellings) -> Example:
    rows = tuple(
        replace(
            row, label=row.label and replace(row.label, activity=activities(row.label.activity))
        )
        for row in example.rows
    )
    activity = example.activity and activities(example.activity)
    return Example(example.path, people(example.person), activity, rows)


def _check_within(row: Row, clip: Clip) -> None:
    if row.label and max(row.label.start_s, row.label.end_s - END_SLACK_S) > clip.seconds:
        raise InputError(
            f"{row.place}: {row.label.start_s:g} to {row.label.end_s:g} s runs past the end of "
            f"{row.video.name}, at {clip.seconds:.1f} s. Give seconds or m:ss, not frames; a "
            "spreadsheet turns 1:05 into 01:05:00 unless the column is text."
        )


def _in_folder(folder: Path) -> list[Example]:
    examples, skipped = [], []
    for entry in _visible(folder):
        for path in _visible(entry) if entry.is_dir() else [entry]:
            if path != entry and path.suffix.lower() in VIDEO_SUFFIXES and not path.is_dir():
                examples.append(Example(path, person_of(path), entry.name))
            else:
                skipped.append(str(path.relative_to(folder)))
    if not examples:
        raise InputError(
            f"{folder} holds no clips laid out as {LAYOUT}. Name the folder that holds the "
            "activities' folders, or a label file."
        )
    if skipped:
        more = f" and {len(skipped) - 3} more" if len(skipped) > 3 else ""
        log.warning("Skipped, as not %s: %s%s.", LAYOUT, ", ".join(map(repr, skipped[:3])), more)
    return examples


def _visible(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check the path.") from None
    return [e for e in entries if e.name[0] != "." and e.name.lower() not in SYSTEM_NAMES]


def _in_label_file(path: Path) -> list[Example]:
    by_video: dict[Path, list[Row]] = {}
    for row in read_labels(path):
        by_video.setdefault(row.video.resolve(), []).append(row)
    return [Example(rows[0].video, _person(rows), rows=tuple(rows)) for rows in by_video.values()]


def _person(rows: list[Row]) -> str:
    spelling, named = Spellings(), [row for row in rows if row.person]
    for row in named:
        if spelling(row.person) != spelling(named[0].person):
            raise InputError(
                f"{row.place}: {row.video.name} shows {named[0].person!r} on an earlier line, and "
                f"{row.person!r} here. Give each person a video of their own."
            )
    return named[0].person if named else person_of(rows[0].video)
