import getpass
import json
import re
import signal
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from harness import GREETING, assert_whole, ended, free_port, is_listening, program, wait_for
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from rtdetect.activities import ACTIVITIES
from rtdetect.config.loading import load_service
from rtdetect.events import Event, wall_time
from rtdetect.outputs.mqtt.messages import Messages, slug

PASSWORD = "pa ss#wörd"
# The shape of topic that Home Assistant's discovery accepts.
DISCOVERY = re.compile(r"homeassistant/(\w+)/[a-zA-Z0-9_-]+/[a-zA-Z0-9_-]+/config")


class Broker:
    """Mosquitto, with a password, and sessions that last through a restart."""

    def __init__(self, start, folder):
        self.port, self._start, self._settings = free_port(), start, folder / "mosquitto.conf"
        self._program = program("mosquitto")
        passwords = folder / "passwords"
        subprocess.run(
            [program("mosquitto_passwd"), "-c", "-b", passwords, "me", PASSWORD], check=True
        )
        self._settings.write_text(
            f"listener {self.port} 127.0.0.1\nuser {getpass.getuser()}\npassword_file {passwords}\n"
            f"persistence true\npersistence_location {folder}/\n"
        )
        self.table = f'[mqtt]\nhost = "127.0.0.1"\nport = {self.port}\nusername = "me"\n'
        self.table += 'password = "${MQTT_PASSWORD}"\n'
        self.start()

    def start(self):
        self.process = self._start("-c", self._settings, command=[self._program])
        self.process.wait_for(lambda: is_listening(self.port))


class Listener:
    def __init__(self, broker):
        self.received = []
        subscribed = threading.Event()
        self.client = client = Client(CallbackAPIVersion.VERSION2, "listener", clean_session=False)
        client.username_pw_set("me", PASSWORD)
        client.reconnect_delay_set(1, 1)
        client.on_message = lambda _c, _u, message: self.received.append(message)
        client.on_subscribe = lambda *_: subscribed.set()
        client.connect("127.0.0.1", broker.port)
        client.subscribe("#", qos=1)
        client.loop_start()
        wait_for(subscribed.is_set)

    def texts(self, topic):
        return [message.payload.decode() for message in self.received if message.topic == topic]

    def objects(self, topic):
        return list(map(json.loads, self.texts(topic)))

    def hears(self, topic, text):
        wait_for(lambda: self.texts(topic)[-1:] == [text], lambda: self.texts(topic))


@pytest.fixture
def broker(start, tmp_path):
    return Broker(start, tmp_path)


@pytest.fixture
def listener(broker):
    listener = Listener(broker)
    yield listener
    listener.client.disconnect()
    listener.client.loop_stop()


def test_a_client_gets_discovery_events_and_the_will(
    start, config, broker, listener, plug_in, greeting
):
    name = "Küche/#1 +"
    cameras = f"[cameras]\n'{name}'.source = '{plug_in().url}'\nclip.source = '{greeting}'\n"
    service = start("run", config(cameras + broker.table), "--json", MQTT_PASSWORD=PASSWORD)
    listener.hears("rtdetect/availability", "online")
    found = {
        (payload["device"]["name"], match[1]): payload
        for message in listener.received
        if (match := DISCOVERY.fullmatch(message.topic))
        and (payload := json.loads(message.payload))
    }
    assert set(found) == {
        (camera, kind) for camera in (name, "clip") for kind in ("event", "binary_sensor")
    }
    assert len({payload["unique_id"] for payload in found.values()}) == 4
    entity, sensor = found[name, "event"], found[name, "binary_sensor"]
    assert set(entity["event_types"]) == set(ACTIVITIES) and sensor["device_class"] == "occupancy"

    for availability in entity["availability"]:
        listener.hears(availability["topic"], "online")
    listener.hears(sensor["state_topic"], "ON")
    trigger = wait_for(lambda: listener.objects(entity["state_topic"]))[0]
    assert trigger.pop("event_type") == trigger["activity"]
    assert trigger == service.reported(source=name, phase="start")

    wait_for(lambda: ended(listener.objects("rtdetect/clip/event")) == GREETING)
    assert listener.objects("rtdetect/clip/event") == [
        message for message in service.messages if message["source"] == "clip"
    ]
    assert listener.texts(found["clip", "event"]["state_topic"]) == []
    assert "ON" not in listener.texts(found["clip", "binary_sensor"]["state_topic"])

    service.kill()
    listener.hears("rtdetect/availability", "offline")
    listener.received.clear()
    listener.client.subscribe("#", qos=1)  # which brings what the broker has retained
    listener.hears("rtdetect/availability", "offline")
    wait_for(lambda: sum(bool(DISCOVERY.fullmatch(each.topic)) for each in listener.received) == 4)
    assert listener.texts(entity["state_topic"]) == []


@pytest.mark.parametrize("restart", [False, True], ids=["running on", "restarted meanwhile"])
def test_the_backlog_is_delivered_after_an_outage(
    start, config, broker, listener, greeting, restart
):
    path = config(f"cameras.door.source = '{greeting}'\n{broker.table}trigger_on_replays = true")
    service = first = start("run", path, "--json", MQTT_PASSWORD=PASSWORD)
    listener.hears("rtdetect/availability", "online")
    broker.process.stop(signal.SIGTERM)
    last = first.reported(activity="lower_hand", phase="end")
    assert "Events wait in the journal" in first.errors
    if restart:
        assert first.stop() == 0
        service = start("run", path, MQTT_PASSWORD=PASSWORD)
    broker.start()
    wait_for(lambda: last in listener.objects("rtdetect/door/event"))
    # Delivery is at least once, so a consumer goes by seq.
    delivered = {each["seq"]: each for each in listener.objects("rtdetect/door/event")}
    assert list(delivered.values())[: last["seq"]] == first.messages
    assert_whole(first.messages)
    assert listener.objects("rtdetect/door/trigger")
    assert service.stop(signal.SIGTERM) == 0
    listener.hears("rtdetect/availability", "offline")


def test_a_wrong_password_is_reported_and_not_shown(start, config, broker):
    path = config(f"cameras.door.source = 'browser'\n{broker.table}")
    service = start("run", path, MQTT_PASSWORD="hunter2")
    service.said("check mqtt.username and mqtt.password")
    assert service.stop() == 0
    assert "hunter2" not in service.errors


@pytest.mark.parametrize(("age_s", "leaves"), [(0, ["event", "trigger"]), (7200, ["event"])])
def test_an_old_event_is_delivered_but_triggers_nothing(config, age_s, leaves):
    service = load_service(config("cameras.door.source = 0\n[mqtt]\nhost = 'broker'"))
    then = wall_time(datetime.now(UTC) - timedelta(seconds=age_s))
    event = Event(
        "a-1", 1, "start", "door", 1, "get_up", None, 0, 1, 1, 1, 1, (0,) * 4, (), True, then
    )
    topics = Messages(service.mqtt, service.activities).of_event(event)
    assert [Path(topic).name for topic in topics] == leaves


def test_names_that_differ_get_topics_that_differ():
    assert len({slug(name) for name in ("a b", "a/b", "a_b", "玄関", "台所")}) == 5
