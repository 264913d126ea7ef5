"""Topics and payloads."""

import hashlib
import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version

from rtdetect.events import Event
from rtdetect.outputs.mqtt.settings import MqttSettings
from rtdetect.stream.protocol import Status


def slug(name: str) -> str:
    """One topic level, in the characters that Home Assistant allows, and distinct for each name."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    return name if plain == name else f"{plain}-{hashlib.sha256(name.encode()).hexdigest()[:6]}"


class Messages:
    """Each method returns payloads by topic."""

    def __init__(self, settings: MqttSettings, activities: Mapping[str, tuple[str, ...]]) -> None:
        self._settings = settings
        self._activities = activities
        self.availability = f"{settings.topic}/availability"

    def of_event(self, event: Event) -> dict[str, str]:
        messages = {self._topic(event.source, "event"): event.to_json()}
        if self._triggers(event):
            trigger = {"event_type": event.activity, **event.to_dict()}
            messages[self._topic(event.source, "trigger")] = json.dumps(trigger)
        return messages

    def of_status(self, status: Status) -> dict[str, str]:
        summary = {name: getattr(status, name) for name in ("source", "state", "people", "detail")}
        occupied = status.people and self._counts(status.live)
        return {
            self._topic(status.source, "status"): json.dumps(summary),
            self._topic(status.source, "occupancy"): "ON" if occupied else "OFF",
            self._topic(status.source, "availability"): "online" if status.seeing else "offline",
        }

    def at_start(self) -> dict[str, str]:
        """These also replace whatever the broker has retained from an earlier run."""
        messages: dict[str, str] = {}
        for camera, activities in self._activities.items():
            starting = Status(source=camera, state="starting", live=True, sensitivity=0)
            messages |= self.of_status(starting)
            if self._settings.home_assistant:
                messages |= self._discovery(camera, activities)
        return messages | {self.availability: "online"}

    def _discovery(self, camera: str, activities: tuple[str, ...]) -> dict[str, str]:
        node = f"{slug(self._settings.topic)}_{slug(camera)}"
        software = {"sw_version": version("rtdetect")}
        shared = {
            "availability": [
                {"topic": self.availability},
                {"topic": self._topic(camera, "availability")},
            ],
            "availability_mode": "all",
            "device": {"identifiers": [node], "name": camera, "model": "rtdetect", **software},
            "origin": {"name": "rtdetect", **software},
            "qos": 1,
        }
        entities: dict[tuple[str, str], dict[str, object]] = {
            ("event", "activity"): {
                "state_topic": self._topic(camera, "trigger"),
                "event_types": activities,
                "icon": "mdi:human-greeting",
            },
            ("binary_sensor", "occupancy"): {
                "state_topic": self._topic(camera, "occupancy"),
                "device_class": "occupancy",
            },
        }
        return {
            f"{self._settings.discovery_prefix}/{component}/{node}/{name}/config": json.dumps(
                {"name": name.title(), "unique_id": f"{node}_{name}", **own, **shared}
            )
            for (component, name), own in entities.items()
        }

    def _triggers(self, event: Event) -> bool:
        """A wave from before a long outage must not switch the lights now."""
        age = datetime.now(UTC) - datetime.fromisoformat(event.wall_time)
        fresh = age.total_seconds() <= self._settings.trigger_max_age_s
        return event.phase == "start" and fresh and self._counts(event.live)

    def _counts(self, live: bool) -> bool:
        return live or self._settings.trigger_on_replays

    def _topic(self, camera: str, leaf: str) -> str:
        return f"{self._settings.topic}/{slug(camera)}/{leaf}"
