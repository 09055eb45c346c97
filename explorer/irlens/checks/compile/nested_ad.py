"""missing-derivative: a derivative is differentiated again before it has been cleaned up."""

from irlens.checks import blame
from irlens.enzyme import ad_request, diagnostics, lowerings
from irlens.enzyme.diagnostics import Diagnostic
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.snapshot import Outcome
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.pipeline.tree import Pass, Pipeline
from irlens.record.stage import StageRecord


def inner_calls(stage: StageRecord) -> list[int]:
    """The requests for a reverse derivative that another request differentiates."""
    table = stage.table
    requests = ad_request.in_module(table)
    inside = set(symbols.run_by(table, (request.op for request in requests)))
    return [one.op for one in requests if one.mode == "reverse" and one.op in inside]


def cleans_up(step: Step) -> bool:
    return any(one.name == "remove-unnecessary-enzyme-ops" for one in tree.passes(step.inner))


def finding(stage: StageRecord, step: Step, inner: list[int], error: Diagnostic) -> Finding:
    culprit = blame.culprit(stage, error)
    op = culprit if culprit in inner else inner[0]
    message = f"No derivative for {blame.subject(stage, op)}: this is nested AD, and "
    if cleans_up(step):
        message += f"the postpasses of pass {step.name} did not remove the inner derivative's tape."
    else:
        message += (
            f"pass {step.name} differentiates the inner derivative before its tape is cleaned up. "
            + _remedy(stage, step)
        )
    found = Finding("missing-derivative", "error", message, pass_name=step.name, detail=error.text)
    return blame.at(found, stage, op)


def _remedy(stage: StageRecord, step: Step) -> str:
    """Each candidate is tried in the user's whole pipeline, on their input."""
    if step.name != "enzyme":
        return "Run pass enzyme, with postpasses that clean up, before this one."
    run, own = stage.run, step.first.option("postpasses")
    doubts = []
    for needed in lowerings.POSTPASSES_FOR_NESTING:
        cured = step.first.with_option("postpasses", f"{own},{needed}" if own else needed)

        def swap(one: Pass, cured: Pass = cured) -> Pipeline:
            return (cured if one == step.first else one,)

        pipeline = tree.rewrite(steps.join(run.steps), swap)
        outcome = run.compiler.run(stage.whole(run.program.text), pipeline, seconds=run.seconds)
        if outcome.status == "ok":
            return f"With `{cured}` in its place, the pipeline was run and compiles."
        doubts.append(f"It needs `{cured}`, but {_what_went_wrong(outcome)}")
    return doubts[0]


def _what_went_wrong(outcome: Outcome) -> str:
    if outcome.was_killed or outcome.status in ("timeout", "memory"):
        return "whether that is enough could not be told."
    errors = diagnostics.errors(outcome.log)
    said = errors[0].brief if errors else diagnostics.last_words(outcome.log)
    return f"with that the pipeline still fails{blame.quoted(said)}"
