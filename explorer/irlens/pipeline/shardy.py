"""Which passes of a pipeline are Shardy's, and so run in jaxlib."""

from itertools import groupby

from irlens.pipeline.tree import Nest, Pass, Pipeline, passes

RENAMED = {"sdy-constant-splitter": "sdy-constant-or-scalar-splitter"}

_IN_BOTH = ("snapshot-op-locations", "symbol-dce", "canonicalize", "cse")


def owns(element: Pass | Nest) -> bool:
    # The canonicalizer in Shardy's pipelines selects Shardy's patterns by name.
    return any(p.name.startswith("sdy-") or "sdy-" in p.options for p in passes((element,)))


def stretches(pipeline: Pipeline) -> list[tuple[bool, Pipeline]]:
    """Stretches of the pipeline, each with whether it is Shardy's."""
    sides, side = [], False
    for element in pipeline:
        either = all(p.name in _IN_BOTH for p in passes((element,)))
        side = owns(element) or (side and either)
        sides.append(side)
    groups = groupby(zip(sides, pipeline, strict=True), lambda pair: pair[0])
    return [(theirs, tuple(element for _, element in group)) for theirs, group in groups]
