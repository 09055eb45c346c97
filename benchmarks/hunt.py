"""A hunt, and then irlens on each of its faults as a user would meet it.

make benchmark NAME=hunt ARGS="FOLDER [--seconds N] [--seed N] [--engine RELEASE]"

With `--seconds 0` it only measures the faults that are in the folder.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import irlens
from irlens.ir import symbols
from irlens.surveys.hunt import specimen
from irlens.surveys.hunt.steering import Steering
from irlens.workers import parallel

NOT_ENZYMES = ("xla", "interpreter")
ONE_BY_ONE = 60


def one_by_one(engine: str | None) -> float:
    """Programs a second, if each is loaded and then run on XLA before and after the pipeline."""
    programs = Steering(1).specimens(specimen.generated, "none", ONE_BY_ONE)
    began = time.monotonic()
    for program in programs:
        trace = irlens.load(program.text(), engine=engine)
        for stage in filter(None, [trace[0], trace.final]):
            with suppress(irlens.EngineError):
                stage.run(*program.inputs)
    return len(programs) / (time.monotonic() - began)


def measure(folder: Path, engine: str | None) -> dict[str, object]:
    cause = json.loads((folder / "cause.json").read_text())
    script = subprocess.run([sys.executable, "reproduce.py"], cwd=folder, capture_output=True)
    table = irlens.load(folder / "test.mlir", "none", engine=engine)[0].record.table
    inner = [op for op in table.ops[1:] if not (symbols.is_function(op) or "return" in op.name)]
    row = {"ops": len(table.ops) - 1, "computing": len(inner), "script": script.returncode == 1}
    if cause["pass_name"] in NOT_ENZYMES:
        return row
    trace = irlens.load(folder / "program.mlir", engine=engine, timeout=4)
    found = [finding for finding in trace.verify() if finding.severity == "error"]
    blame = trace.bisect(found[0]) if found else None
    named = blame and (blame.pass_name, blame.pattern) == (cause["pass_name"], cause["pattern"])
    repair = trace.repair()
    # What remains may be XLA's fault, or a NaN of the program's own.
    left = [f for f in repair.remaining if f.pass_name != "xla" and f.kind != "non-finite"]
    done = {"verify": bool(found), "bisect": bool(named), "repair": not left}
    done["repair leaves no error at all"] = not repair.remaining
    return row | done | {"verdict": repair.verdict}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--engine")
    options = parser.parse_args()
    if options.seconds:
        slow = one_by_one(options.engine)
        hunt = irlens.hunt(
            options.seconds, options.seed, engine=options.engine, folder=options.folder
        )
        print(hunt)
        rate = hunt.as_json()["programs"] / options.seconds
        print(f"{rate:.1f} programs a second, {rate / slow:.1f} times as many as one by one")
    folders = sorted(path.parent for path in options.folder.glob("*/cause.json"))
    rows = []
    for folder, row in parallel.as_done(lambda one: measure(one, options.engine), folders):
        print(folder.name, row, flush=True)
        rows.append(row)
    for key in ("script", "verify", "bisect", "repair", "repair leaves no error at all"):
        own = [row[key] for row in rows if key in row]
        print(f"{key}: {own.count(True)} of {len(own)}")
    for key in ("ops", "computing"):
        print(f"median {key}: {statistics.median(int(str(row[key])) for row in rows)}")


if __name__ == "__main__":
    main()
