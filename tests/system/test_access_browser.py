"""What a browser makes of other web sites, of the token, and of awkward names."""

import csv
import json
import re
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace

import test_mqtt
import test_page
from harness import PATIENCE_S, free_address, free_port, is_listening, wait_for
from playwright.sync_api import expect
from test_service import metrics

from rtdetect.recognition.model_file import load_models, save_models

browser, visit = test_page.browser, test_page.visit
broker, listener = test_mqtt.broker, test_mqtt.listener

CAMERA = '=1+1,"<img src=x>"/#\'); DROP TABLE events;--'
ACTIVITY = "@<img src=y>/+#,\"'); DELETE FROM events;--"
REACHED = """async (host) => {
  const opens = (path) => new Promise((resolve) => {
    const socket = new WebSocket(`ws://${host}/${path}`);
    socket.onopen = () => resolve(true);
    socket.onerror = () => resolve(false);
  });
  const loads = (path, mode) => fetch(`http://${host}/${path}`, { mode, credentials: "include" })
    .then(() => true, () => false);
  return [
    await opens("live"), await opens("camera"),
    await loads("events", "cors"), await loads("metrics", "no-cors"),
  ];
}"""


def test_another_site_gets_nothing_even_from_a_browser_that_has_the_token(start, browser, tmp_path):
    port, other = free_port(), free_port()
    live = start("live", "browser", "--port", port, "--no-open", RTDETECT_TOKEN="open-sesame")
    site = start(
        *("-m", "http.server", "--bind", "127.0.0.1", "--directory", tmp_path, other),
        command=[sys.executable],
    )
    live.said("The page is at")
    site.wait_for(lambda: is_listening(other))
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE_S * 1000)
        page = context.new_page()
        assert page.goto(f"http://127.0.0.1:{port}/").status == 401
        page.goto(f"http://127.0.0.1:{port}/?token=open-sesame")
        assert "sesame" not in page.url
        assert page.evaluate(REACHED, f"127.0.0.1:{port}") == [True] * 4
        page.goto(f"http://127.0.0.1:{other}/")  # cookies are shared between ports
        assert page.evaluate(REACHED, f"127.0.0.1:{port}") == [False] * 4


def test_names_stay_text_in_the_page_topics_sql_and_csv(
    start, visit, config, broker, listener, greeting, tmp_path
):
    models = load_models()
    hmms = [
        replace(hmm, activity=ACTIVITY) if hmm.activity == "raise_hand" else hmm
        for hmm in models.hmms
    ]
    save_models(replace(models, hmms=tuple(hmms)), tmp_path / "odd.npz")
    port, address, table = free_port(), free_address(), tmp_path / "events.csv"
    camera = f"cameras.{json.dumps(CAMERA)}.source = '{greeting}'"
    path = config(f"models = 'odd.npz'\n{camera}\n{broker.table}", port=port, address=address)
    service = start("run", path, "--json", MQTT_PASSWORD=test_mqtt.PASSWORD)
    subscriber = start("subscribe", address, "--since", 0, "--csv", table, "--json")
    page = visit(service)
    event = service.reported(source=CAMERA, activity=ACTIVITY, phase="end")

    expect(page.locator("#source")).to_have_text(CAMERA)
    for part in ("#events", "#counters"):
        expect(page.locator(part)).to_contain_text(ACTIVITY)
    expect(page.locator("img[src=x], img[src=y]")).to_have_count(0)
    service.wait_for(lambda: ("rtdetect_events_total", CAMERA, ACTIVITY) in metrics(port))

    def topics():
        heard = [each for each in listener.received if each.topic.endswith("/event")]
        return [each.topic for each in heard if json.loads(each.payload) == event]

    assert re.fullmatch(r"rtdetect/[\w-]+/event", wait_for(topics)[0])
    with closing(sqlite3.connect(tmp_path / "service-events.sqlite")) as journal:
        query = "SELECT message FROM events WHERE seq = ?"
        assert json.loads(journal.execute(query, [event["seq"]]).fetchone()[0]) == event
    subscriber.reported(seq=event["seq"])
    assert subscriber.stop() == 0
    with table.open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["source"], row["activity"]) for row in csv.DictReader(file)]
    assert (f"'{CAMERA}", f"'{ACTIVITY}") in rows
