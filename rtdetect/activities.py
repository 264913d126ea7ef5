"""The 15 shipped activities, and their 24 handed models."""

from typing import Literal

Side = Literal["left", "right"]
SIDES: tuple[Side, Side] = ("left", "right")

# `side` is the side of the picture that the limb is on.
LIMB_ACTIVITIES = ("raise_hand", "wave_hand", "lower_hand", "raise_foot", "lower_foot")
# `side` is the way the person faces in the picture, and None when they face the camera.
FACING_ACTIVITIES = ("bend_down", "get_up", "sit_down", "stand_up")
SYMMETRIC_ACTIVITIES = (
    "raise_both_hands",
    "wave_both_hands",
    "lower_both_hands",
    "squat_down",
    "squat_up",
    "jumping_jack",
)
ACTIVITIES = LIMB_ACTIVITIES + FACING_ACTIVITIES + SYMMETRIC_ACTIVITIES
LOWERING_ACTIVITIES = ("bend_down", "sit_down", "squat_down")
POSTURE_ACTIVITIES = (*FACING_ACTIVITIES, "squat_down", "squat_up")
# One event covers a whole bout of these, and counts its repetitions.
REPEATING_ACTIVITIES = ("wave_hand", "wave_both_hands", "jumping_jack")

HANDED_MODELS: tuple[tuple[str, Side | None], ...] = (
    *((activity, side) for activity in LIMB_ACTIVITIES + FACING_ACTIVITIES for side in SIDES),
    *((activity, None) for activity in SYMMETRIC_ACTIVITIES),
)
