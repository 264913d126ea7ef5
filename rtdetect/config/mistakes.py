"""Words for what is wrong in a config file. They never repeat a value, which may be a secret."""

import difflib
import json
import re
from collections.abc import Collection, Sequence

from pydantic import ValidationError

from rtdetect.config import schema

TABLES: dict[object, type[schema.Table]] = {
    "events": schema.Events,
    "journal": schema.Journal,
    "page": schema.Page,
    "mqtt": schema.Mqtt,
}


def key_name(path: Sequence[object]) -> str:
    """Spell a key as TOML does."""
    parts = (str(part) for part in path)
    return ".".join(
        part if re.fullmatch(r"[A-Za-z0-9_-]+", part) else json.dumps(part, ensure_ascii=False)
        for part in parts
    )


def suggestion(wrong: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(wrong.lower(), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from {', '.join(known)}."


def explain(invalid: ValidationError) -> list[str]:
    """One line for each wrong key."""
    lines: dict[str, str] = {}
    for error in invalid.errors():
        table, depth = _table_of(error["loc"])
        field = str(error["loc"][depth])
        key = key_name(error["loc"][: depth + (2 if field in ("zones", "cameras") else 1)])
        if error["type"] == "extra_forbidden":
            line = f"{key} is not a setting. {suggestion(field, table.model_fields)}"
        elif error["loc"][-1] == "[key]":
            line = f"{key} is no good as a name. Use a short line of text."
        else:
            fault = (
                "is missing"
                if error["type"] == "missing" and depth + 1 == len(error["loc"])
                else "is not valid"
            )
            line = f"{key} {fault}. {table.model_fields[field].description}"
        lines.setdefault(key, line)
    return list(lines.values())


def _table_of(path: tuple[int | str, ...]) -> tuple[type[schema.Table], int]:
    if path[0] == "cameras" and len(path) > 2 and path[2] != "[key]":
        return schema.Camera, 2
    if path[0] in TABLES and len(path) > 1:
        return TABLES[path[0]], 1
    return schema.Config, 0
