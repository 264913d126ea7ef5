"""Turns a config file into the jobs and settings of a service."""

import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import quote

from pydantic import ValidationError

from rtdetect.config import schema
from rtdetect.config.mistakes import explain, key_name, suggestion
from rtdetect.errors import InputError
from rtdetect.outputs.mqtt.settings import MqttSettings
from rtdetect.outputs.mqtt.tls import tls_context
from rtdetect.outputs.page.settings import PageSettings, token_from_environment
from rtdetect.recognition.model_file import load_models
from rtdetect.sources import Source, check_exists, check_shareable, parse_source
from rtdetect.stream.jobs import CaptureJob, JournalSettings, Playlist, WorkerJob
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT, resolve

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
    try:
        resolve(config.events.address, serving=True)
    except InputError as error:
        mistakes.append(f"events.address: {error}")
    mqtt = None
    try:
        mqtt = _mqtt(config.mqtt, beside) if config.mqtt else None
    except InputError as error:
        mistakes.append(str(error))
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
    token = page.token or token_from_environment()
    return Service(
        capture,
        WorkerJob(ANY_LOOPBACK_PORT, config.events.address, models, journal),
        PageSettings(page.host, page.port if port is None else port, token),
        mqtt,
        {source.name: source.activities or known for source in capture.sources},
    )


def _mqtt(table: schema.Mqtt, beside: Callable[[str], Path]) -> MqttSettings:
    files = table.ca_file, table.cert_file, table.key_file
    if table.password is not None and not table.username:
        raise InputError("mqtt.password needs a username. Add mqtt.username.")
    if any(files) and not table.tls:
        raise InputError("mqtt names a certificate, but TLS is off. Add mqtt.tls = true.")
    if table.key_file and not table.cert_file:
        raise InputError("mqtt.key_file needs its certificate. Add mqtt.cert_file.")
    tls = tls_context(*(beside(name) if name else None for name in files)) if table.tls else None
    plain = table.model_dump(exclude={"tls", "ca_file", "cert_file", "key_file"})
    return MqttSettings(tls=tls, **plain)


def _camera_mistakes(source: Source, known: tuple[str, ...]) -> list[str]:
    key = key_name(["cameras", source.name])
    lines = [
        f"{key}.activities: there is no activity {name!r}. {suggestion(name, known)}"
        for name in source.activities or ()
        if name not in known
    ]
    try:
        check_shareable(source)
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
        text = os.environ[match[1]]
        return quote(os.fsencode(text), safe="") if in_url else text

    return _VARIABLE.sub(look_up, value)
