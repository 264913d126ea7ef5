"""Fuzzes the message reader or the model reader, and the kernels behind it.

    pip install atheris
    python tests/core/fuzz.py messages|models -max_total_time=60

Other arguments go to libFuzzer. Keep what it finds in test_bad_messages.py or test_bad_models.py.
"""

import json
import logging
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

SEPARATOR = b"\xc1\xc1"
EMISSIONS = ("network", "extended", "intersection")
# Not the modules with kernels, whose bytecode numba must be able to read.
WATCHED = [
    "zipfile",
    "rtdetect.archive",
    "rtdetect.events",
    "rtdetect.recognition.limits",
    "rtdetect.recognition.model_file",
    "rtdetect.recognition.recogniser",
    "rtdetect.recognition.spotter",
    "rtdetect.stream.packing",
    "rtdetect.stream.protocol",
    "rtdetect.stream.sessions",
]


def messages(readers, folder):
    worker = readers.Worker(readers.write_model(folder / "m.npz", *readers.tiny_model("network")))
    opening = [readers.REPORT, *map(readers.tick, range(1, 5))]
    seed = [*map(readers.tick, (5, 6)), readers.TUNE, readers.FLUSH, readers.REPORT]

    def attempt(data):
        worker.events, worker.statuses = [], []
        worker.send(*opening, *data.split(SEPARATOR), readers.REPORT)
        worker.finish()

    return attempt, [SEPARATOR.join(map(readers.protocol.encode, seed))]


def models(readers, folder):
    """An input is a whole file or, so as to get past the checksums, one member of a good one."""
    from rtdetect.errors import InputError

    path = folder / "m.npz"
    slots, seeds = [], []
    for header, arrays in map(readers.tiny_model, EMISSIONS):
        contents = {name: readers.npy(array) for name, array in arrays.items()}
        contents["file"] = readers.write_model(path, header, arrays).read_bytes()
        contents["header"] = json.dumps(header).encode()
        for name, content in contents.items():
            seeds.append(bytes([len(slots)]) + content)
            slots.append((header, arrays, name))

    def attempt(data):
        header, arrays, name = slots[sum(data[:1]) % len(slots)]
        if name == "file":
            path.write_bytes(data[1:])
        elif name == "header":
            readers.write_model(path, data[1:].decode(errors="replace"), arrays)
        else:
            readers.write_model(path, header, arrays | {name: data[1:]})
        with suppress(InputError):
            readers.use_model(path)

    return attempt, seeds


def main():
    program, target, *options = sys.argv
    logging.disable()
    with tempfile.TemporaryDirectory() as name:
        # Bounds are checked only in kernels that are compiled afresh.
        os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=name)
        import readers

        for module in map(sys.modules.get, WATCHED):
            for owner in (module, *(v for v in vars(module).values() if isinstance(v, type))):
                for value in vars(owner).values():
                    if hasattr(value, "__code__") and value.__module__ == module.__name__:
                        atheris.instrument_func(value)
        attempt, seeds = {"messages": messages, "models": models}[target](readers, Path(name))
        corpus = Path(name, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            attempt(seed)
            (corpus / str(number)).write_bytes(seed)
        atheris.Setup([program, *options, str(corpus)], attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
