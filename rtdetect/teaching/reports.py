"""An evaluation's result, as JSON fields and as text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rtdetect.clip import Clip
from rtdetect.outputs.terminal import printable
from rtdetect.teaching.confusion import Confusion, aligned
from rtdetect.teaching.events import Tally

EVENT_COLUMNS = {
    "labels": ("labels", "d"),
    "found": ("found", "d"),
    "false_alarms": ("false", "d"),
    "recall": ("recall", ".2f"),
    "precision": ("precision", ".2f"),
    "f1": ("F1", ".2f"),
    "median_delay_s": ("median delay", ".2f"),
    "p90_delay_s": ("p90 delay", ".2f"),
}


@dataclass(frozen=True)
class Classified:
    clips: Sequence[Clip]
    answers: Sequence[str]
    recipes: Sequence[str] = ()  # what each fold chose


@dataclass(frozen=True)
class Report:
    headline: str
    details: str
    confusion: Confusion
    mistakes: list[str]
    figures: dict[str, object]

    def to_dict(self) -> dict[str, object]:
        return self.figures | {"confusion": self.confusion.to_dict(), "mistakes": self.mistakes}

    def text(self, *, with_mistakes: bool) -> str:
        matrix = str(self.confusion) if self.confusion.truths else ""
        mistakes = "\n".join(map(printable, self.mistakes)) if with_mistakes else ""
        return "\n\n".join(filter(None, (mistakes, matrix, self.details, self.headline)))


def report_classified(result: Classified) -> Report:
    pairs = list(zip(result.clips, result.answers, strict=True))
    totals = Counter(clip.person for clip in result.clips)
    right = Counter(clip.person for clip, answer in pairs if answer == clip.activity)
    correct, total = right.total(), totals.total()
    people = [[printable(name), str(right[name]), str(totals[name])] for name in sorted(totals)]
    details = [aligned([["person", "correct", "clips"], *people])]
    recipes = Counter(result.recipes).most_common()
    if recipes:
        details.append(aligned([["recipe", "folds"], *([r, str(n)] for r, n in recipes)]))
    return Report(
        f"{correct} of {total} correct ({correct / total:.1%})",
        "\n\n".join(details),
        Confusion((clip.activity, answer) for clip, answer in pairs),
        [f"{c.name}: {c.activity} taken for {a}" for c, a in pairs if a != c.activity],
        {
            "correct": correct,
            "total": total,
            "accuracy": round(correct / total, 3),
            "people": {name: {"correct": right[name], "total": totals[name]} for name in totals},
            "recipes": dict(recipes),
        },
    )


def report_events(tally: Tally) -> Report:
    by_activity, overall = {name: tally.scores(name) for name in tally.activities}, tally.scores()
    table = [["activity", *(heading for heading, _ in EVENT_COLUMNS.values())]]
    for name, scores in [*by_activity.items(), ("(all)", overall)]:
        cells = (_shown(scores[key], style) for key, (_, style) in EVENT_COLUMNS.items())
        table.append([printable(name), *cells])
    recall, precision = (_shown(overall[key], ".2f") for key in ("recall", "precision"))
    return Report(
        f"Recall {recall}, precision {precision}; false alarms: {overall['false_alarms']} in "
        f"{tally.seconds / 60:.1f} min",
        aligned(table),
        tally.confusion,
        tally.mistakes,
        {**overall, "seconds": round(tally.seconds, 1), "activities": by_activity},
    )


def _shown(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
