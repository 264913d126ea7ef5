"""Reads label files: one row for each movement in a long video."""

import csv
import io
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path

from rtdetect.activities import Side
from rtdetect.clip import Label
from rtdetect.errors import InputError
from rtdetect.teaching.names import folded

NEEDED = ("file", "activity", "start", "end")
OPTIONAL = ("person", "side", "required")
DELIMITERS = ",;\t|"
BLANKS = frozenset({"", "-", "\u2013", "\u2014", "n/a", "#n/a", "na", "none", "null", "nan"})
SIDES: dict[str, Side] = {"left": "left", "l": "left", "right": "right", "r": "right"}
ANSWERS = {"1": True, "yes": True, "true": True, "0": False, "no": False, "false": False}

_HEADING = re.compile(r"(.*?)(_?(name|time))?(_?[(\[]?(s|secs?|seconds|m?m:ss)[)\]]?)?[:*]?")
_SECONDS = re.compile(r"\+?((\d+\.?\d*|\.\d+)(e[+-]?\d{1,2})?) ?(s|secs?|seconds)?", re.I)
_CLOCK = re.compile(r"(?:(\d{1,2}):(?=[0-5]?\d:))?(\d{1,4}):([0-5]\d(?:\.\d*)?)")
_GROUPED = re.compile(r"\d{1,3}([., '])\d{3}(?!\1)[.,]\d+")  # 1,200.5 or 1.200,5
_MAYBE_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")


@dataclass(frozen=True)
class Row:
    place: str  # the label file and line, for messages
    video: Path
    person: str  # empty if not given
    label: Label | None  # None lists a video in which nothing happens


def read_labels(path: Path) -> list[Row]:
    """Raises InputError, naming the line, for a row that is wrong or could mean two things."""
    records, delimiter = _records(path)
    marks = _decimal_marks([r[name] for r in records.values() for name in ("start", "end")])
    marks = marks or ({"."} if delimiter == "," else {".", ","})
    rows, lines = [], dict[object, int]()
    for line, record in records.items():
        place = f"{path}, line {line}"
        try:
            video, label = _video(record["file"], path.parent), _label(record, marks)
        except ValueError as error:
            raise InputError(f"{place}: {error}") from None
        if label and (first := lines.setdefault((video, label), line)) != line:
            raise InputError(f"{place}: it repeats line {first}. Remove one of them.")
        rows.append(Row(place, video, _given(record["person"]), label))
    if not rows:
        raise InputError(f"{path} has no rows under its header. Add one for each movement.")
    return rows


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: this is not UTF-8 text. Save the labels as 'CSV UTF-8'."
        ) from None


def _records(path: Path) -> tuple[dict[int, dict[str, str]], str]:
    """The rows under the header by their line, and the delimiter that reveals that header."""
    text, nearest = _text(path), (len(NEEDED), 1, list(NEEDED))
    for delimiter in DELIMITERS:
        table = _table(text, delimiter, path)
        for line, cells in table.items():
            columns = set(map(_column, cells))
            missing = [name for name in NEEDED if name not in columns]
            nearest = min(nearest, (len(missing), line, missing))
            if not missing:
                body = {number: row for number, row in table.items() if number >= line}
                return _under_header(body, path), delimiter
    raise InputError(
        f"{path}, line {nearest[1]}: the header lacks {', '.join(nearest[2])}. A label file has "
        "the columns file, activity, start and end, and may have person and side."
    )


def _table(text: str, delimiter: str, path: Path) -> dict[int, list[str]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    table, line = {}, 1
    try:
        for cells in reader:
            table[line], line = [cell.strip() for cell in cells], reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check the quotes.") from None
    return table


def _column(heading: str) -> str:
    """`Start time (s)` is `start`."""
    parts = _HEADING.fullmatch(folded(heading.lstrip("#")))
    return parts[1] if parts else heading


def _under_header(table: dict[int, list[str]], path: Path) -> dict[int, dict[str, str]]:
    header_line = min(table)
    header = table.pop(header_line)
    columns = [_column(heading) for heading in header]
    for name in NEEDED + OPTIONAL:
        if columns.count(name) > 1:
            raise InputError(f"{path}, line {header_line}: two columns are {name}. Remove one.")
    width = max(index for index, heading in enumerate(header) if heading) + 1
    records = {}
    for line, cells in table.items():
        is_comment = cells and cells[0].startswith("#") and not any(cells[len(NEEDED) - 1 :])
        if not any(cells) or is_comment or cells == header:
            continue
        if any(cells[width:]):
            raise InputError(
                f"{path}, line {line}: it has more cells than the header. Name every column, and "
                "put quotes round a value that holds a comma."
            )
        if any(re.search(r"\n.*([,;\t|].*){3}", cell) for cell in cells):
            raise InputError(f"{path}, line {line}: a quote takes in the next rows. Close it.")
        blank = dict.fromkeys(NEEDED + OPTIONAL, "")
        records[line] = blank | dict(zip(columns, cells, strict=False))
    return records


def _given(cell: str) -> str:
    return "" if cell.casefold() in BLANKS else cell


def _video(cell: str, folder: Path) -> Path:
    if not cell:
        raise ValueError("it names no file. Fill in the file on every row.")
    video = folder / cell.replace("\\", "/")
    try:
        found = video.is_file()
    except OSError:  # a name too long, or a closed folder
        found = False
    if not found:
        raise ValueError(
            f"there is no video {cell!r}. Give its path from the label file's folder, with its "
            "extension."
        )
    return video


def _label(record: dict[str, str], marks: set[str]) -> Label | None:
    activity, start, end = record["activity"], _given(record["start"]), _given(record["end"])
    if not (_given(activity) or start or end):
        return None
    for name, cell in (("activity", activity), ("start", start), ("end", end)):
        if not cell:
            raise ValueError(f"its {name} is missing. Fill it in, or remove the row.")
    if any(unicodedata.category(letter) == "Cc" for letter in "".join(activity.split())):
        raise ValueError(f"the activity {activity!r} holds an invisible character. Type it again.")
    start_s, end_s = _seconds(start, marks), _seconds(end, marks)
    if end_s <= start_s:
        raise ValueError(f"its end, {end}, is not after its start, {start}. Correct the times.")
    side, required = _given(record["side"]).casefold(), _given(record["required"]).casefold()
    if side and side not in SIDES:
        raise ValueError(f"{record['side']!r} is not a side. Write left or right, or nothing.")
    required = required.removesuffix(".0")  # as pandas writes a column that has blanks
    if required and required not in ANSWERS:
        raise ValueError(f"required cannot be {record['required']!r}. Write 1 or 0.")
    return Label(activity, start_s, end_s, SIDES.get(side), ANSWERS.get(required, True))


def _decimal_marks(times: list[str]) -> set[str]:
    """The marks that are seen where they cannot be separating thousands."""
    plain = [time for time in times if not _MAYBE_THOUSANDS.fullmatch(time)]
    return {mark for mark in ".," for time in plain if mark in time}


def _seconds(cell: str, marks: set[str]) -> float:
    if (doubt := _MAYBE_THOUSANDS.fullmatch(cell)) and doubt[1] not in marks:
        whole, part = cell.split(doubt[1])
        raise ValueError(
            f"{cell!r} could be {whole}{part} seconds or a little over {whole}. Write it as m:ss."
        )
    text = unicodedata.normalize("NFKC", cell).lstrip("'")
    if grouped := _GROUPED.fullmatch(text):
        text = text.replace(grouped[1], "")
    text = text.replace(",", ".")
    if number := _SECONDS.fullmatch(text):
        return float(number[1])
    if clock := _CLOCK.fullmatch(text):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3])
    raise ValueError(f"{cell!r} is not a time. Write seconds, as 65.5, or m:ss, as 1:05.5.")
