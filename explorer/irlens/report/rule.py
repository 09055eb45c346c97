"""The derivative that does verify, for an op whose rule is missing or wrong."""

from collections.abc import Mapping
from typing import NamedTuple

from irlens.checks import blame
from irlens.enzyme import ad_request
from irlens.ir import symbols
from irlens.model.errors import EngineError, InputError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Mode
from irlens.pipeline import steps
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.search.bisect import Bisection
from irlens.workers import limits

_OF_A_RULE = (Kind.MISSING_DERIVATIVE, Kind.WRONG_GRADIENT)


class VerifiedRule(NamedTuple):
    module: str | None
    words: str
    """Our own, on what the module is and what it was held to. With no module, why there is none."""


def of(
    bisection: Bisection, shown: Mapping[str, tuple[Run, Finding | None]]
) -> VerifiedRule | None:
    """None unless an op's rule is at fault.

    `shown` has the modules to take the op from, in order and by name, each with its finding.
    """
    rule = None
    if bisection.pass_name in steps.AD_PASSES and bisection.op:
        for name, (run, finding) in shown.items():
            if finding and finding.kind in _OF_A_RULE and not (rule and rule.module):
                rule = _from(run, finding, bisection.op, name)
    return rule


def _from(run: Run, finding: Finding, op_name: str, name: str) -> VerifiedRule:
    from irlens.repair.jax import lone_rule

    stage = run.before_ad
    if stage is None or (op := _guilty(stage, finding, op_name)) is None:
        return VerifiedRule(None, "The op was not found in the module that AD gets.")
    limits.report("Verifying JAX's rule")
    mode = _mode(stage)
    try:
        found = lone_rule.verified(stage, op, mode)
    except (EngineError, InputError) as error:
        return VerifiedRule(None, str(error))
    return VerifiedRule(
        found.text,
        f"This is JAX's {mode}-mode rule for the op, at its types in the {name} module. "
        f"{found.signature} It was run on XLA's CPU in float64, and agreed with finite "
        f"differences of the op itself on {found.inputs} of the generated inputs, "
        "and disagreed on none.",
    )


def _guilty(stage: StageRecord, finding: Finding, name: str) -> int | None:
    ops = stage.table.ops
    alike = [index for index, op in enumerate(ops) if name in (op.name, symbols.describe(op))]
    blamed = blame.op_of(stage, finding)
    return blamed if blamed in alike else next(iter(alike), None)


def _mode(stage: StageRecord) -> Mode:
    return max(ad_request.modes(stage.counts, stage.run.steps), default="reverse")
