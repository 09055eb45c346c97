"""What reproduce.py needs for each kind of symptom, and the trial run of it."""

import io
import json
import math
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from irlens.checks.run import gradients
from irlens.engine import enzyme_home
from irlens.enzyme import diagnostics
from irlens.execute import lowering
from irlens.execute.reference import Difference
from irlens.execute.runnable import Runnable, entry_function, with_ad
from irlens.ir import dense, syntax, tensors
from irlens.ir.draft import Draft, Op
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.record.run import Run
from irlens.search import run_symptoms, symptoms
from irlens.search.case import Case, Symptom
from irlens.workers import folders, limits, subprocesses

Files = dict[str, str | bytes]

_HANG_SECONDS = 5
_TRIAL_SECONDS = 900
_WITHOUT_IRLENS = """
import runpy, sys
sys.modules["irlens"] = None
runpy.run_path("reproduce.py", run_name="__main__")
"""


def files(symptom: Symptom, case: Case, run: Run, finding: Finding | None) -> Files:
    """Empty for a symptom that only irlens or the user's own test can see. `run` is the case's."""
    made: Files = {}
    facts: dict[str, Any] = {"module": "test.mlir", "pipeline": case.program.pipeline}
    if isinstance(symptom, symptoms.Endless):
        facts |= {"check": "hangs", "seconds": _HANG_SECONDS}
    elif isinstance(symptom, symptoms.Hang):
        facts |= {"check": "hangs", "seconds": math.ceil(symptom.seconds)}
    elif isinstance(symptom, symptoms.Reported) and finding:
        if run.final and symptom.kind != Kind.UNRAISED_OP and not finding.detail:
            return {}  # the compiler itself has nothing to say of it
        facts |= _compiling(symptom, finding, run) | {"seconds": math.ceil(case.seconds)}
    elif isinstance(symptom, symptoms.RefusedByXla | symptoms.AbortsXla) and run.final:
        facts |= {"check": "refused", "words": re.findall(r"[A-Za-z]{4,}", symptom.words)[:8]}
    elif isinstance(symptom, run_symptoms.AbortsTheInterpreter):
        facts |= {"check": "aborts", "words": [symptom.words], **_interpreted(case, run, made)}
    elif isinstance(symptom, run_symptoms.StopsAKernel):  # only the guard can see it
        return {}
    elif symptom.needs_inputs and run.final and (running := _running(symptom, case, run, made)):
        facts |= running
    else:
        return {}
    return made | _script(facts, finding)


def for_non_finite(run: Run, finding: Finding) -> Files:
    """No pass is guilty, so the whole module is run."""
    if run.final is None or finding.inputs is None:
        return {}
    try:
        module = with_ad(run.final)
        (results,), passes = module.results(finding.inputs), _lowering(module)
    except Refused:
        return {}
    if all(np.isfinite(tensors.widest(result)).all() for result in results):
        return {}
    made: Files = {}
    facts = {"module": "original.mlir", "pipeline": run.program.pipeline, "check": "non-finite"}
    inputs = _saved("inputs", finding.inputs, made)
    return made | _script({**facts, "lower_after": passes, "inputs": inputs}, finding)


def _interpreted(case: Case, run: Run, made: Files) -> dict[str, Any]:
    """The interpreter's bindings take no complex arguments, so the inputs become constants."""

    def with_inputs(draft: Draft) -> Op:
        main = entry_function(draft)
        for value, array in zip(main.body.arguments, case.inputs, strict=True):
            constant = Op("stablehlo.constant", [], [value], f"value = {dense.readable(array)}")
            main.body.ops.insert(0, constant)
        main.body.arguments = []
        return main

    lowered = Runnable(run.stages[0], with_inputs).lowered.text
    made["runnable.mlir"] = syntax.without_locations(lowering.without_chlo(lowered, run.seconds))
    return {"lower_after": _lowering(Runnable(run.stages[0]))}


def _script(facts: dict[str, Any], finding: Finding | None) -> Files:
    fault = f"{finding.kind}, {finding.op or finding.pass_name}" if finding else "the fault"
    return {
        "case.json": json.dumps({**facts, "fault": fault}, indent=1),
        "reproduce.py": Path(__file__).with_name("reproduce.py").read_text(encoding="utf-8"),
    }


def _compiling(symptom: symptoms.Reported, finding: Finding, run: Run) -> dict[str, Any]:
    if symptom.kind == Kind.UNRAISED_OP:
        return {"check": "survives", "op": symptom.op}
    said = diagnostics.last_words(finding.detail or "")
    words = re.findall(r"[A-Za-z][A-Za-z ]{6,}[a-z]", said.partition(" %")[0])[:2]
    words += [op for op in filter(None, [symptom.op]) if op in said]
    check = "crashes" if symptom.kind == Kind.CRASH else "fails"
    if run.final:
        check = "unreadable" if symptom.kind == Kind.INVALID_IR else "complains"
    return {"check": check, "words": words}


def _running(symptom: Symptom, case: Case, run: Run, made: Files) -> dict[str, Any] | None:
    assert run.final is not None
    before, after = with_ad(run.stages[0]), with_ad(run.final)
    try:
        facts: dict[str, Any] = {"lower_after": _lowering(after)}
    except Refused:
        if not after.has_kernels:
            raise
        return None  # The script runs no native code, so it needs a kernel that can be raised.
    facts["inputs"] = _saved("inputs", case.inputs, made)
    if before.stand_ins or before.checks or before.is_scalar_code:
        made["runnable.mlir"] = syntax.without_locations(before.text)
        facts["module"] = "runnable.mlir"
    if isinstance(symptom, run_symptoms.WrongRule):
        request = next(iter(gradients.requests(run.stages[0])), None)
        if request is None or request.derivative is None:
            return None
        layout = request.derivative.layout
        held = request.derivative.primal.held
        primal = held or request.derivative.primal.wide
        made["primal.mlir"] = syntax.without_locations(primal.lowered.text)
        if (operands := gradients.operands(run.stages[0], request, list(case.inputs))) is None:
            return None
        if not gradients.is_all_of(run.stages[0], request):
            alone = request.derivative.derived
            made["runnable.mlir"] = syntax.without_locations(alone.text)
            facts |= {"module": "runnable.mlir", "inputs": _saved("inputs", operands, made)}
        coarsest = max(tensors.epsilon(array.dtype) for array in operands)
        return facts | {
            "check": "derivative",
            "held": held is not None,
            "mode": layout.mode,
            "width": layout.width,
            "primals": layout.primals,
            "inexact": [tensors.kind(operands[i].dtype) in "fc" for i in layout.primals],
            "given": list(layout.given.items()),
            "derived": list(layout.derived.items()),
            "tolerance": max(1e-4, 30 * coarsest),
        }
    if isinstance(symptom, run_symptoms.WrongBatch):
        if (looped := run_symptoms.in_a_loop(run.stages[0], case.inputs)) is None:
            return None
        facts["expected"] = _saved("expected", looped.results, made)
        difference = looped.compare(after.results(case.inputs)[0]).difference
    else:
        assert isinstance(symptom, run_symptoms.Differs | run_symptoms.WrongOnXla)
        shown = symptom.shown(case)
        difference = shown.difference if shown else None
    if difference is None:
        return None
    if isinstance(symptom, run_symptoms.WrongOnTheInterpreter):
        return facts | _place(difference) | {"check": "interpreted"} | _interpreted(case, run, made)
    if isinstance(symptom, run_symptoms.WrongOnXla):
        facts["expected"] = _saved("expected", after.interpret(case.inputs), made)
    elif isinstance(symptom, run_symptoms.Differs) and (symptom.on_plain_xla or before.has_kernels):
        with symptom.running():  # the script's XLA, or its raising, would get the input wrong too
            facts["expected"] = _saved("expected", before.results(case.inputs)[0], made)
    lower_before = None if "expected" in facts else _lowering(before)
    return facts | _place(difference) | {"check": "differs", "lower_before": lower_before}


def _place(difference: Difference) -> dict[str, Any]:
    """The element that the script compares, and how far it may be off."""
    nature, result, at, got, expected, *_ = difference
    gap = abs(got - expected)
    return {
        "result": result,
        "at": None if nature == "shape" else at,
        "tolerance": gap / 2 if math.isfinite(gap) else 1 + abs(expected),
    }


def _lowering(module: Runnable) -> str:
    return ",".join(filter(None, [module.lowered.passes, "drop-unsupported-attributes"]))


def _saved(name: str, arrays: Sequence[Array], made: Files) -> list[str]:
    """An .npz file forgets types like bfloat16, so their names are kept apart."""
    stream = io.BytesIO()
    np.savez_compressed(stream, *arrays)
    made[f"{name}.npz"] = stream.getvalue()
    return [array.dtype.name for array in arrays]


def trial(report: Mapping[str, str | bytes], release: str | None) -> tuple[bool, str]:
    """Run the script where irlens cannot be imported. Whether it reproduced, and its words."""
    limits.report("Running the report's script")
    with folders.scratch() as folder:
        for name, content in report.items():
            Path(folder, name).write_bytes(
                content.encode() if isinstance(content, str) else content
            )
        command = [sys.executable, "-P", "-c", _WITHOUT_IRLENS]
        only = enzyme_home.site(release) or ""
        status, said = subprocesses.run(command, _TRIAL_SECONDS, folder, {"PYTHONPATH": only})
    return status == 1 and "Reproduced: " in said, said.strip()
