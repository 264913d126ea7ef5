"""F1 when real clips are mirrored, resized, cut to 10 fps, or played two side by side.

python benchmarks/robustness.py DATA_FOLDER SCORE_PY
"""

import argparse
import runpy
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import av

FILTERS = {
    "as they are": "null",
    "mirrored": "hflip",
    "halved": "scale=trunc(iw/4)*2:trunc(ih/4)*2:flags=area",
    "doubled": "scale=iw*2:ih*2",
    "10 fps": "fps=10",
}
OTHER_SIDE = {"left": "right", "right": "left", "": ""}


def encode(inputs: list[Path], graph: str, output: Path, masks: bool) -> Path:
    codec = ["-c:v", "ffv1", "-pix_fmt", "gray"] if masks else ["-crf", "18", "-preset", "veryfast"]
    sources = [word for path in inputs for word in ("-i", str(path))]
    command = [
        "ffmpeg",
        "-v",
        "error",
        "-y",
        *sources,
        "-filter_complex",
        graph,
        *codec,
        str(output),
    ]
    subprocess.run(command, check=True)
    return output


def size_of(path: Path) -> tuple[int, int]:
    with av.open(path) as container:
        return container.streams.video[0].cctx.width, container.streams.video[0].cctx.height


class Group:
    def __init__(self, people: Path, name: str, scorer: dict, scratch: Path) -> None:
        self.people, self.scorer, self.scratch = people, scorer, scratch
        self.masks = name in scorer["MASK_GROUPS"]
        self.clips = [c for c in scorer["read_table"](people / "clips.csv") if c["group"] == name]
        self.labels = defaultdict(list)
        for label in scorer["read_table"](people / "events.csv"):
            self.labels[label["file"]].append(label)

    def _detect(self, files: list[Path]) -> dict:
        return self.scorer["detect"](f"{sys.executable} -m rtdetect", files, self.masks)

    def _encode(self, clips: list[dict], graph: str) -> Path:
        output = self.scratch / f"{Path(clips[0]['file']).stem}.mkv"
        return encode([self.people / clip["file"] for clip in clips], graph, output, self.masks)

    def _summary(self, results: list[tuple[dict, list[dict]]], mirrored: bool = False) -> dict:
        total = self.scorer["Tally"]()
        for clip, events in results:
            labels = self.labels[clip["file"]]
            if mirrored:
                labels = [label | {"side": OTHER_SIDE[label["side"]]} for label in labels]
            total += self.scorer["match"](events, labels, float(clip["seconds"]))
        return self.scorer["summarise"](total)

    def filtered(self, graph: str) -> dict:
        files = [self._encode([clip], graph) for clip in self.clips]
        events = self._detect(files)
        results = [(clip, events[file.stem]) for clip, file in zip(self.clips, files, strict=True)]
        return self._summary(results, mirrored=graph == "hflip")

    def side_by_side(self) -> dict:
        """An event counts for the clip whose half holds its box. The shorter clip freezes."""
        by_size = defaultdict(list)
        for clip in self.clips:
            by_size[size_of(self.people / clip["file"])].append(clip)
        pairs = [
            (width, pair)
            for (width, _), clips in by_size.items()
            for pair in zip(clips, clips[len(clips) // 2 :][: len(clips) // 2], strict=False)
        ]
        graph = "[0]fps=30[a];[1]fps=30[b];[a][b]hstack"
        files = [self._encode(list(pair), graph) for _, pair in pairs]
        events, results = self._detect(files), []
        for (width, pair), file in zip(pairs, files, strict=True):
            for half, clip in enumerate(pair):
                own = [
                    e for e in events[file.stem] if (e["box"][0] + e["box"][2] / 2) // width == half
                ]
                results.append((clip, own))
        return self._summary(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scorer", type=Path)
    parser.add_argument("--group", nargs="+", default=["webcam", "silhouette"])
    options = parser.parse_args()
    scorer = runpy.run_path(str(options.scorer))
    for name in options.group:
        with tempfile.TemporaryDirectory() as scratch:
            group = Group(options.data / "people", name, scorer, Path(scratch))
            for change, graph in [*FILTERS.items(), ("side by side", None)]:
                result = group.filtered(graph) if graph else group.side_by_side()
                print(
                    f"{name:11}{change:13} F1 {result['f1']}  side right {result['side_right']}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
