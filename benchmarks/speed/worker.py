"""One person's frame, from message to decision; and its bytes on the wire.

Both workers get the same messages, cut from the webcam clip; plain_worker.py says what the peer
does. The JPEG is the whole picture, as imagezmq sends it, at quality 85; its examples use 95.
"""

import cv2
import numpy as np
from inputs import Inputs
from plain_worker import PlainWorker
from report import figure
from steps import SIZE, Stopwatch, message, silhouette_frames

from rtdetect.capture.decoding import open_file
from rtdetect.events import Event, EventMaker
from rtdetect.features.descriptor import Describer
from rtdetect.recognition.emissions import new_emission
from rtdetect.recognition.model_file import ModelSet, load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.stream.packing import unpack
from rtdetect.stream.protocol import unpack_request

OWN_ROUNDS = 20
JPEG_QUALITY = 85


def serve(models: ModelSet, messages: list[list[bytes]]) -> list[Event]:
    recogniser, maker = Recogniser(models), EventMaker("webcam", live=True)
    events = []
    for parts in messages:
        events += maker.make(recogniser.update(unpack(unpack_request(parts))), SIZE)
    return events


def measure(inputs: Inputs) -> None:
    models, timed = load_models(), Stopwatch()
    frames = [each for each in silhouette_frames(inputs.webcam(40).path) if len(each.people) == 1]
    messages = [message(seq, frame) for seq, frame in enumerate(frames, 1)]
    found = {event.activity for event in serve(models, messages)}
    assert found, "the worker found no event"
    for _ in range(OWN_ROUNDS):
        timed("own", serve, models, messages)

    describer, emission = Describer(models.features), new_emission(models)
    given = [emission(describer.update(frame.people[0])).copy() for frame in frames]
    peer, chosen = PlainWorker(models), set()
    for parts, probabilities in zip(messages, given, strict=True):
        assert np.square(timed("lbp", peer.describe, parts[1])).sum() > 0.49, "an empty histogram"
        chosen.add(timed("hmms", peer.decide, probabilities))
    assert found <= chosen, f"the peer chose {chosen}, and rtdetect {found}"

    own_us, lbp_us, hmms_us = (1e6 * each / len(frames) for each in timed.spent_s.values())
    own_us /= OWN_ROUNDS
    figure("rtdetect", own_us, "us", at_most=100)
    figure("templates and LBP with scikit-image", lbp_us, "us")
    figure("scoring with hmmlearn", hmms_us, "us")
    figure("faster than those two", (lbp_us + hmms_us) / own_us, "times", at_least=50)

    quality = [cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY]
    pictures = (frame.colour(SIZE) for frame in open_file(str(inputs.webcam().path)).frames)
    jpeg_bytes = np.mean([cv2.imencode(".jpg", each, quality)[1].size for each in pictures])
    own_bytes = np.mean([sum(map(len, parts)) for parts in messages])
    figure("a message with one person", own_bytes, "bytes")
    figure("a JPEG", jpeg_bytes, "bytes")
    figure("fewer bytes", jpeg_bytes / own_bytes, "times", at_least=40)
