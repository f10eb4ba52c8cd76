"""Python's parameters as the command line spells them."""

import shlex
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from helpers.systems.registry import SYSTEMS

if TYPE_CHECKING:  # the command line imports this module before it prints its help
    from helpers.corpora.sources import Source
    from helpers.systems.base import System

_SINGULAR = {"classes": "class", "units": "unit", "systems": "system"}


def flag(parameter: str) -> str:
    """The option for a parameter: ``one_per_person`` is ``--one-per-person``."""
    return "--" + _SINGULAR.get(parameter, parameter).replace("_", "-")


def command_line(words: list[str], options: Mapping[str, Any]) -> str:
    """The ``crybook`` command that does what these options do.

    Examples
    --------
    >>> command_line(["study", "my data.csv"], {"classes": {"ill": ["a", "b"]}, "seed": 1})
    "crybook study 'my data.csv' --class ill=a,b --seed 1"
    """

    def arguments() -> Iterator[str]:
        for name, value in options.items():
            if isinstance(value, Mapping):
                value = [
                    f"{k}={v if isinstance(v, str) else ','.join(v)}" for k, v in value.items()
                ]
            for one in value if isinstance(value, list | tuple) else [value]:
                yield from [flag(name)] if one is True else [flag(name), str(one)]

    return shlex.join(["crybook", *words, *arguments()])


def study_command(
    sources: list["Source"], systems: list["System"], output: str, options: Mapping[str, Any]
) -> str:
    """What would run a study again: a command, or Python if it holds the user's own objects."""
    source, *others = sources
    own = [system for system in systems if system.name not in SYSTEMS]
    tables = [s.name for s in own if s.ours and s.name.lower().endswith((".csv", ".parquet"))]
    named = {
        "features": tables,
        "systems": [system.name for system in systems if system.name not in tables],
        "test": (others[0].name or "table") if others else None,
    }
    options = {k: v for k, v in {**source.options, **named, **options}.items() if v}
    if all(each.name for each in sources) and len(own) == len(tables):
        return command_line(["study", source.name, "-o", output], options)
    first = repr(source.name) if source.name else "table"
    arguments = [first, repr(output), *(f"{name}={value!r}" for name, value in options.items())]
    return f"helpers.run_study({', '.join(arguments)})"
