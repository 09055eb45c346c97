"""Compare an op's activity with what AD did to it, as seen before any clean-up."""

import re


def disagreements(trace):
    """How many ops were compared, the active ones with no adjoint, the inactive ones with one."""
    made = trace.after_ad.inner[0].ops
    derived = {op.primal for op in made if op.phase in ("reverse", "tangent") and op.primal}
    derived = {op.line for op in derived}
    # An op that the text does not print, such as the `add` of a sum, shares its holder's line.
    printed = {op.line: op for op in reversed(trace.before_ad.ops)}
    ops = [
        op
        for op in printed.values()
        if op.types and op.name not in ("enzyme.autodiff", "enzyme.fwddiff")
    ]
    return (
        len(ops),
        [op for op in ops if op.active and op.line not in derived],
        [op for op in ops if not op.active and op.line in derived],
    )


def sides(graph):
    """From where to where each side of a graph of sweeps reaches; None for an empty one."""
    boxes = (
        re.search(rf'side(?:-|&#45;){side}".*?<path[^>]* d="([^"]*)"', graph.svg, re.S)
        for side in (0, 1)
    )
    spans = ([float(x) for x in re.findall(r"(-?[\d.]+),", box[1])] if box else [] for box in boxes)
    sign = -1 if 'class="graph" transform="matrix(-1' in graph.svg else 1
    mirrored = (sorted(sign * x for x in span) for span in spans)
    return [(span[0], span[-1]) if span else None for span in mirrored]
