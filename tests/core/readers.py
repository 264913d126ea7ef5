"""Good messages and model files to damage, and what must hold whatever the readers are given."""

import io
import json
import math
import zipfile
from dataclasses import asdict

import numpy as np

from rtdetect.features.descriptor import lbp_for, mirror_order
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.emissions import new_emission
from rtdetect.recognition.model_file import Hmm, load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.recognition.time_delay import DILATIONS, TAPS
from rtdetect.silhouette import Silhouette, SilhouetteFrame
from rtdetect.stream import protocol
from rtdetect.stream.jobs import WorkerJob
from rtdetect.stream.protocol import Status
from rtdetect.stream.sessions import Sessions

PERSON = {
    "track": 1,
    "shape": [8, 8],
    "bits": b"\x3c" * 8,
    "origin": [0, 0],
    "scale": 1.0,
    "box": [0, 0, 16, 60],
    "cut": [False] * 4,
}
STATUS = {"source": "door", "state": "online", "live": False, "sensitivity": 0.5, "dropped": 0}
ZONES = {"mat": [[0.0, 0.0], [1.0, 0.0], [0.5, 1.0]]}
REPORT = {"type": "report", "session": "s", "status": STATUS, "activities": None, "zones": ZONES}
FLUSH = {"type": "flush", "session": "s"}
TUNE = {"type": "tune", "source": None, "sensitivity": 1.0}


def tick(seq, **changes):
    names = {"type": "tick", "session": "s", "source": "door", "seq": seq}
    frame = {"time": seq / 15, "known": seq / 15, "size": [64, 64]}
    return names | frame | {"sent": 1000.0 + seq, "age": 0.0, "people": [PERSON]} | changes


class Worker:
    """The worker's logic without its sockets. It keeps what a subscriber would receive."""

    def __init__(self, models=None):
        self.events, self.statuses = [], []
        self.sessions = Sessions(WorkerJob("", models=models), self)

    def publish(self, events):
        self.events += events

    def publish_status(self, status):
        self.statuses.append(protocol.decode(protocol.encode(status), Status))

    def send(self, *messages):
        for message in messages:
            body = message if isinstance(message, bytes) else protocol.encode(message)
            self.sessions.serve([protocol.VERSION, body])

    def finish(self):
        """End all sessions, and check that each event was whole and made sense."""
        self.sessions.close()
        phases = {}
        for event in self.events:
            phases.setdefault(event.id, []).append(event.phase)
            assert 0 <= event.start <= event.end <= event.time < math.inf and 0 <= event.score <= 1
        for seen in phases.values():
            assert seen == ["start", *["update"] * (len(seen) - 2), "end"]


def tiny_model(emission):
    """A header and arrays. As a network, it sees a kick in anyone who is in view."""
    features = FeatureSettings(points=2)
    kick = Hmm("kick", None, False, [1.0, 0.0], [[0.5, 0.5], [0.0, 1.0]], [0.0, 1.0])
    header = {"version": 1, "features": asdict(features), "hmms": [asdict(kick)]}
    if emission == "intersection":
        histograms = np.full((lbp_for(features).size, 3), 0.03)
        arrays = {"histograms": histograms, "firsts": [0, 1, 2], "prior": [1, 9, 9], "power": [9]}
    else:
        arrays = {
            "input": np.full((len(mirror_order(features)[0]) + 1, 1), 0.01),
            "layers": np.full((len(DILATIONS), TAPS + 1, 1), 0.1),
            "output": [[0, 0, 0], [0, 5, 5]],
        }
    if emission == "extended":
        arrays |= {f"original_{name}": values for name, values in arrays.items()}
        arrays |= {"output": [[0] * 5, [0, 5, 5, 0, 0]], "allowed": np.ones((2, 3))}
        header["hmms"].append(asdict(kick) | {"activity": "added"})
    arrays = {name: np.array(values, np.float32) for name, values in arrays.items()}
    return header | {"emission": emission, "lookahead": 1}, arrays


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def write_model(path, header, arrays, compression=zipfile.ZIP_DEFLATED):
    """The header may be text already, and an array the bytes of its file."""
    text = header if isinstance(header, str) else json.dumps(header)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, array in ({"header": np.array(text)} | arrays).items():
            archive.writestr(f"{name}.npy", array if isinstance(array, bytes) else npy(array))
    return path


def use_model(path):
    """Raises InputError, or else the file must work."""
    models = load_models(path)
    descriptor = np.ones(len(mirror_order(models.features)[0]), np.float32)
    assert np.isfinite(new_emission(models)(descriptor)).all()
    recogniser, found = Recogniser(models), []
    for step in range(6):
        mask = np.ones((60, 10 + step), np.uint8)
        person = Silhouette(1, mask, (0, 0), 1.0, (0, 0, 15, 60), (False,) * 4)
        found += recogniser.update(SilhouetteFrame(step / 15, step / 15, (person,)))
    found += recogniser.flush()
    assert all(0 <= each.score <= 1 for each in found)
    return found
