"""Real full and read-only file systems, mounted where only the command under test sees them."""

import json
import os
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from faults import child, serving
from harness import COMMAND, GREETING, ROOT, ended, free_address, program, run
from test_delivery import publishing, receive, wave

import rtdetect
from rtdetect.events import Event
from rtdetect.stream.jobs import JournalSettings
from rtdetect.stream.journal import Journal


def after_mounting(script, *words):
    """Return a command that runs rtdetect after the script, to which the words are $1 and so on."""
    unshare = [program("unshare"), "--map-root-user", "--mount"]
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("mount namespaces are not allowed")
    script += f'; shift {len(words)}; exec "$@"'
    return [*unshare, "sh", "-ec", script, "sh", *words, *COMMAND]


def fill(path):
    with suppress(OSError), path.open("wb", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def test_a_full_disk_is_reported_while_detection_goes_on(start, config, clip, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    command = after_mounting('mount -t tmpfs -o size=2m none "$1"; exec >/dev/full', disk)
    text = f"journal.path = '{disk}/journal'\ncameras.door = {{source='{clip}', loop=true}}"
    with serving(start, config, text, command=command) as (service, witness):
        witness.sees("door")
        filler = Path(f"/proc/{service.popen.pid}/root{disk}/filler")
        fill(filler)
        service.said("database or disk is full")
        service.said("Cannot print events (No space left on device)")
        witness.next(Event, "door", lambda event: event.phase == "start")
        latecomer = start("subscribe", witness.address, "--json", "--since=0")
        latecomer.reported(seq=len(witness.events()))

        filler.unlink()
        service.said("The journal is being written again")
        saved = len(witness.events())
        child(service, "worker").kill()
        service.said("Restarting")
        successor = start("subscribe", witness.address, "--json", "--since=0")
        successor.reported(seq=saved)
        assert successor.messages[:saved] == json.loads(json.dumps(witness.events()[:saved]))
        assert service.stop() == 0


def bulky(number, phase="end"):
    return wave(f"{number}{'x' * 5000}", phase=phase)


def set_room(journal, pages):
    journal._db.execute(f"PRAGMA max_page_count = {pages}")  # never below the present size


def test_a_disk_that_stays_full_costs_the_oldest_messages(tmp_path, monkeypatch):
    monkeypatch.setattr("rtdetect.stream.journal.MAX_UNSAVED_MESSAGES", 4)
    with closing(Journal(JournalSettings(tmp_path / "journal"))) as journal:
        journal.append([bulky(0, "start")])
        set_room(journal, 1)
        journal.append([bulky(1, "start"), bulky(0), bulky(1)])
        journal.append([bulky(n, phase) for n in range(2, 6) for phase in ("start", "end")])
        assert [event.seq for event in journal.after(0, 99)] == [1, 9, 10, 11, 12]
        set_room(journal, 9999)
    with closing(Journal(JournalSettings(tmp_path / "journal"))) as journal:
        assert [event.seq for event in journal.after(0, 99)] == [1, 9, 10, 11, 12]
        assert journal.end_unfinished() == []


def test_a_subscriber_follows_a_worker_that_reuses_unsaved_numbers(tmp_path, caplog):
    address, path = free_address(), tmp_path / "journal"
    with rtdetect.subscribe(address) as subscription:
        with publishing(address, path) as publisher:
            publisher.publish([wave()])
            set_room(publisher._journal, 1)
            publisher.publish([bulky(2), bulky(3)])
            assert receive(publisher, subscription, 3) == [1, 2, 3]
        with publishing(address, path) as publisher:
            publisher.publish([wave(4)])
            assert receive(publisher, subscription, 1) == [2]
    assert "could not save the messages after 1" in caplog.text


def test_a_read_only_install_and_home_folder_work(start, greeting, tmp_path):
    (home := tmp_path / "home").mkdir()
    (temporary := tmp_path / "tmp").mkdir()
    script = 'unset NUMBA_CACHE_DIR XDG_CACHE_HOME; mount -o bind,ro "$1" "$1"; '
    script += 'mount -o bind,ro "$2" "$2"; cd "$2"'
    command = after_mounting(script, ROOT, home)
    run("record", greeting, masks := tmp_path / "masks.mkv")  # they need fewer kernels compiled
    arguments = ("replay", "--fast", "--json", "--silhouettes", masks)
    replay = start(*arguments, command=command, HOME=str(home), TMPDIR=str(temporary))
    assert replay.finish() == 0, replay.errors
    assert ended(replay.messages) == GREETING
    (cache,) = temporary.glob("rtdetect-kernels-*")
    assert cache.stat().st_mode & 0o077 == 0 and any(cache.rglob("*.nbi"))
