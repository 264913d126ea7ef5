"""Scripted movements of the trunk and legs."""

from collections.abc import Callable

import numpy as np

from rtdetect.training.arm_acts import SEATED_RESTS, pick, pose, reach
from rtdetect.training.motion import UNSURE_ARMS, Span
from rtdetect.training.puppet import Puppet

Pose = dict[str, float]
RAISED = ("overhead", "level")
UPRIGHT: Pose = {"drop": 0.0, "back": 0.0, "pitch": 0.0, "curl": 0.0, "nod": 0.0, "lean": 0.0}


def change_posture(puppet: Puppet, activity: str, seconds: float, target: Pose) -> None:
    for name, value in target.items():
        early, late = puppet.rng.uniform(0, 0.12, 2) * seconds
        puppet.move(seconds - early - late, {name: value}, after_s=early)
    puppet.label(activity, seconds)
    puppet.wait(seconds)


def _hold_s(puppet: Puppet) -> float:
    u = puppet.rng.uniform
    return float(puppet.rng.choice([u(0, 0.1), u(0.1, 1), u(1, 4)], p=[0.45, 0.4, 0.15]))


def _shift_arms(puppet: Puppet, target: Pose, activity: str | None) -> None:
    seconds = puppet.rng.uniform(0.5, 0.9)
    reach(puppet, target, seconds)
    puppet.add(
        "arm_swing", puppet.rng.uniform(-15, 30) * puppet.window(seconds, fade_s=seconds / 2)
    )
    if activity:
        puppet.label(activity, seconds)
    puppet.wait(seconds + puppet.rng.uniform(0, 0.5))


def squat(puppet: Puppet, rest: Pose) -> None:
    rng, u = puppet.rng, puppet.rng.uniform
    style = pick(
        puppet, *("forward",) * 7, "hanging", "hanging", "on_lap", "at_chest", "at_chest",
        "on_hips", "on_bar", "on_bar", "behind_head", "overhead", "level", "level",
    )  # fmt: skip
    arms = pose(puppet, style)
    doubt, wide = UNSURE_ARMS if arms["forearm"] > 65 else None, u(0, 1) ** 1.5
    beforehand = style in ("on_bar", "behind_head", "overhead", "level") or rng.random() < 0.45
    puppet.move(0.5, {"stance": 0.05 + 0.24 * wide, "knees_out": u(-12, 12) + u(15, 35) * wide})
    if beforehand:
        _shift_arms(puppet, arms, "raise_both_hands" if style in RAISED else doubt)
    drop, seconds = u(0.22, 0.62), float(np.clip(rng.lognormal(0, 0.35), 0.42, 2))
    pitch = u(3, 30) + drop * u(5, 35)
    low = {
        "drop": drop,
        "back": u(0.1, 0.28),
        "pitch": pitch,
        "curl": u(-10, 20),
        "nod": -pitch * u(),
    }
    for _ in range(rng.choice([1, 1, 2, 3])):
        if not beforehand:
            reach(puppet, arms, seconds)
        change_posture(puppet, "squat_down", seconds, low)
        puppet.wait(_hold_s(puppet))
        rise_s = max(0.4, seconds * u(0.6, 1.1))
        if not beforehand:
            reach(puppet, rest, rise_s)
        change_posture(puppet, "squat_up", rise_s, UPRIGHT)
        puppet.wait(u(0, 1.2))
    if beforehand:
        _shift_arms(puppet, rest, "lower_both_hands" if style in RAISED else doubt)


def squat_jump(puppet: Puppet, rest: Pose) -> None:
    u = puppet.rng.uniform
    low = {"drop": u(0.3, 0.52), "back": u(0.12, 0.26), "pitch": u(20, 48)}
    wound_up = {"arm": u(-55, 20), "forearm": u(-45, 60), "arm_to": 85, "forearm_to": 90}
    thrown = pose(puppet, pick(puppet, "overhead", "forward", "hanging"))
    for _ in range(puppet.rng.integers(1, 4)):
        seconds, flight_s = u(0.4, 0.8), u(0.35, 0.55)
        reach(puppet, wound_up, seconds)
        change_posture(puppet, "squat_down", seconds, low)
        reach(puppet, thrown, 0.5)
        change_posture(puppet, "squat_up", u(0.3, 0.45), UPRIGHT)
        aloft = (puppet.times_s - puppet.now_s) / flight_s
        puppet.add("hop", np.maximum(0, 4.9 * flight_s**2 * aloft * (1 - aloft)))
        puppet.label(UNSURE_ARMS, flight_s)
        puppet.wait(flight_s)
    reach(puppet, rest, 0.5)
    puppet.label(UNSURE_ARMS, 0.5)
    puppet.wait(0.5)


def bend(puppet: Puppet, rest: Pose) -> None:
    rng, u = puppet.rng, puppet.rng.uniform
    pitch, seconds = u(48, 118), u(0.6, 1.5)
    low = {"pitch": pitch, "curl": u(5, 50), "back": u(0.05, 0.22), "nod": u(-30, 15)}
    low |= {"drop": rng.beta(1, 2.5) * 0.25, "lean": rng.normal(0, 5)}
    for limb in range(2):
        hang = {
            "arm": u(-25, 35),
            "forearm": u(-15, 45),
            "arm_to": u(50, 110),
            "forearm_to": u(70, 120),
        }
        reach(puppet, hang, seconds, (limb,))
    change_posture(puppet, "bend_down", seconds, low)
    hold_s = _hold_s(puppet)
    puppet.add("forearm", 12 * puppet.wander(1) * puppet.window(hold_s), (int(rng.integers(2)),))
    puppet.wait(hold_s)
    seconds *= u(0.7, 1.15)
    reach(puppet, rest, seconds)
    change_posture(puppet, "get_up", seconds, UPRIGHT)


def seated_pose(puppet: Puppet) -> Pose:
    u = puppet.rng.uniform
    return {"drop": u(0.33, 0.48), "back": u(0.28, 0.48), "pitch": u(-14, 14), "curl": u(0, 22)}


def _push(puppet: Puppet, seconds: float, *, after_s: float) -> None:
    """Lean over the feet, and perhaps brace the hands on the thighs or the chair."""
    u = puppet.rng.uniform
    bump = puppet.window(seconds, after_s=after_s, fade_s=seconds / 2)
    puppet.add("pitch", puppet.rng.triangular(12, 30, 70) * bump)
    puppet.add("nod", -u(0, 25) * bump)
    if puppet.rng.random() < 0.55:
        puppet.add("arm_swing", u(5, 35) * bump)
        puppet.add("forearm_swing", u(-25, 10) * bump)


def sit(puppet: Puppet) -> Pose:
    """Sit down, and return where the arms now rest."""
    u = puppet.rng.uniform
    seconds, rest = u(0.8, 1.7), pose(puppet, pick(puppet, *SEATED_RESTS))
    _push(puppet, seconds * u(1.05, 1.35), after_s=0)
    if puppet.rng.random() < 0.2:  # turning into the seat
        puppet.move(seconds * 1.2, {"turn": u(-80, 80)}, after_s=-0.4)
    puppet.move(seconds, {"knees_out": u(-3, 28)})
    reach(puppet, rest, seconds * u(0.8, 1.3))
    change_posture(puppet, "sit_down", seconds, seated_pose(puppet))
    puppet.wait(0.3)
    return rest


def stand(puppet: Puppet, rest: Pose) -> None:
    u = puppet.rng.uniform
    lean_s, seconds = u(0.15, 0.45), u(0.65, 1.3)
    _push(puppet, lean_s + seconds * 0.9, after_s=0)
    puppet.wait(lean_s)
    reach(puppet, rest, seconds * u(0.9, 1.4))
    change_posture(puppet, "stand_up", seconds, UPRIGHT)


def lift_foot(puppet: Puppet, rest: Pose) -> None:
    rng, u = puppet.rng, puppet.rng.uniform
    limb = int(rng.integers(2))
    away = 1 if limb else -1
    style = pick(puppet, "side", "side", "knee", "kick")
    if style == "side":
        towards, leg, knee = u(-10, 35), u(32, 85), u(0, 20)
    elif style == "knee":
        towards, leg = u(25, 90), u(70, 105)
        knee = leg + u(-20, 15)
    else:
        towards, leg, knee = u(45, 90), u(48, 90), u(0, 25)
    sideways = np.cos(np.radians(towards))
    balance = {"lean": away * leg * u(0.03, 0.35) * sideways, "shift": away * u(0.02, 0.12)}
    balance["pitch"] = -u(0, 12) * (1 - sideways)
    seconds = float(np.clip(rng.lognormal(np.log(0.55), 0.4), 0.28, 1.3))
    puppet.move(0.1, {"leg_to": towards}, (limb,))
    puppet.move(seconds * 1.3, balance, after_s=-0.3 * seconds)
    for arm in range(2):
        if rng.random() < 0.4:
            reach(puppet, pose(puppet, pick(puppet, "half_out", "gesture")), seconds, (arm,))
    puppet.add("knee", u(0, 45) * puppet.window(seconds, fade_s=seconds / 2), (limb,))
    puppet.move(seconds, {"leg": leg, "knee": knee}, (limb,))
    puppet.label("raise_foot", seconds, limb)
    puppet.wait(seconds + _hold_s(puppet) * u(0, 0.7))
    seconds *= u(0.85, 1.2)
    puppet.move(seconds, {"leg": 0, "knee": 0}, (limb,))
    puppet.move(seconds * 1.4, dict.fromkeys(balance, 0.0))
    reach(puppet, rest, seconds * 1.3)
    puppet.label("lower_foot", seconds, limb)
    puppet.wait(seconds)


def jacks(puppet: Puppet, rest: Pose, count: int | None = None) -> None:
    rng, u = puppet.rng, puppet.rng.uniform
    count = count or int(rng.integers(2, 9))
    period_s = u(0.72, 1.4)
    seconds = count * period_s
    phase = np.clip((puppet.times_s - puppet.now_s) / period_s, 0, count)
    opened = (1 - np.cos(2 * np.pi * phase)) / 2
    legs = np.clip((1 - np.cos(2 * np.pi * (phase + u(-0.05, 0.08)))) * 0.8 - 0.3, 0, 1)
    peak = u(120, 168) if rng.random() < 0.85 else u(85, 120)
    during = puppet.window(seconds + 0.3, after_s=-0.15)
    plane = {"arm": u(4, 25), "forearm": u(4, 30), "arm_to": u(0, 25), "forearm_to": u(0, 35)}
    puppet.move(0.3, plane | {"stance": u(0.05, 0.11)}, after_s=-0.15)
    puppet.add("arm", (peak - 12) * opened * (1 + 0.03 * puppet.wander(3)))
    puppet.add("forearm", (peak + u(-5, 50)) * opened ** u(0.8, 1.3))
    puppet.add("stance", u(0.13, 0.38) * legs * during)
    bounce = -np.cos(4 * np.pi * phase)
    puppet.add("hop", u(0.02, 0.13) * np.maximum(bounce, 0) * during)
    puppet.add("drop", (u(0.02, 0.11) * np.maximum(-bounce, 0) + 0.04 * legs) * during)
    cycles = np.arange(2 * count + 1) / 2
    turns_s = tuple(puppet.now_s + cycles * period_s)
    puppet.spans.append(Span("jumping_jack", turns_s[0], turns_s[-1], None, turns_s, tuple(cycles)))
    puppet.wait(seconds)
    reach(puppet, rest, 0.4)


def walk(puppet: Puppet, seconds: float, *, speed: float, hertz: float, lift: float) -> None:
    """Step along the heading, or on the spot. `lift` is how far the thighs rise, in degrees."""
    u = puppet.rng.uniform
    during = puppet.window(seconds, fade_s=0.35)
    beat = 2 * np.pi * hertz * (puppet.times_s - puppet.now_s)
    puppet.move(0.1, {"leg_to": 88})
    puppet.add("speed", speed * during)
    puppet.add("shift", u(0.005, 0.04) * np.cos(beat) * during)
    puppet.add("drop", u(0.005, 0.03) * (1 + np.cos(2 * beat)) * during)
    swing, fold = u(2, 22), u(1.3, 2.2)
    for limb in range(2):
        own = beat + np.pi * limb
        raised = np.maximum(np.cos(own), 0) * during
        puppet.add("stride", 0.24 * speed / hertz * np.sin(own) * during, (limb,))
        puppet.add("leg", lift * raised, (limb,))
        puppet.add("knee", lift * fold * raised, (limb,))
        puppet.add("forearm", swing * (0.5 - np.sin(own)) * during, (limb,))
        puppet.add("arm_to", -2.5 * swing * np.sin(own) * during, (limb,))
    puppet.wait(seconds)


def stroll(puppet: Puppet, _rest: Pose) -> None:
    u = puppet.rng.uniform
    seconds = u(0.8, 3)
    puppet.move(seconds, {"turn": puppet.rng.normal(0, 70)})
    walk(puppet, seconds, speed=u(-0.3, 1) * (u() < 0.7), hertz=u(0.7, 1), lift=u(10, 24))


def side_step(puppet: Puppet, _rest: Pose) -> None:
    """Step out with one foot, then take the weight on it or on both, and come back."""
    u = puppet.rng.uniform
    limb, seconds, width = int(puppet.rng.integers(2)), u(0.4, 0.8), u(0.2, 0.55)
    whole_s = 2 * seconds + u(0, 1.2)
    out = puppet.window(whole_s, fade_s=seconds)
    puppet.add("stance", width * out, (limb,))
    puppet.add("shift", (-1) ** limb * width * u(0.3, 0.7) * out)
    puppet.add("drop", width * u(0.05, 0.2) * out)
    puppet.add("leg", u(0, 20) * 4 * out * (1 - out), (limb,))
    puppet.wait(whole_s)


def march(puppet: Puppet, rest: Pose) -> None:
    u = puppet.rng.uniform
    seconds, hertz = u(1.5, 5), u(0.7, 1.6)
    if hertz > 1.1:
        reach(puppet, pose(puppet, pick(puppet, "gesture", "at_chest", "on_desk")), 0.4)
        bounce = np.abs(np.sin(2 * np.pi * hertz * (puppet.times_s - puppet.now_s)))
        puppet.add("hop", u(0, 0.07) * bounce * puppet.window(seconds))
    walk(puppet, seconds, speed=0, hertz=hertz, lift=u(15, 48))
    reach(puppet, rest, 0.5)


def hop(puppet: Puppet, _rest: Pose) -> None:
    u = puppet.rng.uniform
    seconds = u(1, 4)
    bounce = np.sin(2 * np.pi * u(1.3, 2.4) * (puppet.times_s - puppet.now_s)) * puppet.window(
        seconds
    )
    puppet.add("hop", u(0.04, 0.25) * np.maximum(-bounce, 0))
    for name, size in (("drop", u(0.04, 0.19)), ("pitch", u(0, 18)), ("back", 0.05)):
        puppet.add(name, size * np.maximum(bounce, 0))
    puppet.add("speed", u(0.3, 1.2) * (u() < 0.4) * puppet.window(seconds))
    puppet.wait(seconds)


def leap(puppet: Puppet, rest: Pose) -> None:
    """Wind up, jump up or forwards, and land. Neither dip is deep enough to be a squat."""
    u = puppet.rng.uniform
    wind_up_s, flight_s, landing_s = u(0.45, 1.1), u(0.25, 0.55), u(0.5, 1.1)
    wound_up = {"arm": u(-55, 10), "forearm": u(-45, 40), "arm_to": 85, "forearm_to": 90}
    reach(puppet, wound_up, wind_up_s * 0.8)
    _dip(puppet, wind_up_s, down_share=u(0.6, 0.8))
    reach(puppet, pose(puppet, pick(puppet, "gesture", "half_out", "hanging")), 0.3)
    aloft = (puppet.times_s - puppet.now_s) / flight_s
    arc = np.maximum(0, 4 * aloft * (1 - aloft))
    tuck, stride_s = u(0, 0.25), flight_s + 0.5
    puppet.add("hop", (1.2 * flight_s**2 + tuck * u(0.5, 1)) * arc)
    puppet.add("drop", tuck * arc)
    puppet.add("speed", u(0.5, 2.4) * (u() < 0.7) * puppet.window(stride_s, after_s=-0.3))
    puppet.wait(flight_s)
    reach(puppet, rest, landing_s)
    _dip(puppet, landing_s, down_share=u(0.2, 0.4))


def _dip(puppet: Puppet, seconds: float, *, down_share: float) -> None:
    u = puppet.rng.uniform
    puppet.move(
        seconds * down_share, {"drop": u(0.1, 0.24), "back": u(0, 0.16), "pitch": u(10, 45)}
    )
    puppet.wait(seconds * down_share)
    puppet.move(seconds * (1 - down_share), UPRIGHT)
    puppet.wait(seconds * (1 - down_share))


def sway(puppet: Puppet, _rest: Pose) -> None:
    """Lean, twist or look down, as at a desk, but not far enough to be a bend."""
    rng = puppet.rng
    seconds = rng.uniform(1.2, 4)
    bump = puppet.window(seconds, fade_s=rng.uniform(0.4, seconds / 2))
    sizes = {"pitch": (-8, 28), "lean": (-16, 16), "twist": (-45, 45), "nod": (-10, 40)}
    for name, span in (sizes | {"shift": (-0.1, 0.1), "curl": (0, 20)}).items():
        puppet.add(name, rng.uniform(*span) * (rng.random() < 0.55) * bump)
    puppet.wait(seconds)


BodyAct = Callable[[Puppet, Pose], None]
BODY_ACTIVITIES: tuple[BodyAct, ...] = (
    *(squat,) * 6,
    *(bend, lift_foot) * 4,
    jacks,
    jacks,
    jacks,
    squat_jump,
)
EVERYDAY_BODY: tuple[BodyAct, ...] = (stroll, stroll, side_step, march, hop, leap, sway, sway)
