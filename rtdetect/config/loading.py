"""Turns a config file into the jobs and settings of a service."""

import os
import re
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from rtdetect.config import schema
from rtdetect.config.mistakes import explain, key_name, suggestion
from rtdetect.errors import InputError
from rtdetect.outputs.mqtt.settings import MqttSettings
from rtdetect.outputs.page.settings import PageSettings
from rtdetect.recognition.model_file import load_models
from rtdetect.sources import Source, check_exists, parse_source
from rtdetect.stream.jobs import CaptureJob, Playlist, WorkerJob
from rtdetect.stream.journal import JournalSettings
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT

_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True, slots=True)
class Service:
    capture: CaptureJob
    worker: WorkerJob
    page: PageSettings
    mqtt: MqttSettings | None
    activities: dict[str, tuple[str, ...]]  # what each camera can report


def _refusal(path: Path, mistakes: list[str]) -> InputError:
    return InputError("\n".join(f"{path}: {line}" for line in mistakes))


def load_service(path: Path, *, port: int | None = None, models: Path | None = None) -> Service:
    """Raises InputError with a line for each mistake. The arguments override the file."""
    config = _read(path)

    def beside(name: str) -> Path:
        return path.parent / Path(name).expanduser()

    models = models or (beside(config.models) if config.models else None)
    known = tuple(dict.fromkeys(hmm.activity for hmm in load_models(models).hmms))
    segmenter = beside(config.segmenter) if config.segmenter else None
    mistakes: list[str] = []
    if segmenter and not segmenter.is_file():
        mistakes.append(f"segmenter: there is no file {segmenter}. Check the path.")
    if config.mqtt and config.mqtt.password is not None and not config.mqtt.username:
        mistakes.append("mqtt.password needs a username. Add mqtt.username.")
    playlists = []
    for name, camera in config.cameras.items():
        source = parse_source(camera.source)
        if source.kind == "file":
            source = replace(source, location=str(beside(source.location)))
        source = replace(source, name=name, **camera.model_dump(exclude={"source", "loop"}))
        mistakes += _camera_mistakes(source, known)
        playlists.append(Playlist((source,), camera.loop))
    capture = CaptureJob(tuple(playlists), patient=True, segmenter=segmenter)
    for extra in [source for source in capture.sources if source.kind == "browser"][1:]:
        key = key_name(["cameras", extra.name, "source"])
        mistakes.append(f'{key}: only one camera can be "browser". Remove one.')
    if mistakes:
        raise _refusal(path, mistakes)

    journal_path = beside(config.journal.path or f"{path.stem}-events.sqlite")
    journal = JournalSettings(journal_path, config.journal.keep_days, config.journal.max_messages)
    page = config.page
    return Service(
        capture,
        WorkerJob(ANY_LOOPBACK_PORT, config.events.address, models, journal),
        PageSettings(page.host, page.port if port is None else port, page.token),
        MqttSettings(**config.mqtt.model_dump()) if config.mqtt else None,
        {source.name: source.activities or known for source in capture.sources},
    )


def _camera_mistakes(source: Source, known: tuple[str, ...]) -> list[str]:
    key = key_name(["cameras", source.name])
    lines = [
        f"{key}.activities: there is no activity {name!r}. {suggestion(name, known)}"
        for name in source.activities or ()
        if name not in known
    ]
    try:
        check_exists(source)
    except InputError as error:
        lines.append(f"{key}.source: {error}")
    return lines


def _read(path: Path) -> schema.Config:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read {path} ({error.strerror}). Check the path.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, and a path with "
            "backslashes in 'single' ones."
        ) from None
    mistakes: list[str] = []
    expanded = _expand(document, (), mistakes)
    if mistakes:
        raise _refusal(path, mistakes)
    try:
        return schema.Config.model_validate(expanded)
    except ValidationError as invalid:
        raise _refusal(path, explain(invalid)) from None


def _expand(value: object, path: tuple[str, ...], mistakes: list[str]) -> object:
    """Replace each ${NAME} with that environment variable."""
    if isinstance(value, dict):
        return {key: _expand(each, (*path, key), mistakes) for key, each in value.items()}
    if isinstance(value, list):
        return [_expand(each, path, mistakes) for each in value]
    if not isinstance(value, str):
        return value

    def look_up(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            mistakes.append(f"{key_name(path)} needs the environment variable {match[1]}. Set it.")
            return ""
        before, after = match.string[: match.start()], match.string[match.end() :]
        in_url = "://" in before and ("@" in after or "?" in before)
        return quote(os.environ[match[1]], safe="") if in_url else os.environ[match[1]]

    return _VARIABLE.sub(look_up, value)
