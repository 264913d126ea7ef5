"""Where the CPU time goes, for one person on the webcam clip.

The steps are called one by one in this process, flat out, with a real socket between the two sides.
Scoring and spotting are what the recogniser takes beyond its descriptor and its emissions.
"""

import zmq
from inputs import Inputs, Video
from report import heading
from steps import Stopwatch, message, silhouette_frames

from rtdetect.features.descriptor import Describer
from rtdetect.recognition.emissions import new_emission
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.stream.packing import unpack
from rtdetect.stream.protocol import unpack_request
from rtdetect.stream.sockets import ANY_LOOPBACK_PORT, bind, connect, open_socket

DESCRIBING, EMITTING, SPOTTING = "templates and LBP", "emissions", "forward scoring and spotting"


def time_stages(video: Video) -> tuple[dict[str, float], int]:
    """Return each stage's CPU seconds, and the number of frames that were analysed."""
    timed, models = Stopwatch(), load_models()
    with open_socket(zmq.ROUTER, rcvhwm=0) as inbox, open_socket(zmq.DEALER) as uplink:
        connect(uplink, bind(inbox, ANY_LOOPBACK_PORT))
        sent = 0
        for sent, frame in enumerate(silhouette_frames(video.path, timed), 1):
            timed(
                "pack and send", uplink.send_multipart, timed("pack and send", message, sent, frame)
            )
        frames = [
            timed("unpack", lambda: unpack(unpack_request(inbox.recv_multipart()[1:])))
            for _ in range(sent)
        ]
    describer, emission = Describer(models.features), new_emission(models)
    for frame in frames:
        for person in frame.people[:1]:
            timed(EMITTING, emission, timed(DESCRIBING, describer.update, person))
    recogniser = Recogniser(models)
    found = [each for frame in frames for each in timed(SPOTTING, recogniser.update, frame)]
    assert found, "the stages found no event"
    timed.spent_s[SPOTTING] -= timed.spent_s[DESCRIBING] + timed.spent_s[EMITTING]
    return timed.spent_s, sent


def measure(inputs: Inputs) -> None:
    time_stages(inputs.webcam())  # loads the kernels
    video = inputs.webcam(120)
    spent_s, analysed = time_stages(video)
    total_s = sum(spent_s.values())
    heading(f"  {'':30}{'us a frame':>12}{'us an analysed frame':>22}{'share':>8}")
    for name, each_s in [*spent_s.items(), ("in all", total_s)]:
        cells = f"{each_s / video.frames * 1e6:12.0f}{each_s / analysed * 1e6:22.0f}"
        heading(f"  {name:30}{cells}{each_s / total_s:8.0%}")
