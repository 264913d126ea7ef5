import pytest
from stick_figures import ACTIVITIES, PEOPLE, clip_of, performance, write_masks


@pytest.fixture(scope="session")
def clips():
    return [clip_of(person, activity) for activity in ACTIVITIES for person in PEOPLE]


@pytest.fixture(scope="session")
def folder(clips, tmp_path_factory):
    root = tmp_path_factory.mktemp("examples")
    for clip in clips:
        write_masks(root / f"{clip.name}_1.mkv", clip.masks())
    return root


@pytest.fixture(scope="session")
def label_file(tmp_path_factory):
    """A long video of each person, with every activity twice."""
    root, rows = tmp_path_factory.mktemp("labelled"), ["file,activity,start,end"]
    for person in PEOPLE:
        masks, spans = performance(person, *ACTIVITIES * 2, idle_s=1.5, rate_hz=15)
        write_masks(root / f"{person}.mkv", masks)
        rows += [f"{person}.mkv,{name},{start:.2f},{end:.2f}" for name, start, end in spans]
    (root / "labels.csv").write_text("\n".join(rows))
    return root / "labels.csv"
