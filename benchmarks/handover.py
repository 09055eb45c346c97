"""How many modules of a folder of lit tests irlens hands to Julia, and whether they parse there.

irlens engine install 0.0.15
make benchmark NAME=handover ARGS="path/to/Enzyme-JAX/test/lit_tests"

Enzyme 0.0.15 stands for Reactant 0.2.280, whose spelling it reads. A test counts if it has a @main
of tensors that Reactant's pipeline compiles with no error.
"""

import re
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import irlens
from irlens.engine.compiler import Compiler
from irlens.repair import handover


def outcome(file: Path) -> str | None:
    if not re.search(r"func\.func @main\(%\w+: tensor<", file.read_text(errors="replace")):
        return None
    try:
        trace = irlens.load(file, "reactant:all", module=0, timeout=20)
        if any(finding.severity == "error" for finding in trace.findings):
            return None
    except irlens.InputError:
        return None
    try:
        text, _ = handover.for_julia(trace.state.run)
    except (irlens.EngineError, irlens.InputError) as error:
        print(f"{file}: {error}")
        return "are refused"
    parsed = Compiler.at("0.0.15").run(text, ())
    if parsed.status != "ok":
        print(f"{file}: {parsed.log[:300]}")
    return "parse" if parsed.status == "ok" else "do not parse"


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        counts = Counter(pool.map(outcome, sorted(Path(sys.argv[1]).rglob("*.mlir"))))
    del counts[None]
    print(f"Of {counts.total()}:", ", ".join(f"{n} {what}" for what, n in counts.most_common()))
