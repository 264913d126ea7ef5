"""Delivers the journal and the cameras' status to a broker, at least once and in order."""

import logging
import sqlite3
import ssl
import threading
from collections.abc import Iterable, Mapping
from contextlib import closing

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from rtdetect.events import Event
from rtdetect.outputs.mqtt.messages import Messages
from rtdetect.outputs.mqtt.settings import MqttSettings
from rtdetect.stream.jobs import JournalSettings
from rtdetect.stream.journal import Journal
from rtdetect.stream.protocol import Status

BATCH_MESSAGES = 100
GATHER_S = 0.05
KEEPALIVE_S = 10
RETRY_S = 2.0
WAKE_S = 0.25
CLOSE_S = 0.4  # a frozen broker must not keep the service from stopping within 2 s

log = logging.getLogger(__name__)


class MqttBridge:
    """Call it with each message. It works on a thread, so a slow broker holds nobody up.

    Events are read from the journal, behind a cursor that moves when the broker has acknowledged
    them. So an outage costs no memory, and its backlog survives a restart.
    """

    def __init__(
        self,
        settings: MqttSettings,
        activities: Mapping[str, tuple[str, ...]],
        journal: JournalSettings,
    ) -> None:
        self._settings = settings
        self._journal_settings = journal
        self._messages = Messages(settings, activities)
        self._retained = self._messages.at_start()
        self._reader = f"mqtt {settings.topic}"
        self._news = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._keep_delivering, daemon=True)
        with closing(Journal(journal)) as opened:
            opened.cursor(self._reader)  # before the first event, so that it is not passed over

    def __call__(self, message: Event | Status) -> None:
        if isinstance(message, Event):
            self._news.set()
        elif not (retained := self._messages.of_status(message)).items() <= self._retained.items():
            self._retained = self._retained | retained
            self._news.set()
        # Not sooner: a second copy of a service, about to find its ports taken, must stay silent.
        if self._thread.ident is None:
            self._thread.start()

    def close(self) -> None:
        self._closed.set()
        self._news.set()
        if self._thread.is_alive():
            self._thread.join(CLOSE_S)  # failing that, the broker announces the will

    def _keep_delivering(self) -> None:
        host, reported = self._settings.host, None
        with closing(Journal(self._journal_settings)) as journal:
            while not self._closed.is_set():
                link = _Link(self._settings, f"rtdetect-{journal.id}", self._messages.availability)
                try:
                    link.connect()
                    log.info("MQTT: connected to %s.", host)
                    reported = None
                    self._deliver(link, journal)
                except (OSError, sqlite3.OperationalError) as error:
                    if str(error) != reported:
                        log.warning("MQTT: %s: %s. Events wait in the journal.", host, error)
                    reported = str(error)
                finally:
                    link.close()
                self._closed.wait(RETRY_S)

    def _deliver(self, link: "_Link", journal: Journal) -> None:
        sent: dict[str, str] = {}
        cursor = journal.cursor(self._reader)
        while True:
            self._news.clear()
            closing_down = self._closed.is_set()
            retained = self._retained
            changed = [(topic, text) for topic, text in retained.items() if sent.get(topic) != text]
            link.publish(changed, retain=True)
            sent = retained
            if events := journal.after(cursor, BATCH_MESSAGES):
                batch = [
                    each for event in events for each in self._messages.of_event(event).items()
                ]
                link.publish(batch, retain=False)
                cursor = events[-1].seq
                journal.move_cursor(self._reader, cursor)
                if len(events) < BATCH_MESSAGES:
                    self._closed.wait(GATHER_S)  # each move of the cursor keeps the worker waiting
            elif closing_down:
                link.publish([(self._messages.availability, "offline")], retain=True)
                return
            else:
                self._news.wait(RETRY_S)


class _Link:
    """One connection. Its methods raise OSError once it is lost.

    Left to reconnect by itself, paho would resend old triggers however late.
    """

    def __init__(self, settings: MqttSettings, client_id: str, will_topic: str) -> None:
        self._settings = settings
        self._answered = threading.Event()
        self._fault: str | None = None
        self._client = Client(CallbackAPIVersion.VERSION2, client_id, reconnect_on_failure=False)
        self._client.will_set(will_topic, "offline", qos=1, retain=True)
        self._client.username_pw_set(settings.username, settings.password)
        if settings.tls:
            self._client.tls_set_context(settings.tls)
        self._client.on_connect = lambda _c, _u, _flags, reason, _p: self._on_connect(reason)
        self._client.on_disconnect = lambda *_: self._on_disconnect()

    def connect(self) -> None:
        port = self._settings.port or (8883 if self._settings.tls else 1883)
        try:
            self._client.connect(self._settings.host, port, KEEPALIVE_S)
        except ssl.SSLCertVerificationError as error:
            cause = error.verify_message.rstrip(".")
            raise ConnectionError(
                f"its certificate is not trusted ({cause}); check mqtt.host and mqtt.ca_file"
            ) from None
        self._client.loop_start()
        self._answered.wait()  # paho gives up after the keep-alive time
        self._check()

    def publish(self, messages: Iterable[tuple[str, str]], *, retain: bool) -> None:
        """Return once the broker has acknowledged them all."""
        receipts = [self._client.publish(*message, qos=1, retain=retain) for message in messages]
        try:
            for receipt in receipts:
                while not receipt.is_published():
                    self._check()
                    receipt.wait_for_publish(WAKE_S)
        except RuntimeError:  # paho's word for "not connected"
            self._on_disconnect()
        self._check()

    def close(self) -> None:
        self._client.disconnect()
        self._client.loop_stop()

    def _check(self) -> None:
        if self._fault:
            raise ConnectionError(self._fault)

    def _on_connect(self, reason: ReasonCode) -> None:
        if reason.is_failure:
            self._fault = f"refused ({reason}); check mqtt.username and mqtt.password"
        self._answered.set()

    def _on_disconnect(self) -> None:
        self._fault = self._fault or "the connection was lost"
        self._answered.set()
