"""The module that Julia calls with `Ops.hlo_call`, in place of what Reactant traced."""

import re
from collections.abc import Iterator
from dataclasses import replace

from irlens.enzyme import lowerings, reactant_pipelines, spelling
from irlens.execute.lowering import why_it_failed
from irlens.inputs import pipelines
from irlens.ir import surgery, symbols, syntax, unshard
from irlens.ir.draft import Draft
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.record.starting import start
from irlens.repair.attempt import Attempt

_FOR_ONE_BACKEND = (reactant_pipelines.FIRST_LOWERING, "lower-jit")
_NO_PATTERNS = "enzymexla.disable_hlo_opts"


def for_julia(run: Run) -> tuple[str, list[Finding]]:
    """For a repaired run: the text, verified through Reactant's passes, and what that left out."""
    pipeline, faults = pipelines.resolve(reactant_pipelines.DEFAULT, run.compiler).text, []
    for text in _candidates(run):
        program = replace(run.program.derived(text, pipeline), entry=None)
        again = Attempt(start(program, run.compiler, run.seconds))
        if not again.faults:
            return spelling.older(text), again.unchecked
        faults += again.faults
    raise Refused(
        "There is no module for Julia, because Reactant's pipeline would compile it again. "
        f"Then: {faults[0].message}"
    )


def _candidates(run: Run) -> Iterator[str]:
    yield _as_module(_tidied(_portable_stage(run)), seals=True)
    # Reactant's first passes fail on a GPU kernel that has been through them before.
    as_traced = _tidied(run.stages[0])
    yield _as_module(as_traced, seals=False)
    yield _as_module(as_traced, seals=True)


def _portable_stage(run: Run) -> StageRecord:
    """Reactant lowers library calls and kernels for the user's device, and links them.

    After our `lower-jit`, which makes no code, the address that XLA would call is null.
    """
    names = [step.name for step in run.steps]
    end = next((at for at, name in enumerate(names) if name in _FOR_ONE_BACKEND), len(names))
    while end and names[end - 1] == "canonicalize" and "lower-kernel" in names[:end]:
        end -= 1
    return run.stages[end - 1 if names[end - 1 : end] == ["lower-kernel"] else end]


def _tidied(stage: StageRecord) -> StageRecord:
    """Without the notes of Enzyme's analyses, and the ops that only a pattern would lower."""
    run, passes = stage.run, ["drop-unsupported-attributes"]
    if any(re.fullmatch(lowerings.SHAPE_OPS, name) for name in stage.counts):
        passes.insert(0, lowerings.LOWERS_SHAPE_OPS)
    program = run.program.derived(stage.whole(stage.generic), ",".join(passes))
    tidied = Run(program, run.compiler, run.seconds).start()
    tidied.wait()
    if tidied.final is None:
        assert tidied.outcome is not None
        tidied.outcome.raise_unless_definite()
        raise Refused(f"There is no module for Julia: {why_it_failed(tidied.outcome)}")
    return tidied.final


def _as_module(stage: StageRecord, seals: bool) -> str:
    """In generic form, which changes least between releases.

    No pattern touches a sealed function, so one that a repair left out cannot come back.
    """
    draft = stage.draft()
    _drop_shardings(draft, stage)
    surgery.make_main(draft, entry := draft.ops[symbols.entry(stage.table)])
    entry.set(arg_attrs=None, res_attrs=None)
    for function in draft.module.body.ops:
        if seals and function.name == "func.func":
            own = syntax.entries(function.attributes)
            function.attributes = syntax.dictionary(own | {_NO_PATTERNS: "unit"})
            function.set(no_inline="unit")
    return stage.whole(draft.text())


def _drop_shardings(draft: Draft, stage: StageRecord) -> None:
    """The caller's module has a mesh of the same name, and shards this one by its arguments."""
    if stage.is_sharded:
        if not unshard.is_possible(draft):
            raise Refused("There is no module for Julia: part of it is written for each device.")
        unshard.unshard(draft)
