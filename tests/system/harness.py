"""Real processes, servers and files for the system tests."""

import base64
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import av
import psutil
import pytest

ROOT = Path(__file__).parents[2]
PATIENCE_S = 240  # only a failure waits this long
FPS = 30
GREETING = ["raise_hand", "wave_hand", "lower_hand"]  # what the `greeting` clip shows
COMMAND = [sys.executable, "-m", "rtdetect"]


def wait_for(condition, what=lambda: ""):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting: {what()}"
        time.sleep(0.02)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def free_address():
    return f"tcp://127.0.0.1:{free_port()}"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def program(*names):
    """Find a program. Without it a test is skipped on a user's machine, and fails in CI."""
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin", "/usr/local/sbin"])
    found = [place for name in names if (place := shutil.which(name, path=path))]
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found[0]


def environment(**more):
    """Unless told otherwise, publish where nobody else's subscriber listens."""
    return os.environ | {"RTDETECT_ADDRESS": "tcp://127.0.0.1:*"} | more


def run(*arguments, status=0, **env):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=environment(**env)
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def refusal(*arguments, **env):
    """Return the one message with which bad input is refused."""
    done = run(*arguments, status=2, **env)
    (message,) = [line for line in done.stderr.splitlines() if "Compiling kernels" not in line]
    assert not done.stdout
    return message


def parse(lines):
    return [json.loads(line) for line in lines.splitlines()]


def ended(messages):
    return [message["activity"] for message in messages if message["phase"] == "end"]


def essence(messages, *also_without):
    """What must not depend on the path that frames took."""
    left_out = {"id", "wall_time", *also_without}
    plain = json.loads(json.dumps(messages))
    return [{key: each[key] for key in each.keys() - left_out} for each in plain]


def assert_whole(messages):
    """Each event starts first and ends last, and `seq` has no gap."""
    first = messages[0]["seq"]
    assert [message["seq"] for message in messages] == list(range(first, first + len(messages)))
    phases = {}
    for message in messages:
        phases.setdefault(message["id"], []).append(message["phase"])
    for seen in phases.values():
        assert seen == ["start", *["update"] * (len(seen) - 2), "end"]


class Process:
    """A command running in the background, with its output in files."""

    def __init__(self, command, stem, env, cwd=None):
        self._out, self._err = stem.with_suffix(".out"), stem.with_suffix(".err")
        with self._out.open("w") as out, self._err.open("w") as err:
            self.popen = psutil.Popen(
                list(map(str, command)), stdout=out, stderr=err, env=env, cwd=cwd
            )

    @property
    def output(self):
        return self._out.read_text().rpartition("\n")[0]

    @property
    def errors(self):
        return self._err.read_text()

    @property
    def messages(self):
        return parse(self.output)

    def wait_for(self, condition):
        def met():
            over = self.popen.poll() is not None
            result = condition()
            assert result or not over, f"it ended early: {self.errors}"
            return result

        return wait_for(met, lambda: self.output + self.errors)

    def said(self, text):
        self.wait_for(lambda: text in self.errors)

    def reported(self, **fields):
        def matching():
            return [each for each in self.messages if fields.items() <= each.items()]

        return self.wait_for(matching)[0]

    def stop(self, number=signal.SIGINT):
        self.popen.send_signal(number)
        return self.finish()

    def finish(self):
        status = self.popen.wait(PATIENCE_S)
        assert "Traceback" not in self.errors, self.errors
        return status

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            for each in [*self.popen.children(recursive=True), self.popen]:
                each.kill()
        self.popen.wait()


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def write_video(path, pictures, *, codec="libx264", pixels="yuv420p", rotation=0, options=None):
    with av.open(f"file:{path}", "w") as container:
        quick = {"preset": "veryfast"} if codec == "libx264" else {}
        stream = container.add_stream(codec, FPS, options=options or quick)
        stream.cctx.height, stream.cctx.width = pictures[0].shape[:2]
        stream.cctx.pix_fmt = pixels
        if rotation:
            stream.set_display_rotation(rotation)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        container.mux(stream.encode(None))
    return path


class NetworkCamera:
    """An MJPEG camera on loopback that plays its pictures in a loop, and can be unplugged."""

    def __init__(self, jpegs, login=None):
        self.jpegs = jpegs
        self.plugged_in = True
        camera = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                wanted = login and f"Basic {base64.b64encode(login.encode()).decode()}"
                if self.headers["Authorization"] != wanted:
                    self.send_response(401)
                    self.send_header("WWW-Authenticate", 'Basic realm="camera"')
                    self.send_header("Content-Length", "0")
                    self.end_headers()
                    return
                self.send_response(200 if camera.plugged_in else 503)
                self.send_header("Content-Type", "multipart/x-mixed-replace; boundary=frame")
                self.end_headers()
                with suppress(ConnectionError):
                    camera._play(self.wfile)

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}/video"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def _play(self, out):
        began_s, sent = time.monotonic(), 0
        while self.plugged_in:
            jpegs = self.jpegs
            jpeg = jpegs[sent % len(jpegs)]
            head = f"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: {len(jpeg)}\r\n\r\n"
            out.write(head.encode() + jpeg + b"\r\n")
            sent += 1
            time.sleep(max(0, began_s + sent / FPS - time.monotonic()))

    def close(self):
        self.plugged_in = False
        self._server.shutdown()
        self._server.server_close()
