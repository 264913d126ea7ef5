"""Which broker, and what it is told. docs/service.md describes the fields."""

from dataclasses import dataclass, field
from ssl import SSLContext


@dataclass(frozen=True, slots=True)
class MqttSettings:
    host: str
    port: int | None
    username: str | None
    password: str | None = field(repr=False)
    tls: SSLContext | None
    topic: str
    home_assistant: bool
    discovery_prefix: str
    trigger_on_replays: bool
    trigger_max_age_s: float
