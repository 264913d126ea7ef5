"""Event-level scores: what the detector reports in a long video, against its labels."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from rtdetect.capture.cutter import Cutter
from rtdetect.clip import Clip, Label
from rtdetect.detection import Detection
from rtdetect.recognition.model_file import ModelSet
from rtdetect.recognition.recogniser import Recogniser
from rtdetect.sources import DEFAULT_SENSITIVITY
from rtdetect.teaching.confusion import Confusion

SLACK_S = 0.3  # labels are no more exact than this
# An event may last this many times its label, plus this much. One that spans all would hit all.
LONGEST_RATIO, LONGEST_EXTRA_S = 2.0, 2.0
BOUT_EVIDENT_S = 1.0  # a bout's delay counts from this far into it, not from its end


@dataclass(frozen=True)
class Found:
    event: Detection  # as it ended
    announced_s: float
    is_bout: bool


def detect(models: ModelSet, clip: Clip, sensitivity: float = DEFAULT_SENSITIVITY) -> list[Found]:
    cutter, recogniser = Cutter(clip.size), Recogniser(models, sensitivity=sensitivity)
    detections = [
        detection
        for mask, time_s in clip.masks()
        for frame in cutter.update(mask, time_s)
        for detection in recogniser.update(frame)
    ] + recogniser.flush()
    announced_s = {d.number: d.time for d in detections if d.phase == "start"}
    bouts = {hmm.activity for hmm in models.hmms if hmm.cyclic}
    return [
        Found(d, announced_s[d.number], d.activity in bouts) for d in detections if d.phase == "end"
    ]


@dataclass
class Tally:
    seconds: float = 0.0
    hits: list[tuple[Label, Found]] = field(default_factory=list)
    missed: list[Label] = field(default_factory=list)
    false: list[Found] = field(default_factory=list)
    pairs: list[tuple[str | None, str | None]] = field(default_factory=list)  # truth, answer
    mistakes: list[str] = field(default_factory=list)

    def add(self, clip: Clip, found: Sequence[Found], only: Collection[str] = ()) -> None:
        """Score one video, on `only` these activities if any are given."""
        labels = [label for label in clip.labels if not only or label.activity in only]
        events = [one for one in found if not only or one.event.activity in only]
        hits = [pair for pair in _pair_off(labels, events, _fits) if pair[0].required]
        labels = [label for label in labels if label.required]
        self.seconds += clip.seconds
        self.hits += hits
        self.missed += labels
        self.false += events
        for label in labels:
            self.mistakes.append(f"{clip.name}: missed {label.activity} at {label.start_s:.1f} s")
        for event in (one.event for one in events):
            self.mistakes.append(f"{clip.name}: false {event.activity} at {event.start:.1f} s")
        swaps = _pair_off(labels, events, lambda label, event: label.activity != event.activity)
        self.pairs += [(label.activity, one.event.activity) for label, one in hits + swaps]
        self.pairs += [(label.activity, None) for label in labels]
        self.pairs += [(None, one.event.activity) for one in events]

    @property
    def confusion(self) -> Confusion:
        return Confusion(self.pairs)

    @property
    def activities(self) -> list[str]:
        return sorted({name for pair in self.pairs for name in pair if name})

    def scores(self, activity: str | None = None) -> dict[str, float | None]:
        """Of one activity, or of all. A figure with nothing to rest on is None."""
        hits = [pair for pair in self.hits if activity in (None, pair[0].activity)]
        missed = sum(activity in (None, label.activity) for label in self.missed)
        false = sum(activity in (None, one.event.activity) for one in self.false)
        delays_s = [_delay_s(*pair) for pair in hits]
        sides = [label.side == one.event.side for label, one in hits if label.side]
        return {
            "labels": len(hits) + missed,
            "found": len(hits),
            "false_alarms": false,
            "recall": _ratio(len(hits), len(hits) + missed),
            "precision": _ratio(len(hits), len(hits) + false),
            "f1": _ratio(2 * len(hits), 2 * len(hits) + missed + false),
            "side_right": _ratio(sum(sides), len(sides)),
            "median_delay_s": round(float(np.median(delays_s)), 2) if hits else None,
            "p90_delay_s": round(float(np.quantile(delays_s, 0.9)), 2) if hits else None,
            "false_alarms_per_hour": _ratio(3600 * false, self.seconds),
        }


def _pair_off(
    labels: list[Label], events: list[Found], allowed: Callable[[Label, Detection], bool]
) -> list[tuple[Label, Found]]:
    """Take overlapping pairs out of both lists: required labels first, then by overlap."""
    candidates = [
        (label, one)
        for label in labels
        for one in events
        if _overlap_s(label, one.event) >= 0 and allowed(label, one.event)
    ]
    candidates.sort(key=lambda pair: (not pair[0].required, -_overlap_s(pair[0], pair[1].event)))
    pairs = []
    for label, one in candidates:
        if label in labels and one in events:
            labels.remove(label)
            events.remove(one)
            pairs.append((label, one))
    return pairs


def _overlap_s(label: Label, event: Detection) -> float:
    return min(label.end_s + SLACK_S, event.end) - max(label.start_s - SLACK_S, event.start)


def _fits(label: Label, event: Detection) -> bool:
    longest_s = LONGEST_RATIO * (label.end_s - label.start_s) + LONGEST_EXTRA_S
    return label.activity == event.activity and event.end - event.start <= longest_s


def _delay_s(label: Label, found: Found) -> float:
    return found.announced_s - (label.start_s + BOUT_EVIDENT_S if found.is_bout else label.end_s)


def _ratio(part: float, whole: float) -> float | None:
    return round(part / whole, 3) if whole else None
