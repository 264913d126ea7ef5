"""Clean rendered masks of scripted movements."""

import numpy as np

from rtdetect.capture.cutter import Cutter
from rtdetect.clip import Clip
from rtdetect.recognition.model_file import load_models
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.training.body import Build, flesh, retarget
from rtdetect.training.camera import Camera
from rtdetect.training.demo import REST
from rtdetect.training.puppet import Puppet
from rtdetect.training.raster import distances

ROOM = Camera(4.0, 1.2, 1.0, pixels_per_m=70, size=(240, 200), centre=(120, 115))
LAPTOP = Camera(0.9, 1.4, 1.45, pixels_per_m=150, size=(240, 150), centre=(120, 100))
GREETING = {"arm": 80, "arm_to": 15, "forearm": 165, "forearm_to": 20}
FORWARD = {"arm": 80, "arm_to": 85, "forearm": 85, "forearm_to": 90}
SQUAT = {"drop": 0.5, "back": 0.2, "pitch": 35}


def standing(seed=0, turn=0, seconds=40):
    puppet = Puppet(np.random.default_rng(seed), seconds)
    puppet.move(0, REST | {"stance": 0.12, "knees_out": 10, "turn": turn})
    puppet.wait(0.7)
    return puppet


def masks_of(motion, camera=ROOM, fps=25, build=None):
    build, times_s = build or Build(), np.arange(0, motion.seconds, 1 / fps)
    solids = camera.project_solids(flesh(retarget(motion.at(times_s), build), build).stacked())
    for frame, time_s in zip(solids, times_s, strict=True):
        field, left, top = distances(frame, *camera.size)
        mask = np.zeros(camera.size[::-1], np.uint8)
        mask[top : top + field.shape[0], left : left + field.shape[1]] = field < 0
        yield mask, float(time_s)


def cut(masks):
    masks = list(masks)
    cutter = Cutter(masks[0][0].shape[::-1])
    return [frame for mask, time_s in masks for frame in cutter.update(mask, time_s)]


def detections(frames, models=None, **options):
    recogniser = Recogniser(models or load_models(), **options)
    return [found for frame in frames for found in recogniser.update(frame)] + recogniser.flush()


def events(masks, models=None, **options):
    return [found for found in detections(cut(masks), models, **options) if found.phase == "end"]


def named(found):
    return [(event.activity, event.side) for event in found]


def mirrored(masks):
    return [(mask[:, ::-1].copy(), time_s) for mask, time_s in masks]


def clip_of(masks, activity=None, person="p", labels=()):
    return Clip.from_masks(f"{person} {activity}", person, masks, activity=activity, labels=labels)
