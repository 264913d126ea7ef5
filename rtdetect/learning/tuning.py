"""Trains a network further on users' examples, so that a few are enough."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from rtdetect.learning.alignment import Movement, learn, movements_by_activity
from rtdetect.learning.examples import Example, View
from rtdetect.learning.ranking import align, by_hmm, state_probabilities
from rtdetect.recognition.model_file import Hmm, ModelSet, output_of
from rtdetect.training.dataset import Dataset, episode, quantised
from rtdetect.training.network import Schedule, fit_network
from rtdetect.training.targets import IGNORED, NO_ACTIVITY, Targets

EDGE_FRAMES = 2  # on each side of a movement, which teach nothing
NEW_OUTPUT_BIAS = -3.0
EXAMPLE_SHARE = 0.45  # of the frames, when rendered ones are mixed in


def _blank(example: Example) -> np.ndarray:
    outputs = np.full(len(example.plain.times_s), NO_ACTIVITY, np.int16)
    for label in example.labels:
        frames = example.frames(label)
        outputs[max(0, frames.start - EDGE_FRAMES) : frames.stop + EDGE_FRAMES] = IGNORED
    return outputs


def _known_path(models: ModelSet, movement: Movement) -> tuple[slice, np.ndarray]:
    """Find an activity that the network knows within an example of it: its frames and outputs."""
    label, example, frames = movement.label, movement.example, movement.frames
    judged = by_hmm(models, state_probabilities(models, example.plain.descriptors))
    twins = [i for i, hmm in enumerate(models.hmms) if hmm.activity == label.activity]
    own = judged[frames, twins].sum(axis=(1, 2))
    if example.clip.activity and own.max() > 0.5:  # a clip of waving also holds a raise and a lower
        likely = np.flatnonzero(own > 0.3) + frames.start
        frames = slice(likely[0], likely[-1] + 1)
    twins = [i for i in twins if models.hmms[i].side == label.side] or twins
    best = max(twins, key=lambda twin: judged[frames, twin].sum())
    hmm = models.hmms[best]
    return frames, output_of(best, align(hmm, judged[frames, best])[1], hmm.states)


def _episodes(example: Example, outputs: np.ndarray) -> Iterator[Dataset]:
    plain = replace(
        example.plain, descriptors=quantised(example.plain.descriptors.astype(np.float32))
    )
    for view in (plain, *example.variants):
        nearest = np.searchsorted(plain.times_s, view.times_s).clip(max=len(outputs) - 1)
        wanted = Targets(
            np.repeat(outputs[nearest, None], 2, axis=1), np.zeros(len(nearest), np.float32)
        )
        yield episode(view.descriptors.astype(np.int8, copy=False), wanted)


def _stall(view: View) -> Dataset:
    outputs = np.where(view.times_s[:, None] > 0, [NO_ACTIVITY] * 2, IGNORED).astype(np.int16)
    wanted = Targets(outputs, np.zeros(len(outputs), np.float32))
    return episode(view.descriptors.astype(np.int8, copy=False), wanted)


def _widened(base: ModelSet, hmms: tuple[Hmm, ...], kept: int) -> ModelSet:
    """`base`'s network, with the outputs of its first `kept` HMMs and fresh ones for the rest."""
    old, states = base.weights["output"], hmms[0].states
    output = np.zeros((len(old), 1 + len(hmms) * states), np.float32)
    output[-1] = NEW_OUTPUT_BIAS
    if kept:
        output[:, : 1 + kept * states] = old
    return replace(base, hmms=hmms, weights=base.weights | {"output": output})


def tune(
    examples: list[Example],
    base: ModelSet,
    *,
    keep: bool,
    mirror: frozenset[str],
    rehearsal: list[Dataset],
    schedule: Schedule,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> ModelSet:
    """Rendered `rehearsal` keeps what the network knows, and shows what the examples are not."""
    hmms, states = list(base.hmms if keep else ()), base.hmms[0].states
    known, kept = {hmm.activity for hmm in hmms}, len(hmms)
    outputs = {example: _blank(example) for example in examples}
    for activity, movements in movements_by_activity(examples).items():
        if activity in known:
            for movement in movements:
                frames, path = _known_path(base, movement)
                outputs[movement.example][frames] = path
            continue
        taught = learn(activity, movements, base.features, states=states, twins=activity in mirror)
        for movement, twin, path in taught.paths:
            outputs[movement.example][movement.frames] = output_of(len(hmms) + twin, path, states)
        hmms += taught.hmms

    parts = [part for example in examples for part in _episodes(example, outputs[example])]
    if rehearsal:
        # Rendered bodies alone would let the network take anything filmed in this room for new.
        single = {hmm.activity for hmm in hmms[kept:] if not hmm.cyclic}
        parts += [
            _stall(view) for e in examples for label, view in e.stalls if label.activity in single
        ]
        wanted_frames = (
            sum(len(part.age) for part in rehearsal) * EXAMPLE_SHARE / (1 - EXAMPLE_SHARE)
        )
        parts *= max(1, round(wanted_frames / sum(len(part.age) for part in parts)))
        parts += rehearsal
    return fit_network(parts, _widened(base, tuple(hmms), kept), schedule, rng, progress)
