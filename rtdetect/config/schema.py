"""The keys of the config file. A description is the remedy shown when its key is wrong."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from rtdetect.outputs.page.settings import DEFAULT_HOST, DEFAULT_PORT, MIN_TOKEN_LENGTH
from rtdetect.sources import DEFAULT_SENSITIVITY, MAX_NAME_LENGTH
from rtdetect.stream.journal import KEEP_DAYS, MAX_MESSAGES
from rtdetect.stream.protocol import EVENTS_ADDRESS

Share = Annotated[float, Field(ge=0, le=1)]
Polygon = Annotated[tuple[tuple[Share, Share], ...], Field(min_length=3, max_length=200)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_NAME_LENGTH, pattern=r"^\P{Cc}*$")]
Topic = Annotated[str, Field(pattern=r"^[^/+#$\p{Cc}]+(/[^/+#\p{Cc}]+)*$", max_length=200)]
_NAME_OR_IPV4, _IPV6 = r"([A-Za-z0-9_-]{1,63}(\.|$))+", r"([0-9a-fA-F]*:){2,7}[0-9a-fA-F]*"
Host = Annotated[str, Field(pattern=f"^({_NAME_OR_IPV4}|{_IPV6})$")]

CORNERS = "3 or more [x, y] corners, as shares of the picture's width and height from 0 to 1"
SWITCH = "Write true or false, without quotes."
QUOTED = "Put it in quotes."
TOPIC = 'Write a topic without + or #, such as "home/rtdetect".'
HOST = 'Write a name or an IP address alone, such as "192.168.1.5"; the port has its own key.'


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Camera(Table):
    source: Annotated[str, Field(min_length=1)] | StrictInt = Field(
        description='Give a URL, a file or "browser" in quotes, or a camera\'s number.'
    )
    sensitivity: Share = Field(DEFAULT_SENSITIVITY, description="Write a number from 0 to 1.")
    activities: Annotated[tuple[str, ...], Field(min_length=1)] | None = Field(
        None,
        description='List some, as in ["wave_hand", "sit_down"], or leave the key out for all.',
    )
    zones: dict[Name, Polygon] = Field(
        {}, description=f"Give each zone {CORNERS}: sofa = [[0, 0.5], [0.4, 0.5], [0.4, 1]]."
    )
    ignore: tuple[Polygon, ...] = Field(
        (), description=f"List polygons, each of {CORNERS}: [[[0, 0], [0.2, 0], [0.2, 0.3]]]."
    )
    silhouettes: bool = Field(False, description=SWITCH)
    loop: bool = Field(False, description=SWITCH)


class Events(Table):
    address: str = Field(
        EVENTS_ADDRESS,
        pattern=r"^((tcp|curve)://.+:([0-9]{1,5}|\*)|ipc://.+)$",
        description=f'Write it like "{EVENTS_ADDRESS}".',
    )


class Journal(Table):
    path: str | None = Field(None, min_length=1, description=QUOTED)
    keep_days: float = Field(
        KEEP_DAYS, gt=0, le=36500, description="Write a number of days above 0."
    )
    max_messages: int = Field(
        MAX_MESSAGES, ge=1, le=10**12, description="Write a whole number above 0."
    )


class Page(Table):
    host: Host = Field(DEFAULT_HOST, description=HOST)
    port: int = Field(DEFAULT_PORT, ge=0, le=65535, description="Write a port, such as 8571.")
    token: str | None = Field(
        None,
        min_length=MIN_TOKEN_LENGTH,
        description=f"Use {MIN_TOKEN_LENGTH} or more characters, in quotes.",
    )


class Mqtt(Table):
    host: Host = Field(description=HOST)
    port: int | None = Field(None, ge=1, le=65535, description="Write a port, such as 1883.")
    username: str | None = Field(None, description=QUOTED)
    password: str | None = Field(None, description=QUOTED)
    tls: bool = Field(False, description=SWITCH)
    ca_file: str | None = Field(None, min_length=1, description=QUOTED)
    cert_file: str | None = Field(None, min_length=1, description=QUOTED)
    key_file: str | None = Field(None, min_length=1, description=QUOTED)
    topic: Topic = Field("rtdetect", description=TOPIC)
    home_assistant: bool = Field(True, description=SWITCH)
    discovery_prefix: Topic = Field("homeassistant", description=TOPIC)
    trigger_on_replays: bool = Field(False, description=SWITCH)
    trigger_max_age_s: float = Field(60, gt=0, le=1e9, description="Write a number of seconds.")


class Config(Table):
    version: Literal[1] = Field(1, description="This rtdetect reads version 1.")
    models: str | None = Field(None, description=QUOTED)
    segmenter: str | None = Field(None, description=QUOTED)
    cameras: dict[Name, Camera] = Field(
        min_length=1, description="Give each camera a table, such as [cameras.door], with a source."
    )
    events: Events = Field(Events(), description="Write it as a table: [events].")
    journal: Journal = Field(Journal(), description="Write it as a table: [journal].")
    page: Page = Field(Page(), description="Write it as a table: [page].")
    mqtt: Mqtt | None = Field(None, description="Write it as a table: [mqtt].")
