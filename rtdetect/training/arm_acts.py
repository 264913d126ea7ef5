"""Scripted movements of the arms: the hand activities, and everyday ones that are none."""

from collections.abc import Callable

import numpy as np

from rtdetect.training.motion import UNSURE_ARMS, Span
from rtdetect.training.puppet import BOTH, Puppet

Limbs = tuple[int, ...]
Range = tuple[float, float]

# The ranges of (arm, arm_to, forearm, forearm_to), in degrees.
POSES: dict[str, tuple[Range, Range, Range, Range]] = {
    "hanging": ((2, 15), (-20, 40), (3, 25), (30, 110)),
    "pockets": ((10, 25), (-50, 0), (20, 40), (110, 160)),
    "on_hips": ((30, 50), (-35, 0), (35, 60), (150, 180)),
    "clasped": ((5, 20), (20, 80), (35, 70), (135, 170)),
    "crossed": ((15, 35), (40, 80), (85, 110), (165, 185)),
    "behind": ((12, 28), (-80, -30), (30, 60), (180, 210)),
    "on_lap": ((8, 30), (10, 90), (40, 80), (80, 130)),
    "on_desk": ((15, 45), (20, 85), (75, 100), (85, 150)),
    "at_chest": ((10, 45), (10, 80), (100, 135), (125, 165)),
    "at_face": ((15, 55), (55, 105), (150, 170), (150, 215)),
    "gesture": ((5, 30), (0, 80), (50, 105), (10, 130)),
    "half_out": ((22, 48), (-10, 80), (25, 58), (0, 90)),
    "forward": ((68, 112), (65, 100), (75, 120), (75, 115)),
    "on_bar": ((30, 70), (-20, 20), (150, 180), (-10, 30)),
    "behind_head": ((95, 135), (5, 60), (235, 270), (-10, 40)),
    "greeting": ((22, 100), (0, 70), (150, 188), (0, 100)),
    "overhead": ((120, 175), (0, 90), (0, 35), (-15, 15)),
    "level": ((82, 112), (0, 55), (0, 25), (-10, 20)),
}
STRAIGHT = ("overhead", "level")  # whose forearm ranges are relative to the upper arm
RESTS = ("hanging",) * 9 + ("pockets", "on_hips", "clasped", "behind")
SEATED_RESTS = ("on_lap", "on_lap", "on_desk", "on_desk", "hanging", "clasped")


def pick(puppet: Puppet, *options: str) -> str:
    return options[puppet.rng.integers(len(options))]


def pose(puppet: Puppet, name: str) -> dict[str, float]:
    arm, arm_to, forearm, forearm_to = (puppet.rng.uniform(*span) for span in POSES[name])
    if name in STRAIGHT:
        forearm, forearm_to = forearm + arm, forearm_to + arm_to
    return {"arm": arm, "arm_to": arm_to, "forearm": forearm, "forearm_to": forearm_to}


def reach(puppet: Puppet, target: dict[str, float], seconds: float, limbs: Limbs = BOTH) -> None:
    """Move the arms, a little out of step with each other, the forearm leading or trailing."""
    rng = puppet.rng
    rising = target["forearm"] > 100
    elbow_lag = rng.uniform(0, 0.4) * seconds * (rng.random() < 0.65)
    for limb in limbs:
        own = {name: value + rng.normal(0, 3) for name, value in target.items()}
        late_s = rng.uniform(0, 0.08) * seconds
        # Aim early on the way up and late on the way down, so that the arm sweeps in one plane.
        aim_s = seconds * rng.uniform(0.3, 0.9)
        aims = {name: own[name] for name in ("arm_to", "forearm_to")}
        puppet.move(aim_s, aims, (limb,), after_s=0 if rising else seconds - aim_s)
        for name, leads in (("forearm", rising), ("arm", not rising)):
            after_s = late_s + (0 if leads else elbow_lag)
            puppet.move(seconds - elbow_lag, {name: own[name]}, (limb,), after_s=after_s)


def _label(puppet: Puppet, verb: str, seconds: float, limbs: Limbs) -> None:
    if limbs == BOTH:
        puppet.label(f"{verb}_both_hands", seconds)
    else:
        puppet.label(f"{verb}_hand", seconds, limbs[0])


def raise_hands(puppet: Puppet, target: dict[str, float], seconds: float, limbs: Limbs) -> None:
    reach(puppet, target, seconds, limbs)
    _label(puppet, "raise", seconds, limbs)
    puppet.wait(seconds)


def lower_hands(puppet: Puppet, rest: dict[str, float], seconds: float, limbs: Limbs) -> None:
    reach(puppet, rest, seconds, limbs)
    _label(puppet, "lower", seconds, limbs)
    puppet.wait(seconds)


def wave(
    puppet: Puppet, limbs: Limbs, *, cycles: float, hertz: float, arm: float, forearm: float
) -> None:
    """Swing raised arms by `arm` and `forearm` degrees each way."""
    rng, seconds = puppet.rng, cycles / hertz
    first_phase = rng.integers(2) / 2
    unevenness = puppet.wander(3 / hertz) * 0.05
    phase = first_phase + (puppet.times_s - puppet.now_s) * hertz + unevenness
    size = puppet.window(seconds + 0.16, after_s=-0.08, fade_s=0.2 / hertz)
    size = size * (1 + 0.13 * puppet.wander(2.5 / hertz))
    in_parallel, whip = rng.random() < 0.2, rng.uniform(0, 0.1)
    for index, limb in enumerate(limbs):
        own = 2 * np.pi * (phase + index * (0.5 * in_parallel + rng.normal(0, 0.03)))
        puppet.add("arm_swing", arm * size * np.sin(own), (limb,))
        puppet.add("forearm_swing", forearm * size * np.sin(own - 2 * np.pi * whip), (limb,))
    puppet.add("lean", rng.uniform(0, 0.06) * arm * size * np.sin(2 * np.pi * phase))
    if cycles < 1.3 or (len(limbs) == 2 and cycles < 1.5):
        puppet.label(UNSURE_ARMS, seconds)
    else:
        _label(puppet, "wave", seconds, limbs)
        span = puppet.spans.pop()
        turns_s = np.linspace(span.start_s, span.end_s, round(2 * cycles) + 1)
        done = np.interp(turns_s, puppet.times_s, phase) + 0.25
        puppet.spans.append(
            Span(span.activity, span.start_s, span.end_s, span.limb, tuple(turns_s), tuple(done))
        )
    puppet.wait(seconds)


def _stroke_s(puppet: Puppet) -> float:
    return float(np.clip(puppet.rng.lognormal(np.log(0.75), 0.38), 0.35, 1.9))


def _pause_s(puppet: Puppet) -> float:
    u = puppet.rng.uniform
    return float(puppet.rng.choice([u(-0.05, 0.1), u(0.1, 0.8), u(0.8, 3)], p=[0.45, 0.4, 0.15]))


def _limbs(puppet: Puppet, both: float) -> Limbs:
    return BOTH if puppet.rng.random() < both else (int(puppet.rng.integers(2)),)


def raise_and_lower(puppet: Puppet, rest: dict[str, float]) -> None:
    limbs = _limbs(puppet, both=0.45)
    name = pick(
        puppet, "greeting", "greeting", "overhead", "overhead", "overhead", "level", "level"
    )
    target, seconds = pose(puppet, name), _stroke_s(puppet)
    for _ in range(puppet.rng.choice([1, 1, 1, 2, 3])):
        raise_hands(puppet, target, seconds, limbs)
        hold_s = _pause_s(puppet)
        puppet.add("forearm_swing", 3 * puppet.wander(2) * puppet.window(hold_s, fade_s=0.4), limbs)
        puppet.wait(hold_s)
        lower_hands(puppet, rest, seconds * puppet.rng.uniform(0.75, 1.25), limbs)
        puppet.wait(puppet.rng.uniform(0, 0.4))


def greet(puppet: Puppet, rest: dict[str, float]) -> None:
    rng, u = puppet.rng, puppet.rng.uniform
    limbs = _limbs(puppet, both=0.33)
    style = pick(puppet, "greeting", "greeting", "greeting", "overhead", "overhead", "wide")
    target = pose(puppet, "greeting" if style == "greeting" else "overhead")
    cycles = rng.choice([1, 1.5, 1.5, 2, 2, 2, 2, 2.5, 2.5, 3, 3, 3.5, 4, 5, 7])
    inwards = 0.0
    if style == "greeting":
        hertz, arm, forearm = u(1.2, 3.3), u(-4, 10), u(10, 45)
    elif style == "overhead":
        hertz, arm = u(1, 3.2), u(2, 24)
        forearm = arm + u(5, 30)
        inwards = u(0, 25)
    else:
        lowest, highest = u(66, 105), u(145, 178)
        hertz, arm, fold = u(0.65, 1.35), (highest - lowest) / 2, u(0, 35)
        forearm = arm + fold
        target = {"arm": lowest + arm, "forearm": lowest + forearm + u(-5, 15)}
        target |= {"arm_to": u(0, 25), "forearm_to": u(0, 25)}
    seconds = _stroke_s(puppet) * 0.85
    puppet.move(seconds, {"forearm_swing": inwards}, limbs)
    raise_hands(puppet, target, seconds, limbs)
    puppet.wait(_pause_s(puppet) if rng.random() < 0.25 else -0.04)
    wave(puppet, limbs, cycles=float(cycles), hertz=hertz, arm=arm, forearm=forearm)
    puppet.wait(_pause_s(puppet) if rng.random() < 0.25 else -0.04)
    puppet.move(0.4, {"forearm_swing": 0}, limbs)
    lower_hands(puppet, rest, _stroke_s(puppet) * 0.85, limbs)


def _busy(puppet: Puppet, name: str, limbs: Limbs, rest: dict[str, float], degrees: float) -> None:
    """Take up a pose that is no activity, fiddle there, and go back."""
    u = puppet.rng.uniform
    seconds, hold_s = u(0.4, 1.1), u(0, 2.5)
    reach(puppet, pose(puppet, name), seconds, limbs)
    puppet.wait(seconds)
    for limb in limbs:
        for channel, share in (("forearm", 1), ("forearm_to", 1.5), ("arm", 0.3)):
            fiddle = (
                degrees * share * puppet.wander(u(0.5, 1.6)) * puppet.window(hold_s, fade_s=0.3)
            )
            puppet.add(channel, fiddle, (limb,))
    puppet.wait(hold_s)
    reach(puppet, rest, seconds, limbs)
    puppet.wait(seconds)


def fidget(puppet: Puppet, rest: dict[str, float]) -> None:
    name = pick(
        puppet, "on_hips", "crossed", "clasped", "behind", "pockets", "at_chest", "half_out"
    )
    _busy(puppet, name, _limbs(puppet, both=0.6), rest, degrees=puppet.rng.uniform(0, 5))


def talk(puppet: Puppet, rest: dict[str, float]) -> None:
    _busy(puppet, "gesture", _limbs(puppet, both=0.5), rest, degrees=puppet.rng.uniform(5, 16))


def drink(puppet: Puppet, rest: dict[str, float]) -> None:
    _busy(puppet, "at_face", _limbs(puppet, both=0.1), rest, degrees=puppet.rng.uniform(0, 4))


def clap(puppet: Puppet, rest: dict[str, float]) -> None:
    u = puppet.rng.uniform
    seconds, bout_s, spread = u(0.35, 0.8), u(0.4, 3), u(10, 58)
    target = {
        "arm": u(10, 55),
        "arm_to": u(20, 80),
        "forearm": u(90, 155),
        "forearm_to": u(120, 160),
    }
    if spread > 45:  # with long arms, from wide apart
        target |= {"arm": u(35, 65), "arm_to": 85, "forearm": u(70, 100), "forearm_to": 115}
    reach(puppet, target, seconds)
    for after_s in (0, seconds + bout_s):  # the hands swing out on their way
        puppet.add(
            "forearm_to", -u(0, 70) * puppet.window(seconds, after_s=after_s, fade_s=seconds / 2)
        )
    puppet.wait(seconds)
    beat = 2 * np.pi * u(0.8, 1.3) * 70 / (spread + 10) * (puppet.times_s - puppet.now_s)
    apart = spread * (1 - np.cos(beat)) * puppet.window(bout_s)
    puppet.add("forearm_to", -apart)
    puppet.add("arm_to", -apart * (0.7 if spread > 45 else 0.3))
    puppet.wait(bout_s)
    reach(puppet, rest, seconds)
    puppet.wait(seconds)


def swing_and_clap(puppet: Puppet, rest: dict[str, float]) -> None:
    """Slow claps before the chest or the chin, with the arms falling back between them."""
    u = puppet.rng.uniform
    together = {"arm": u(15, 55), "arm_to": u(50, 90), "forearm": u(110, 155), "forearm_to": 135}
    apart = pose(puppet, pick(puppet, "hanging", "hanging", "half_out"))
    up_s, down_s, wide = u(0.3, 0.7), u(0.3, 0.7), u(0.3, 1)
    for _ in range(puppet.rng.integers(1, 5)):
        for target, seconds, width in ((together, up_s, wide), (apart, down_s, wide * u())):
            outwards = width * puppet.window(seconds, fade_s=seconds / 2)
            puppet.move(seconds, target)
            puppet.add("forearm_to", -95 * outwards)
            puppet.add("arm_to", -45 * outwards)
            puppet.add("arm", 18 * outwards)
            puppet.wait(seconds + u(0, 0.15))
    reach(puppet, rest, 0.5)
    puppet.wait(0.5)


ArmAct = Callable[[Puppet, dict[str, float]], None]
HAND_ACTIVITIES: tuple[ArmAct, ...] = (raise_and_lower, raise_and_lower, greet, greet, greet)
EVERYDAY_ARMS: tuple[ArmAct, ...] = (fidget, fidget, talk, drink, clap, clap, swing_and_clap)
