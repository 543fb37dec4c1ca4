"""The registry of optimizers, and the `optimizer` decorator that adds to it."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

from twinexp.errors import InputError
from twinexp.optimizers.search import MAX_EVALUATIONS, PointGenerator
from twinexp.optimizers.settings import Settings, list_setting_parameters, validate_setting
from twinexp.optimizers.space import Space
from twinexp.registry import Registry

DEFAULT_BUDGET = 200  # the evaluation count for which the built-in optimizers' defaults are tuned

LengthEstimator = Callable[[Settings, Space], float]


@dataclass(frozen=True)
class Optimizer:
    """A registered generator function, with the arguments of its `optimizer` decorator."""

    name: str
    function: Callable[..., PointGenerator]
    reconstruction: bool
    finite: bool
    length: LengthEstimator
    requires: tuple[str, ...]

    @property
    def summary(self) -> str:
        """The first line of the function's docstring."""
        return (inspect.getdoc(self.function) or "").partition("\n")[0]

    @property
    def defaults(self) -> dict[str, Any]:
        """The default value of each setting."""
        return {parameter.name: parameter.default for parameter in list_setting_parameters(self.function)}

    def validate_settings(self, settings: Settings) -> dict[str, Any]:
        """Return the validated settings, with defaults for the absent ones."""
        missing_packages = [package for package in self.requires if find_spec(package) is None]
        if missing_packages:
            raise InputError(
                f"The optimizer '{self.name}' requires optional packages: "
                f"pip install {' '.join(missing_packages)}"
            )
        return self.defaults | {
            key: validate_setting(self.name, self.function, key, value) for key, value in settings.items()
        }

    def resolve_budget(self, settings: Settings, budget: int | None) -> int | None:
        """Return the evaluation count at which to stop, or None. `settings` must include the defaults."""
        if budget is None:
            return None if self._is_self_terminating(settings) else DEFAULT_BUDGET
        if not 1 <= budget <= MAX_EVALUATIONS:
            raise InputError(f"`budget` must be from 1 to {MAX_EVALUATIONS:,} evaluations, got {budget:,}.")
        return budget

    def estimate_evaluation_count(self, settings: Settings, space: Space, budget: int | None) -> int:
        """Return the expected number of evaluations. Raise InputError if it exceeds `MAX_EVALUATIONS`."""
        settings = self.validate_settings(settings)
        budget = self.resolve_budget(settings, budget)
        if budget is not None and not self._is_self_terminating(settings):
            return budget
        evaluation_count = round(self.length(settings, space))
        if budget is not None:
            return min(evaluation_count, budget)
        if evaluation_count > MAX_EVALUATIONS:
            size_key = "steps" if self.finite else "iterations"
            raise InputError(
                f"The optimizer '{self.name}' would evaluate {evaluation_count:,} points, and the limit is "
                f"{MAX_EVALUATIONS:,}. Set `budget`, or reduce `{size_key}`."
            )
        return evaluation_count

    def _is_self_terminating(self, settings: Settings) -> bool:
        return self.finite or settings.get("iterations") is not None


OPTIMIZERS = Registry[Optimizer]("optimizer", ("twinexp.optimizers.algorithms",))


def optimizer[Function: Callable[..., PointGenerator]](
    name: str,
    *,
    reconstruction: bool = False,
    finite: bool = False,
    length: LengthEstimator | None = None,
    requires: tuple[str, ...] = (),
) -> Callable[[Function], Function]:
    """Register a generator function as an optimizer.

    The function has the signature ``function(search, setting=default, ...)``, where `search` is a
    `twinexp.optimizers.search.Search`. Its other parameters are the settings that a config can give, and
    are validated against their annotations. `twinexp list optimizers` prints its first docstring line.

    ``scores = yield points`` evaluates an array of shape (m, d), or one point of shape (d,). Points are
    clipped to the unit cube. A higher score is better, and a failed evaluation scores -1e100. The result
    is the best point evaluated, unless the function ends with ``return point, score``.

    Parameters
    ----------
    name : str
        The value of `optimizer` in a config.
    reconstruction : bool, default False
        Whether the algorithm was reconstructed from an incomplete description. Reports state this.
    finite : bool, default False
        Whether the function terminates by itself, so that the default budget does not apply.
    length : callable, optional
        ``length(settings, space)`` estimates the number of evaluations when no budget stops the search.
        It is called only if `finite` is true or the setting `iterations` is not None. The default
        estimate is population × (iterations + 1).
    requires : tuple of str, default ()
        Optional packages that the function imports. They are imported before the search is timed.

    Returns
    -------
    callable
        A decorator that registers the function and returns it unchanged.

    Raises
    ------
    InputError
        If `name` is not a string or is that of a built-in optimizer, if the function is not a generator
        function, or if a setting has no default.

    Examples
    --------
    >>> @optimizer("hill-climb")
    ... def run_hill_climb(search, step: float = 0.2):
    ...     '''Gaussian steps from the best point so far.'''
    ...     yield search.random_points(10)
    ...     for progress in search.rounds():
    ...         yield search.best_point + search.rng.normal(0, step * (1 - progress), search.dimensions)
    """
    if not isinstance(name, str):
        raise InputError(f'@optimizer requires a name, as in @optimizer("mine"), got {name!r}.')

    def register_function(function: Function) -> Function:
        if not inspect.isgeneratorfunction(function):
            raise InputError(f"The optimizer '{name}' must be a generator that does `scores = yield points`.")
        for parameter in list_setting_parameters(function):
            if parameter.default is parameter.empty:
                raise InputError(f"The setting '{parameter.name}' of the optimizer '{name}' has no default.")
        entry = Optimizer(
            name=name,
            function=function,
            reconstruction=reconstruction,
            finite=finite,
            length=length or _estimate_default_length,
            requires=requires,
        )
        OPTIMIZERS.add_entry(name, entry, function.__module__ or "")
        return function

    return register_function


def list_optimizer_names() -> list[str]:
    """Return the names of the built-in and plugin optimizers, sorted."""
    return OPTIMIZERS.list_names()


def get_optimizer(name: str) -> Optimizer:
    """Return the optimizer called `name`, or raise InputError."""
    return OPTIMIZERS.get_entry(name)


def _estimate_default_length(settings: Settings, space: Space) -> float:
    if settings.get("iterations") is None:
        return DEFAULT_BUDGET
    return float(settings.get("population", 1) * (settings["iterations"] + 1))
