"""Does `op.active` agree with the ops that got adjoints, on the ordinary programs?

Also: does the analysis say the same when a function is cut into pieces, has every active op a
path, and do the sweeps of each derivative stand side by side? Arguments name some programs.

make benchmark NAME=activity ARGS="[NAME ...]"
"""

import sys
from collections import Counter

import irlens
from adjoints import disagreements, sides
from irlens.analyses import activity
from irlens.api.op import Op
from irlens.checks.compile import zero_gradient
from programs import PROGRAMS, arguments, as_loss


def measure(name: str, mode: str, tally: Counter[str]) -> None:
    def note(what: str, ops: list[Op]) -> None:
        tally[what] += len(ops)
        if ops:
            print(f"{name}, {mode}: {what}: {', '.join(op.name for op in ops)}", flush=True)

    trace = irlens.trace(as_loss(PROGRAMS[name]), *arguments(), ad=mode, argnums=0)
    if trace.before_ad is None:
        tally["programs that fail before AD"] += 1
        return
    before = trace.before_ad.record
    in_pieces = {op for judged in activity.judge(before, piece=8).values() for op in judged.ops}
    note(
        "different in pieces",
        [o for o in trace.before_ad.ops if o.active != (o.index in in_pieces)],
    )
    note(
        "active with no path",
        [o for o in trace.before_ad.ops if o.active and not trace.activity(o).path],
    )
    if trace.after_ad is None:
        tally["programs on which AD fails"] += 1
        for finding in trace.findings:
            if finding.kind == "missing-derivative":
                tally["missing derivatives"] += 1
                tally["missing derivatives with a path"] += bool(trace.activity(finding).path)
        return
    compared, lacking, extra = disagreements(trace)
    tally.update({"programs compared": 1, "ops compared": compared})
    note("active with no adjoint", lacking)
    note("inactive with an adjoint", extra)
    tally["programs that findings asks about"] += zero_gradient.only_copied(
        before, trace.after_ad.record
    )
    tally["zero-gradient notes"] += any(f.kind == "zero-gradient" for f in trace.findings)
    first, second = sides(trace.after_ad.graph(layout="sweeps"))
    if first and first[1] > second[0]:
        tally["sweeps not side by side"] += 1
        print(f"{name}, {mode}: sweeps not side by side")


def main() -> None:
    for mode in ("reverse", "forward"):
        tally: Counter[str] = Counter()
        for name in sys.argv[1:] or PROGRAMS:
            measure(name, mode, tally)
        print(mode, *(f"  {count:5} {what}" for what, count in sorted(tally.items())), sep="\n")


if __name__ == "__main__":
    main()
