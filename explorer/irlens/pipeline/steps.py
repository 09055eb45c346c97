"""The steps of a pipeline: what a user thinks of as one pass."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass

from irlens.pipeline.tree import Nest, Pass, Pipeline, parse, passes, rewrite, unparse

GENERATE_PATTERNS = "enzyme-hlo-generate-td"
_PATTERN_RUN = (GENERATE_PATTERNS, "transform-interpreter", "enzyme-hlo-remove-transform")
WRAP = "enzyme-wrap"
"""The AD pass whose options, and not an op, say what to differentiate."""
AD_PASSES = ("enzyme", WRAP)


@dataclass(frozen=True)
class Step:
    name: str
    pipeline: Pipeline

    def __str__(self) -> str:
        return unparse(self.pipeline)

    @property
    def first(self) -> Pass:
        return next(passes(self.pipeline), Pass(self.name))

    @property
    def is_ad(self) -> bool:
        return self.name in AD_PASSES

    @property
    def is_wrap(self) -> bool:
        return self.name == WRAP

    @property
    def inner(self) -> Pipeline:
        """The passes that AD runs on each derivative function that it makes."""
        return parse(self.first.option("postpasses") or "")


def split(pipeline: Pipeline) -> list[Step]:
    """One step for each pass, but one for the three passes of a pattern run.

    Between those three the module holds a transform script, which is of no use to read.
    """
    singles = list(_singles(pipeline))
    steps: list[Step] = []
    while singles:
        if tuple(step.name for step in singles[:3]) == _PATTERN_RUN:
            steps.append(Step("patterns", join(singles[:3])))
            del singles[:3]
        else:
            steps.append(singles.pop(0))
    return steps


def join(steps: list[Step]) -> Pipeline:
    return tuple(element for step in steps for element in step.pipeline)


def _singles(pipeline: Pipeline) -> Iterator[Step]:
    for element in pipeline:
        if isinstance(element, Pass):
            yield Step(element.name, (element,))
        else:
            for step in _singles(element.passes):
                yield Step(step.name, (Nest(element.anchor, step.pipeline),))


def patterns(generator: Pass) -> list[str]:
    """The patterns of a pattern run, each with its benefit and parameters."""
    listed = generator.option("patterns") if generator.name == GENERATE_PATTERNS else None
    return [item.strip() for item in (listed or "").split(";") if item.strip()]


def with_patterns(step: Step, chosen: Iterable[str]) -> Step:
    listed = ";".join(chosen) or None

    def edit(p: Pass) -> Pipeline:
        return (p.with_option("patterns", listed) if p.name == GENERATE_PATTERNS else p,)

    return Step(step.name, rewrite(step.pipeline, edit))


def without_patterns(names: Container[str], step: Step) -> Step:
    own = patterns(step.first)
    return with_patterns(step, (p for p in own if pattern_name(p) not in names)) if own else step


def is_pattern_name(name: str) -> bool:
    """The name of a pass has hyphens, and that of a pattern underscores."""
    return "_" in name


def pattern_name(pattern: str) -> str:
    return pattern.partition("<")[0].partition("(")[0].strip()


def promises_stablehlo(steps: list[Step]) -> bool:
    """Whether the pipeline differentiates or raises, so that it should end in StableHLO."""
    names = (p.name for step in steps for p in (step.first, *passes(step.pipeline)))
    return any(name in AD_PASSES or "raise" in name.split("-") for name in names)


def pattern_run(names: Iterable[str]) -> str:
    """The three passes that apply these patterns."""
    return ",".join([f"{GENERATE_PATTERNS}{{patterns={';'.join(names)}}}", *_PATTERN_RUN[1:]])
