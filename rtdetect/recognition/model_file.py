"""A set of HMMs and their emission, and its file. Nothing in the file is executed."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from msgspec import convert
from numpy.typing import ArrayLike, NDArray

from rtdetect.activities import SIDES, Side
from rtdetect.archive import read_archive, write_archive
from rtdetect.errors import InputError
from rtdetect.features.settings import FeatureSettings
from rtdetect.recognition.limits import check_limits

FORMAT_VERSION = 1
DEFAULT_THRESHOLD = 0.7
SHORTEST_FRAMES = 3
_PACKAGE = Path(__file__).parent.parent
# A wheel holds the folder inside the package; a checkout, beside it.
_FOLDER = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"
SHIPPED_MODELS = _FOLDER / "activities.npz"

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Hmm:
    activity: str
    side: Side | None
    cyclic: bool  # its states are the phases of a movement that repeats
    initial: list[float]
    transitions: list[list[float]]  # from, to
    final: list[float]  # how well each state can end the movement
    threshold: float = DEFAULT_THRESHOLD  # the score that an event needs at sensitivity 0.5
    shortest: int = SHORTEST_FRAMES  # that an event may last
    mirror_shift: int = 0  # states by which its mirror image is ahead, as with rocking sideways
    one_way: bool = False  # its mirror image is not this activity, as with a swipe to the left

    def __post_init__(self) -> None:
        shapes = (np.shape(self.final), np.shape(self.transitions))
        if shapes != ((self.states,), (self.states,) * 2) or self.side not in (*SIDES, None):
            raise ValueError(f"the HMM for {self.activity} is malformed")
        if not 0 < self.threshold < 1:
            raise ValueError(f"the threshold of {self.activity} is not between 0 and 1")

    @property
    def name(self) -> str:
        return f"{self.activity}_{self.side}" if self.side else self.activity

    @property
    def states(self) -> int:
        return len(self.initial)


@dataclass(frozen=True, eq=False)
class ModelSet:
    """HMMs, and the emission that covers "no activity" and then each HMM's states in turn."""

    features: FeatureSettings
    hmms: tuple[Hmm, ...]
    emission: str
    lookahead: int  # frames that the emission sees past the one that it judges
    weights: Weights

    def __post_init__(self) -> None:
        if len({hmm.states for hmm in self.hmms}) != 1:
            raise ValueError("its HMMs must all have the same number of states")

    @property
    def outputs(self) -> int:
        return 1 + sum(hmm.states for hmm in self.hmms)

    def require_shapes(self, shapes: dict[str, tuple[int, ...]]) -> None:
        """The kernels check no bounds."""
        for name, shape in shapes.items():
            found = self.weights.get(name)
            if found is None or found.shape != shape:
                raise InputError(
                    f"The model file's `{name}` should have shape {shape}. Rebuild the file."
                )


def twins(hmms: tuple[Hmm, ...]) -> list[int]:
    """The index of each HMM's mirror image: its own, if it has no other."""
    place = {(hmm.activity, hmm.side): index for index, hmm in enumerate(hmms)}
    other = {"left": "right", "right": "left", None: None}
    return [place.get((hmm.activity, other[hmm.side]), index) for index, hmm in enumerate(hmms)]  # type: ignore[arg-type]


def output_of(hmm: ArrayLike, state: ArrayLike, states: int) -> NDArray[np.int64]:
    """The emission's output for a state of an HMM that has this many. Output 0 is no activity."""
    return np.asarray(1 + np.multiply(hmm, states) + state, np.int64)


def mirrored_outputs(hmms: tuple[Hmm, ...]) -> NDArray[np.int64]:
    """The emission's output for the mirror image of each output; -1 where there is none."""
    states = output_of(np.c_[twins(hmms)], np.arange(hmms[0].states), hmms[0].states)
    for own, hmm in zip(states, hmms, strict=True):
        own[:] = -1 if hmm.one_way else np.roll(own, -hmm.mirror_shift)
    return np.concatenate([[0], states.ravel()])


def save_models(models: ModelSet, path: Path) -> None:
    header = {
        "version": FORMAT_VERSION,
        "features": asdict(models.features),
        "hmms": [asdict(hmm) for hmm in models.hmms],
        "emission": models.emission,
        "lookahead": models.lookahead,
    }
    write_archive(path, header, {name: w.astype(np.float16) for name, w in models.weights.items()})


def load_models(path: Path | None = None) -> ModelSet:
    """Read a model file, by default the shipped one."""
    path = path or SHIPPED_MODELS
    with read_archive(path) as (header, arrays):
        if header.get("method") == "recurrence":
            raise InputError(
                f"{path} holds a recurrence model, which judges whole clips. Use it with "
                "`classify` or `evaluate`, or train with `--method hmm`."
            )
        if header["version"] != FORMAT_VERSION:
            raise InputError(
                f"{path} is a version {header['version']} model file, and this rtdetect reads "
                f"version {FORMAT_VERSION}. Upgrade rtdetect."
            )
        models = ModelSet(
            features=convert(header["features"], FeatureSettings),
            hmms=convert(header["hmms"], tuple[Hmm, ...]),
            emission=convert(header["emission"], str),
            lookahead=convert(header["lookahead"], int),
            weights={name: np.ascontiguousarray(w, np.float32) for name, w in arrays.items()},
        )
        check_limits(models)
        return models
