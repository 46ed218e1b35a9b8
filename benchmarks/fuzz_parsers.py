"""Fuzz one of the project's parsers with atheris (`pip install atheris`), and print the number of inputs tried.

Each distinct failure is printed and its input saved, and the search goes on. An input that hangs or crashes the
process ends it. The exit status is 0 only if nothing was found.
"""

import argparse
import multiprocessing
import os
import random
import re
import sys
import tempfile
import traceback
import warnings
from functools import partial
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["syndscrapy"]):
    from fuzz_targets import TARGETS, Target

MAX_INPUT_BYTES = 2048
HANG_SECONDS = 5

_TOKEN = re.compile(rb"\w+|.|\Z", re.DOTALL)


def mutated(target: Target, data: bytes, most: int, seed: int) -> bytes:
    """Coverage cannot see into regular expressions, so most changes put a known word among the input's tokens."""
    chance = random.Random(seed)
    if chance.random() < 0.4:
        return atheris.Mutate(data, most)
    if chance.random() < 0.2:
        data = chance.choice(target.corpus)
    start, end = chance.choice([token.span() for token in _TOKEN.finditer(data)])
    word = chance.choice(target.words.split(" ")).encode() + chance.choice((b"", b"", b" "))
    return (data[:start] + word * chance.choice((1, 1, 1, 2, 12)) + data[chance.choice((start, end)) :])[:most]


def search(target: Target, seconds: int, scratch: str, finds: Path) -> None:
    """Never returns: libFuzzer ends the process."""
    os.chdir(scratch)
    places = set()

    def attempt(data: bytes) -> None:
        try:
            target.run(data)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # a Rust panic is no Exception
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (place := f"{type(error).__name__}-{Path(last.filename).stem}-{last.lineno}") not in places:
                places.add(place)
                (finds / place).write_bytes(data)
                print(f"{data[:300]!a}\n{traceback.format_exc(-3)}", flush=True)

    Path("corpus").mkdir()
    for number, sample in enumerate(target.corpus):
        Path("corpus", str(number)).write_bytes(sample)
    limits = [f"-max_total_time={seconds}", f"-max_len={MAX_INPUT_BYTES}", f"-timeout={HANG_SECONDS}"]
    warnings.simplefilter("ignore")  # of `re`, about odd patterns
    arguments = [sys.argv[0], "corpus", "-len_control=0", f"-artifact_prefix={finds}/", *limits]
    atheris.Setup(arguments, attempt, custom_mutator=partial(mutated, target))
    atheris.Fuzz()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=TARGETS)
    parser.add_argument("--seconds", type=int, default=180)
    given = parser.parse_args()
    finds = Path(tempfile.mkdtemp(prefix=f"fuzz-{given.target}-"))
    with tempfile.TemporaryDirectory() as scratch:
        arguments = (TARGETS[given.target], given.seconds, scratch, finds)
        process = multiprocessing.get_context("fork").Process(target=search, args=arguments)
        process.start()
        process.join()
    if any(finds.iterdir()):
        sys.exit(f"The failing inputs are in {finds}")
    finds.rmdir()
    sys.exit(process.exitcode)


if __name__ == "__main__":
    main()
