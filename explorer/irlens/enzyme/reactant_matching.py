"""From a pipeline back to the options with which Reactant runs it."""

from collections.abc import Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache
from itertools import product
from typing import Any

from irlens.enzyme import reactant_pipelines
from irlens.enzyme.reactant_options import PREFIX, Options
from irlens.enzyme.reactant_pipelines import Patterns, PatternsFor
from irlens.pipeline import steps
from irlens.pipeline.steps import Step

_CHOOSE_PATTERNS: tuple[dict[str, Any], ...] = (
    *(
        {"transpose_propagate": transposes, "reshape_propagate": reshapes}
        for transposes, reshapes in product(("up", "down", "none"), repeat=2)
    ),
    {"no_nan": True},
    {"all_finite": True},
    {"disable_scatter_gather_optimization_passes": True},
    {"disable_pad_optimization_passes": True},
    {"disable_structured_tensors_detection_passes": False},
)
_LEAST_LIKENESS = 0.8


def exactly(wanted: list[Step], patterns_for: PatternsFor, is_sharded: bool) -> Options | None:
    """The options that give these very steps, if any do."""
    names, patterns = _names(wanted), _patterns(wanted)

    @cache
    def built(options: Options) -> list[Step]:
        return steps.split(reactant_pipelines.build(options, patterns_for, is_sharded))

    for outline in _outlines(wanted):
        if names not in (_step_names(one, is_sharded) for one in (outline, _untidied(outline))):
            continue
        options = outline
        for setting in _CHOOSE_PATTERNS:
            if built(options) != wanted:
                both = (options, replace(options, **setting))
                options = min(both, key=lambda one: len(_patterns(built(one)) ^ patterns))
        lacking = _patterns(built(options)) - patterns
        options = options.excluding(tuple(sorted({steps.pattern_name(p) for _, p in lacking})))
        if built(options) == wanted:
            return options
    return None


def of_a_dump(dumped: list[Step], is_sharded: bool) -> Options | None:
    """The outline of a pipeline that another build printed, whose patterns are its own."""
    # MLIR prints every option of a pass, also those that Reactant does not set.
    if not any(step.first.option("inlining-threshold") for step in dumped):
        return None

    def likeness(options: Options) -> float:
        """A dump ends before the last tidying."""
        names = _step_names(_untidied(options), is_sharded)
        return SequenceMatcher(None, names, _names(dumped)).ratio()

    nearest = max(_outlines([]), key=likeness)
    return nearest if likeness(nearest) >= _LEAST_LIKENESS else None


def _outlines(wanted: list[Step]) -> Iterator[Options]:
    """The options that say which steps there are, the most usual first."""
    ways: list[bool | str] = [False, True, *_own_raising(wanted)]
    for raise_, raise_first in product(ways, (False, True)):
        for name in reactant_pipelines.NAMES:
            yield Options(name.removeprefix(PREFIX), raise_, raise_first)


def _own_raising(wanted: list[Step]) -> list[str]:
    """The steps that stand where the passes of `raise="..."` would."""
    names = _names(wanted)
    if "lower-kernel" not in names:
        return []
    start = names.index("lower-kernel") + 2
    ends = ("enzyme-batch", reactant_pipelines.FIRST_LOWERING)
    end = next((at for at in range(start, len(names)) if names[at] in ends), len(names))
    return [",".join(map(str, wanted[start:end]))]


def _untidied(options: Options) -> Options:
    """Without the last steps of `all`, which move transposes and reshapes."""
    return replace(options, transpose_propagate="none", reshape_propagate="none")


def _step_names(options: Options, is_sharded: bool) -> list[str]:
    passes = reactant_pipelines.build(options, lambda _: Patterns("", ""), is_sharded)
    return _names(steps.split(passes))


def _names(chosen: list[Step]) -> list[str]:
    return [step.name for step in chosen]


def _patterns(chosen: list[Step]) -> set[tuple[int, str]]:
    return {(at, p) for at, step in enumerate(chosen) for p in steps.patterns(step.first)}
