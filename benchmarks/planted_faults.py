"""Plant seeded faults at random stages of ordinary programs, and see what verify says of each.

make benchmark NAME=planted_faults ARGS="[COUNT] [SEED]"

A fault counts if it changes the final result on the program's own arguments by more than 0.1%,
which is judged with numpy alone.
"""

import random
import sys
from collections import Counter
from functools import cache

import jax.numpy as jnp
import numpy as np
from planting import SORTS, Planted, plant

import irlens
from irlens.checks.run import verify
from irlens.execute.samples import GIVEN, Sample
from irlens.record import sources
from programs import PROGRAMS, arguments


@cache
def sound_trace(name: str, ad: str | None) -> irlens.Trace | None:
    """None if it has a fault of its own."""

    def loss(x, y, i):
        result = PROGRAMS[name](x, y, i)
        return jnp.sum(result * np.cos(np.arange(result.size, dtype="f4")).reshape(result.shape))

    trace = irlens.trace(loss if ad else PROGRAMS[name], *arguments(), ad=ad)
    if trace.findings:
        return None
    own = Sample(GIVEN, list(arguments()))
    found = verify.verify(trace.state.run, samples=[own]).findings
    return None if any(finding.severity == "error" for finding in found) else trace


def changes_the_result(sound: irlens.Trace, faulty: irlens.Trace) -> bool:
    if faulty.final is None:
        return False
    try:
        (expected,), (got,) = ([r.astype(complex) for r in t.final.run()] for t in (sound, faulty))
    except irlens.EngineError:  # such as a loop that no longer ends
        return False
    defined = np.isfinite(expected)
    scale = np.abs(expected[defined]).max(initial=0)
    return not np.allclose(got[defined], expected[defined], rtol=0, atol=1e-3 * scale)


def judge(planted: Planted) -> str:
    before = planted.run.stages[planted.stage - 1]
    found = irlens.Trace.of(planted.run).verify()
    errors = [finding for finding in found if finding.severity == "error"]
    if not errors:
        return f"missed {[finding.message for finding in found]}"
    source = sources.source(before, planted.op)
    name = before.table.ops[planted.op].name
    if errors[0].stage != planted.stage:
        return f"found at another stage: {errors[0].message}"
    if errors[0].op != name or (source and errors[0].source != str(source)):
        return f"found at another op than {name} ({source}): {errors[0].message}"
    return "named"


def main(count: int = 208, seed: int = 0) -> None:
    chance, tally = random.Random(seed), Counter()
    cases = [(name, ad) for name in PROGRAMS for ad in (None, "reverse")]
    for number in range(count):
        sort = list(SORTS)[number % len(SORTS)]
        while True:
            name, ad = chance.choice(cases)
            if (sound := sound_trace(name, ad)) is None:
                continue
            stage = chance.choice([s for s in sound.stages if s.changed or not s.index])
            planted = plant(stage.record, sort, chance)
            if planted and changes_the_result(sound, irlens.Trace.of(planted.run)):
                break
        verdict = judge(planted)
        tally[verdict.split()[0]] += 1
        if verdict != "named":
            print(f"{sort}, in {name} (ad={ad}) after stage {stage.index}: {verdict}", flush=True)
    found = count - tally["missed"]
    print(f"{count} faults of {len(SORTS)} sorts change a result.")
    print(f"verify finds {found} ({found / count:.1%}),", end=" ")
    print(f"and names the stage and op of {tally['named']} ({tally['named'] / count:.1%}).")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
