import json
import os
import time
from types import SimpleNamespace

import numpy as np
import pytest
from typer.testing import CliRunner

from crybook import speed_tables as report
from crybook.bench import harness, suite
from crybook.bench.harness import Case, Job, Race, isolated, race, time_job
from crybook.commands import app
from helpers.cache import remember
from helpers.errors import InputError


@pytest.fixture
def costs(monkeypatch):
    """Make jobs that move a pretend clock by the given amounts in turn, and log their calls."""
    clock = SimpleNamespace(now=0.0, calls=[])
    monkeypatch.setattr(harness, "time", SimpleNamespace(perf_counter=lambda: clock.now))

    def job(name, *seconds, result=1):
        left = iter(seconds)

        def run():
            clock.now += next(left)
            clock.calls.append(name)
            return result

        return run

    job.calls = clock.calls
    return job


def same(a, b):
    assert a == b, f"{a} against\n{b}"
    return "equal"


def case(ours, theirs):
    return Case("Sum", "A | B", lambda: Race(ours, theirs, same))


def test_sides_alternate_and_the_warm_up_is_not_counted(costs):
    result = race(case(costs("ours", 100, 1, 2, 1), costs("theirs", 100, 3, 4, 8)))
    assert costs.calls == ["ours", "theirs"] * 4
    assert (result["ratio"], result["spread"], result["seconds"]) == (3, [2, 8], [1, 4])
    assert "3.0× (2.0–8.0)" in report.line(result)


def test_results_that_differ_get_no_ratio(costs):
    result = race(case(costs("ours", 1, result=2), costs("theirs", 9)))
    assert "ratio" not in result
    assert result["failed"].startswith("results differ: 2 against 1")


def test_a_missing_peer_is_reported():
    result = race(Case("Sum", "Nobody", lambda: __import__("no_such_peer")))
    assert result["skipped"] == "needs no_such_peer"
    assert "skipped" in report.line(result)


def test_no_run_is_served_from_the_cache(costs):
    before = os.environ["CRYBOOK_CACHE"]
    work = costs("work", 1, 1, 1, 1)
    assert time_job(Job("Work", "One", lambda: remember("bench", "key", work)))["seconds"] == 1
    assert len(costs.calls) == 4
    assert os.environ["CRYBOOK_CACHE"] == before


def test_a_long_job_runs_once_and_its_memory_is_seen(costs):
    work = costs("work", 70)

    def run():
        held = np.ones(10**7)
        time.sleep(0.05)
        return work(), held

    result = time_job(Job("Work", "One", run))
    assert result["megabytes"] == pytest.approx(80, abs=20)
    assert report.line(result).startswith("Work | One | ")


def test_a_race_has_its_own_process_and_one_thread():
    def look():
        import joblib

        return os.getpid(), joblib.cpu_count(), os.environ["OMP_NUM_THREADS"]

    process, *threads = isolated(look, env=harness.ONE_THREAD)
    assert process != os.getpid()
    assert threads == [1, "1"]


def test_workers_do_not_carry_a_cache_into_the_next_run():
    from joblib import Parallel, delayed

    def cache_of_a_worker():
        return Parallel(n_jobs=2)([delayed(os.getenv)("CRYBOOK_CACHE")])[0]

    for _ in range(2):
        with harness._empty_cache():
            assert cache_of_a_worker() == os.environ["CRYBOOK_CACHE"]


def test_saved_parts_become_tables_and_two_machines_never_mix(tmp_path, monkeypatch, costs):
    path = tmp_path / "speed.json"
    assert "crybook bench --save" in report.tables(path)
    suite.save(path, "clips", [time_job(Job("Decode", "10 s", costs("", *[0.25] * 4)))])
    suite.save(path, "svm", [race(case(costs("", *[1] * 4), costs("", *[5] * 4)))])
    text = report.tables(path)
    assert r"| Sum | A \| B | 5.0× (5.0–5.0) | 1 s against 5 s |" in text
    assert "| Decode | 250 ms |" in text
    assert f"numpy {np.__version__}" in text
    monkeypatch.setattr(suite, "machine", lambda: {"hardware": "Another", "software": ""})
    suite.save(path, "lstm", [])
    assert list(json.loads(path.read_text())["parts"]) == ["lstm"]


def test_the_command_fails_on_a_wrong_name_or_a_disagreement(monkeypatch, costs):
    assert isinstance(CliRunner().invoke(app, ["bench", "svn"]).exception, InputError)
    differing = race(case(costs("", 1, result=2), costs("", 1)))
    monkeypatch.setattr(suite, "run_part", lambda name: [differing])
    outcome = CliRunner().invoke(app, ["bench", "svm"])
    assert (outcome.exit_code, "results differ" in outcome.output) == (1, True)


def test_the_help_names_every_part():
    text = CliRunner().invoke(app, ["bench", "--help"], terminal_width=500).output
    assert all(name in text for name in (*suite.RACES, *suite.TIMINGS))
