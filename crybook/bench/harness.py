"""Race our code against a peer's on the same input, in turn and with the same threads."""

import multiprocessing
import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from statistics import median
from typing import Any, NamedTuple, TypeVar
from unittest.mock import patch

from crybook.speed_tables import Result
from helpers.errors import DataUnavailable

T = TypeVar("T")

#: Rounds go on until this many seconds are spent, within these limits.
SECONDS, FEWEST, MOST = 2.5, 3, 15

_THREADS = [f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
ONE_THREAD = dict.fromkeys([*_THREADS, "VECLIB_MAXIMUM_THREADS", "LOKY_MAX_CPU_COUNT"], "1")


class Race(NamedTuple):
    """Two ways to do one job. ``agree`` asserts that their results match, and says how well."""

    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    agree: Callable[[Any, Any], str]


class Case(NamedTuple):
    """One row of the benchmark. ``prepare`` loads the input and imports the peer, untimed."""

    name: str
    peer: str
    prepare: Callable[[], Race]


class Job(NamedTuple):
    """Something that a user waits for, on one input."""

    work: str
    input: str
    run: Callable[[], Any]


def race(case: Case) -> Result:
    """Warm both sides up, check that they agree, then time them in alternate rounds.

    A case that lacks its peer or its data has ``skipped``, and one whose results differ has
    ``failed``. Neither has a ratio.
    """
    about = {"name": case.name, "peer": case.peer}
    try:
        ours, theirs, agree = case.prepare()
        (a, _, our_memory), (b, _, their_memory) = _first_run(ours), _first_run(theirs)
    except ImportError as error:
        return about | {"skipped": f"needs {error.name or error}"}
    except DataUnavailable:
        return about | {"skipped": "its corpus is not at hand; run crybook fetch"}
    try:
        agreement = agree(a, b)
    except AssertionError as error:
        return about | {"failed": " ".join(f"results differ: {error}".split())[:200]}
    rounds = _rounds(ours, theirs)
    ratios = [slow / fast for fast, slow in rounds]
    return about | {
        "ratio": median(ratios),
        "spread": [min(ratios), max(ratios)],
        "seconds": [median(side) for side in zip(*rounds, strict=True)],
        "megabytes": [our_memory, their_memory],
        "agreement": agreement,
    }


def time_job(job: Job) -> Result:
    """The median time after a warm-up. A long job is run once: a warm-up would not show."""
    _, seconds, megabytes = _first_run(job.run)
    if seconds < SECONDS:
        seconds = median(row[0] for row in _rounds(job.run, budget=SECONDS / 5))
    about = {"work": job.work, "input": job.input}
    return about | {"seconds": seconds, "megabytes": megabytes}


def isolated(function: Callable[..., T], *arguments: Any, env: dict[str, str]) -> T:
    """Call ``function`` in a new process, which no earlier case has warmed up or given threads."""
    from joblib.externals.loky import ProcessPoolExecutor

    with ProcessPoolExecutor(1, env=env | {"CRYBOOK_PROGRESS": "0"}) as worker:
        return worker.submit(function, *arguments).result()


@contextmanager
def _empty_cache() -> Iterator[None]:
    from joblib.externals.loky import get_reusable_executor

    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, CRYBOOK_CACHE=folder):
        yield
        if multiprocessing.active_children():  # joblib's workers would keep using this cache
            get_reusable_executor(reuse=True).shutdown()


def _timed(run: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return run(), time.perf_counter() - start


def _rounds(*sides: Callable[[], Any], budget: float = SECONDS) -> list[list[float]]:
    """The seconds that each side took in each round."""
    rounds: list[list[float]] = []
    while len(rounds) < FEWEST or (len(rounds) < MOST and sum(map(sum, rounds)) < budget):
        rounds.append([])
        for side in sides:
            with _empty_cache():
                rounds[-1].append(_timed(side)[1])
    return rounds


@_empty_cache()
def _first_run(run: Callable[[], T]) -> tuple[T, float, float]:
    """The result, the seconds, and the peak rise in resident memory in MB, children included."""
    import psutil

    process, finished = psutil.Process(), threading.Event()
    family = [process, *process.children(recursive=True)]

    def resident() -> int:
        total = 0
        for member in family:
            with suppress(psutil.Error):  # it has ended
                total += member.memory_info().rss
        return total

    def watch() -> None:
        while not finished.wait(0.01):
            if len(samples) < 3 or len(samples) % 25 == 0:  # searching often would slow the job
                family[1:] = process.children(recursive=True)
            samples.append(resident())

    samples, watcher = [resident()], threading.Thread(target=watch)
    watcher.start()
    try:
        result, seconds = _timed(run)
    finally:
        finished.set()
        watcher.join()
    return result, seconds, (max(*samples, resident()) - samples[0]) / 1e6
