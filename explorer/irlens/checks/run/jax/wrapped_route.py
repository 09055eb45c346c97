"""Whether `jax.grad(enzyme_jax_ir()(f))` compiles. Its AD pass is not the one in our pipeline."""

from dataclasses import replace

from irlens.checks.compile import compile_time
from irlens.checks.run.trial import Trial
from irlens.model.errors import EngineError
from irlens.model.program import Primal
from irlens.pipeline import steps, tree
from irlens.record.starting import start
from irlens.workers import limits

_ROUTE = "jax.grad(enzyme_jax_ir()(f))"


def check(trial: Trial) -> None:
    run = trial.run
    traced = run.program.traced
    primal = traced.primal if traced and not traced.is_changed else None
    if not (primal and run.program.mode == "reverse" and run.final and run.after_ad):
        return
    if not run.compiler.is_usual:  # Enzyme-JAX would not use that one
        return
    limits.report("Compiling the gradient as Enzyme-JAX does")
    text, pipeline = primal.text(), _pipeline(primal, run.compiler.recipes().optimise)
    if run.compiler.run(text, tree.parse(pipeline), seconds=run.seconds).status == "ok":
        trial.cover(f"that {_ROUTE} gets through AD too")
        return
    program = run.program.derived(text, pipeline)
    findings = compile_time.findings(start(program, run.compiler, run.seconds))
    cause = next((finding for finding in findings if finding.severity == "error"), None)
    if cause is None:
        raise EngineError("It failed once, and not when it was run again to find the cause.")
    message = f"{_ROUTE} does not compile, though this pipeline does."
    warning = replace(cause, severity="warning", message=message, pass_name=steps.WRAP)
    warning = replace(warning, evidence=(cause.message, *cause.evidence))
    trial.add(replace(warning, stage=None, line=None, excerpt=None))


def _pipeline(primal: Primal, optimise: str) -> str:
    """What Enzyme-JAX's transpose rule puts before the user's own pipeline."""
    arguments, results = (
        ",".join("enzyme_active" if active else "enzyme_const" for active in flags)
        for flags in (primal.active_arguments, primal.active_results)
    )
    options = f"infn=main outfn= retTys={results} argTys={arguments} mode=ReverseModeCombined"
    return (
        f"inline{{default-pipeline=canonicalize max-iterations=4}},{optimise},cse,"
        f"enzyme-wrap{{{options}}},arith-raise{{stablehlo=true}},enzyme-batch-to-stablehlo,"
        f"canonicalize,remove-unnecessary-enzyme-ops,enzyme-simplify-math,{optimise}"
    )
