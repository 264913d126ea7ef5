import re
import shutil

import pytest
from harness import ROOT, refusal, run

from rtdetect.config.loading import load_service
from rtdetect.errors import InputError
from rtdetect.zones import zones_at

DOOR = '[cameras.door]\nsource = "rtsp://me:hunter2@127.0.0.1/door"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "cameras is missing. Give each camera a table"),
        ("[cameras.door]", "cameras.door.source is missing. Give a URL"),
        ("[[cameras]]\nsource = 0", "cameras is not valid. Give each camera a table"),
        ('[cameras]\ndoor = "rtsp://me:hunter2@cam"', "cameras.door is not valid. Give each"),
        ('[cameras.""]\nsource = 0', 'cameras."" is no good as a name'),
        (DOOR + "sensitivty = 1", "cameras.door.sensitivty is not a setting. Did you mean sensit"),
        (DOOR + "sensitivity = 50", "cameras.door.sensitivity is not valid. Write a number from 0"),
        (DOOR + "sensitivity = nan", "cameras.door.sensitivity is not valid"),
        (DOOR + 'activities = ["wave"]', "no activity 'wave'. Did you mean wave_hand?"),
        (DOOR + 'activities = "wave_hand"', "cameras.door.activities is not valid. List some"),
        (DOOR + "zones.mat = [[0, 0], [640, 0], [0, 480]]", "cameras.door.zones.mat is not valid"),
        (DOOR + "zones.mat = [[0, 0], [1], [0, 1]]", "zones.mat is not valid. Give each zone 3"),
        (DOOR + "ignore = [[0, 0], [1, 0], [0, 1]]", "cameras.door.ignore is not valid. List poly"),
        (DOOR + '[mqtt]\nhost = "broker:1883"', "mqtt.host is not valid. Write a name"),
        (DOOR + '[mqtt]\nhost = "b"\ntopic = "a/#"', "mqtt.topic is not valid"),
        (DOOR + '[mqtt]\nhost = "b"\npassword = "hunter2"', "Add mqtt.username"),
        (DOOR + '[mqtt]\nhost = "${NO_SUCH}"', "mqtt.host needs the environment variable NO_SUCH"),
        ("version = 2\n" + DOOR, "version is not valid. This rtdetect reads version 1"),
        ('[cameras."my room"]\nsource = "gone.mp4"', 'cameras."my room".source: There is no file'),
        ('[cameras.a]\nsource = "/dev/stdin"', "cameras.a.source: The capture process cannot"),
        ('[cameras.a]\nsource = "me:hunter2@cam/live"', "begins with rtsp://"),
        ('[cameras.a]\nsource = "C:\\clips\\a.mp4"', "line 2"),
        (
            'cameras.a.source = "browser"\ncameras.b.source = "browser"',
            "cameras.b.source: only one",
        ),
    ],
)
def test_a_mistake_names_the_key_and_the_remedy_but_no_secret(tmp_path, text, words):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError) as refused:
        load_service(tmp_path / "bad.toml")
    assert words in str(refused.value)
    assert "hunter2" not in str(refused.value) and "\n" not in str(refused.value)


def test_check_validates_and_touches_nothing(config, tmp_path):
    assert "Cameras: door." in run("run", "--check", config(DOOR)).stdout
    assert "page.port" not in refusal("run", "--check", config(DOOR + "colour = 1"))
    assert "Cannot read" in refusal("run", tmp_path / "gone.toml")
    assert [path.name for path in tmp_path.iterdir()] == ["service.toml"]


def test_secrets_come_from_the_environment_and_may_hold_any_character(config, monkeypatch):
    monkeypatch.setenv("SECRET", "p@ss/w#rd ${X}")
    monkeypatch.setenv("WHOLE", "rtsp://me:a%40b@cam/live")
    service = load_service(
        config(
            'cameras.a.source = "rtsp://me:${SECRET}@cam/live"\ncameras.b.source = "${WHOLE}"\n'
            '[mqtt]\nhost = "broker"\nusername = "me"\npassword = "${SECRET}"'
        )
    )
    assert [source.location for source in service.capture.sources] == [
        "rtsp://me:p%40ss%2Fw%23rd%20%24%7BX%7D@cam/live",
        "rtsp://me:a%40b@cam/live",
    ]
    assert service.mqtt.password == "p@ss/w#rd ${X}"
    assert "p@ss" not in repr(service) and "%40" not in repr(service)


def test_a_file_from_notepad_is_read_with_paths_beside_it(greeting, tmp_path):
    shutil.copy(greeting, tmp_path / "küche.mp4")
    path = tmp_path / "home.toml"
    path.write_text('[cameras."Küche"]\nsource = "küche.mp4"\n', "utf-8-sig", newline="\r\n")
    service = load_service(path)
    assert service.capture.sources[0].location == str(tmp_path / "küche.mp4")
    assert service.worker.journal.path == tmp_path / "home-events.sqlite"


def test_the_manuals_examples_are_valid(tmp_path, monkeypatch):
    example = re.search(r"```toml\n(.*?)```", (ROOT / "docs/service.md").read_text(), re.S)[1]
    (tmp_path / "manual.toml").write_text(example)
    for path in (tmp_path / "manual.toml", ROOT / "docs/compose/rtdetect.toml"):
        for name in re.findall(r"\$\{(\w+)\}", path.read_text()):
            monkeypatch.setenv(name, "rtsp://127.0.0.1/camera")
        assert load_service(path).mqtt


def test_a_person_is_in_the_zone_where_they_stand():
    zones = {
        "floor": ((0, 0.5), (1, 0.5), (1, 1), (0, 1)),
        "corner": ((0, 0), (1, 0), (1, 1), (0.8, 1), (0.8, 0.2), (0, 0.2)),
    }
    assert zones_at(zones, (40, 0, 20, 100), (100, 100)) == ("floor",)
    assert zones_at(zones, (80, 10, 20, 60), (100, 100)) == ("floor", "corner")
    assert zones_at(zones, (40, 0, 20, 40), (100, 100)) == ()
