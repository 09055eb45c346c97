"""irlens beside mlir-reduce and picire, on the same three faults with the same test.

make benchmark NAME=reducers ARGS="[--limit SECONDS]"
"""

import argparse
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import jax.numpy as jnp

import irlens
import models
from irlens.engine.jobs import wheel
from irlens.ir import syntax
from irlens.workers import parallel, subprocesses

# As quick as a test can be: it loads Enzyme's extension alone, without JAX.
COMPILE = """\
import importlib.util, sys
spec = importlib.util.spec_from_file_location("enzyme_call", {library!r})
module = importlib.util.module_from_spec(spec)
spec.loader.exec_module(module)
module.run_pass_pipeline([], open(sys.argv[1]).read(), {pipeline!r})
"""
TEST = """\
#!/bin/sh
ulimit -c 0
exec 2>/dev/null
timeout 10 {python} -S {folder}/compile.py "$1" 2>&1 | grep -q '{words}' || exit {no}
cp "$1" "$(mktemp -p {folder}/passed)"
exit {yes}
"""


def chain(x):
    for step in range(36):
        x = (jnp.sin, jnp.cos, jnp.tanh)[step % 3](jnp.tan(x) if step == 18 else x)
    return x.sum()


def faults() -> dict[str, tuple[irlens.Trace, str]]:
    loss, args = models.transformer(1, lambda x: jnp.cumprod(x, 0))
    rnn, rnn_args = models.rnn()
    return {
        "tan in a chain": (
            irlens.trace(chain, jnp.ones(8), ad="reverse"),
            "adjoint.*stablehlo.tan",
        ),
        "abort on lax.scan": (
            irlens.trace(rnn, *rnn_args, ad="reverse"),
            "start indices must have",
        ),
        "cumprod in a transformer": (
            irlens.trace(loss, *args, ad="reverse"),
            "Unsupported reduce window",
        ),
    }


def ops(file: Path) -> int:
    return len(irlens.load(file, "none")[0].ops)


def timed(work: Callable[[], int]) -> tuple[int, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def compare(name: str, trace: irlens.Trace, words: str, folder: Path, limit: float) -> None:
    run = trace.state.run
    pipeline, module = str(run.failed_step), folder / "case.mlir"
    module.write_text(syntax.without_locations(run.stages[-1].generic).strip() + "\n")
    (folder / "compile.py").write_text(
        COMPILE.format(library=str(wheel.library()), pipeline=pipeline)
    )
    for script, yes in (("test.sh", 0), ("inverted.sh", 1)):  # mlir-reduce wants 1 for a fault
        fields = {"python": sys.executable, "folder": folder, "words": words}
        (folder / script).write_text(TEST.format(yes=yes, no=1 - yes, **fields))
        (folder / script).chmod(0o755)

    def peer(command: list[object]) -> int:
        """Its smallest file that passed the test, so that one that is stopped still counts."""
        shutil.rmtree(folder / "passed", ignore_errors=True)
        (folder / "passed").mkdir()
        subprocesses.run(list(map(str, command)), limit, str(folder))
        return ops(min((folder / "passed").iterdir(), key=lambda file: file.stat().st_size))

    def by_mlir_reduce() -> int:
        tool = shutil.which("mlir-reduce") or shutil.which("mlir-reduce-22")
        tree = f"-reduction-tree=traversal-mode=0 test={folder}/inverted.sh"
        return peer([tool, module, "--allow-unregistered-dialect", tree, "-o", folder / "out.mlir"])

    def by_picire() -> int:
        tool = [sys.executable, "-m", "picire", "-i", module, "--test", folder / "test.sh"]
        return peer([*tool, "--atom", "both", "-p", "-j", parallel.width(), "-o", folder / "out"])

    def by_irlens(fault: str | None) -> int:
        return len(irlens.load(module, pipeline).reduce(fault)[0].ops)

    results = [
        timed(by_mlir_reduce),
        timed(by_picire),
        timed(lambda: by_irlens(str(folder / "test.sh"))),
        timed(lambda: by_irlens(None)),
    ]
    cells = [f"{count} ops, {seconds / results[1][1]:.2f}" for count, seconds in results]
    cells[1] += " (stopped)" * (results[1][1] >= limit)
    print(f"| {name} | {ops(module)} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=float, default=120, help="seconds for each peer")
    limit = parser.parse_args().limit
    print("Ops left, and time as a ratio to picire's.")
    print("| fault | ops | mlir-reduce | picire | irlens, same test | irlens, from the finding |")
    for name, (trace, words) in faults().items():
        assert re.search(words, trace.findings[0].detail or ""), trace.findings[0].detail
        with tempfile.TemporaryDirectory() as folder:
            compare(name, trace, words, Path(folder), limit)


if __name__ == "__main__":
    main()
