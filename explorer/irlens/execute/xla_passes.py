"""Follow the last stage into XLA, pass by pass."""

from irlens.engine import runtimes
from irlens.execute.runnable import Runnable
from irlens.model.errors import InputError
from irlens.model.program import Written
from irlens.pipeline.steps import Step
from irlens.record.run import Run

OPTIMISING = (
    "algsimp",
    "constant_folding",
    "cse",
    "reshape-mover",
    "transpose-folding",
    "batch-dot-simplification",
    "tree_reduction_rewriter",
    "reduce-window-rewriter",
    "simplify-sorts",
    "topk-rewriter",
    "simplify-conditional",
    "simplify-while-loops",
    "while-loop-constant-sinking",
    "while-loop-invariant-code-motion",
    "fusion",
)
"""The passes that XLA's CPU backend can compile a module without."""


def follow(run: Run, backend: str = "cpu") -> tuple[Run, dict[str, float | None]]:
    """The HLO stages as a run after the last stage, and XLA's estimates for the result."""
    run.wait()
    if run.final is None:
        raise InputError("There is no final stage to give to XLA, because the run failed.")
    runnable = Runnable(run.final)
    compiled = runtimes.xla_passes(runnable.lowered.text, backend, run.seconds)
    program = run.program.derived("", "")
    names = [name for name, _ in compiled.dumps]
    passes = Run.finished(
        program,
        run.compiler,
        [Step(name, ()) for name in names[1:]],
        [Written(text, None, language="hlo") for _, text in compiled.dumps],
        seconds=run.seconds,
        outer=run.final,
        input_name=names[0],
    )
    estimates = {
        "flops": compiled.flops,
        "bytes_accessed": compiled.bytes_accessed,
        "memory": compiled.memory,
    }
    return passes, estimates
