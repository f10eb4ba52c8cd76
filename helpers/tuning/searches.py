"""Which settings to try: grid, random and Bayesian search. Chapter 10 teaches them."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from helpers.errors import InputError

Trial = dict[str, Any]


@dataclass(frozen=True)
class Range:
    """The values from ``low`` to ``high``: whole numbers if both bounds are of type int.

    Examples
    --------
    >>> Range(1, 100, log=True).spread(3)
    [1, 10, 100]
    """

    low: float
    high: float
    log: bool = False

    def __post_init__(self) -> None:
        if not -math.inf < self.low <= self.high < math.inf or (self.log and self.low <= 0):
            raise InputError(f"{self} needs low ≤ high, and low above zero on a log scale.")

    @property
    def whole(self) -> bool:
        """Whether the values are whole numbers."""
        return isinstance(self.low, Integral) and isinstance(self.high, Integral)

    def at(self, share: float, *, reach: float = 0.0) -> float:
        """The value ``share`` of the way along, after moving each bound out by ``reach``."""
        low, high = self.low - reach, self.high + reach
        value = low * (high / low) ** share if self.log else low + (high - low) * share
        return min(max(round(value) if self.whole else float(value), self.low), self.high)

    def spread(self, count: int) -> list[float]:
        """At most ``count`` evenly spaced values, bounds included. One value is the middle."""
        return sorted({self.at(i / (count - 1) if count > 1 else 0.5) for i in range(count)})


Space = Mapping[str, Range | Sequence[Any]]


def grid_trials(space: Space, *, budget: int) -> list[Trial]:
    """Every combination of the lists, with as many values of each Range as the budget allows.

    Lists are never cut, so they can exceed the budget.
    """
    axes = {name: v.spread(1) if isinstance(v, Range) else list(v) for name, v in space.items()}
    for count in range(2, budget + 1):
        for name, values in space.items():
            if isinstance(values, Range):
                finer = axes | {name: values.spread(count)}
                if math.prod(map(len, finer.values())) <= budget:
                    axes = finer
    # C changes fastest, so that an SVM's trials on one kernel come together.
    names = sorted(axes, key=lambda name: name.split("__")[-1] == "C")
    combinations = itertools.product(*(axes[name] for name in names))
    return [dict(zip(names, values, strict=True)) for values in combinations]


def random_trials(space: Space, *, budget: int, seed: int) -> list[Trial]:
    """Independent draws. A smaller budget gives the first draws of a larger one."""
    rng = np.random.default_rng(seed)

    def draw(values: Range | Sequence[Any]) -> Any:
        if isinstance(values, Range):
            return values.at(rng.random(), reach=values.whole / 2)
        return values[int(rng.integers(len(values)))]

    return [{name: draw(values) for name, values in space.items()} for _ in range(budget)]


def bayes_trials(
    space: Space, score: Callable[[Trial], float], *, budget: int, seed: int
) -> Iterator[Trial]:
    """Yield each trial once it is scored; the scores so far choose the next (optuna's TPE).

    The first third of the budget, and at most ten trials, are drawn at random.
    """
    import optuna
    from optuna import distributions as kinds

    def kind(values: Range | Sequence[Any]) -> kinds.BaseDistribution:
        if not isinstance(values, Range):
            return kinds.CategoricalDistribution(range(len(values)))
        if values.whole:
            return kinds.IntDistribution(int(values.low), int(values.high), log=values.log)
        return kinds.FloatDistribution(values.low, values.high, log=values.log)

    sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=min(10, max(2, budget // 3)))
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    for _ in range(budget):
        asked = study.ask({name: kind(values) for name, values in space.items()})
        trial = {
            name: asked.params[name] if isinstance(values, Range) else values[asked.params[name]]
            for name, values in space.items()
        }
        study.tell(asked, score(trial))
        yield trial


def check_space(space: Space, names: Iterable[str]) -> None:
    """Raise InputError unless ``space`` gives values for some of the parameters ``names``."""
    known = sorted(names)
    for name, values in space.items():
        if name not in known:
            raise InputError(f"The model has no parameter '{name}'. It has: {', '.join(known)}.")
        listed = isinstance(values, list | tuple | range | np.ndarray) and len(values) > 0
        if not listed and not isinstance(values, Range):
            raise InputError(f"Give '{name}' a Range or a list of values, not {values!r}.")
