"""Benchmark results as lines for the terminal, and as tables for the Speed appendix."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

Result = dict[str, Any]

RACE_COLUMNS = ("Work", "Peer", "Speed-up (range)", "Time", "Memory (MB)", "Agreement")
#: Parts whose results make one table, with a column for each input.
GRID = ("clips", "hour")


def line(result: Result) -> str:
    """One result, for the terminal."""
    if "peer" not in result:
        work, given, seconds, megabytes = _timing_cells(result)
        return f"{work} | {given} | {seconds}, {megabytes} MB"
    work, peer, ratio, seconds, megabytes, agreement = _race_cells(result)
    details = f"\n    {seconds}; {megabytes} MB; {agreement}" if seconds else f"\n    {agreement}"
    return f"{work} | {peer} | {ratio}{details}"


def tables(path: Path) -> str:
    """Markdown for the results that ``crybook bench --save`` stored at ``path``."""
    if not path.exists():
        return "No results are stored. Run `crybook bench --save`."
    stored = json.loads(path.read_bytes())
    grid = [result for part in GRID for result in stored["parts"].get(part, [])]
    rest = [result for part, rows in stored["parts"].items() if part not in GRID for result in rows]
    inputs = list(dict.fromkeys(result["input"] for result in grid))
    cells: dict[str, dict[str, str]] = {}
    for result in grid:
        memory = f" ({result['megabytes']:,.0f} MB)" if result["megabytes"] >= 200 else ""
        cells.setdefault(result["work"], {})[result["input"]] = _time(result["seconds"]) + memory
    sections = [
        "Measured on {hardware}, with {software}.".format(**stored["machine"]),
        _table("Beside the peers", RACE_COLUMNS, [_race_cells(r) for r in rest if "peer" in r]),
        _table(
            "One recording",
            ["Work", *inputs],
            [[work, *(row.get(given, "–") for given in inputs)] for work, row in cells.items()],
        ),
        _table(
            "Commands and tables",
            ["Work", "Input", "Time", "Memory (MB)"],
            [_timing_cells(r) for r in rest if "peer" not in r],
        ),
    ]
    return "\n\n".join(filter(None, sections))


def _race_cells(result: Result) -> list[str]:
    names = [result["name"], result["peer"]]
    if "ratio" not in result:
        state = "failed" if "failed" in result else "skipped"
        return [*names, state, "", "", result[state]]
    decimals = 1 if result["ratio"] >= 2 else 2
    return [
        *names,
        "{:.{n}f}× ({:.{n}f}–{:.{n}f})".format(result["ratio"], *result["spread"], n=decimals),
        " against ".join(map(_time, result["seconds"])),
        "{:,.0f} against {:,.0f}".format(*result["megabytes"]),
        result["agreement"],
    ]


def _timing_cells(result: Result) -> list[str]:
    seconds, megabytes = _time(result["seconds"]), f"{result['megabytes']:,.0f}"
    return [result["work"], result["input"], seconds, megabytes]


def _time(seconds: float) -> str:
    value, unit = (seconds, "s") if seconds >= 1 else (1000 * seconds, "ms")
    return f"{value:.0f} {unit}" if value >= 10 else f"{value:.2g} {unit}"


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [
        "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
        for row in [header, ["---"] * len(header), *rows]
    ]
    return "\n".join([f"### {title}", "", *lines]) if len(lines) > 2 else ""
