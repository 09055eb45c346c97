"""dropped-rule: a rule that changed nothing is known to be harmless only if an input reached it."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from irlens.checks.run.jax import dropped_rules
from irlens.checks.run.trial import Trial
from irlens.execute.runnable import Runnable, entry_function, stage_of
from irlens.ir import surgery, tensors
from irlens.ir.draft import Draft, Op, Value
from irlens.ir.tensors import Array
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import DIAL, Rule, TracedFunction
from irlens.model.types import Type
from irlens.workers import limits

_TURNS = (0.7, 20.0)
_SCALAR = Type("tensor<f32>")


def unreached(trial: Trial) -> list[Finding]:
    """A rule is reached if moving its values changes a result, be it only in its last digit."""
    rules, text = _in_doubt(trial)
    if not rules:
        return []
    limits.report("Trying whether the inputs reach each of JAX's rules")
    numbers = list(rules)
    module = Runnable(stage_of(text, trial.run), partial(_with_dials, numbers), is_reference=True)
    settings = [np.zeros(len(numbers), np.float32)]
    for sample in trial.samples:
        primals = sample.arrays[: module.arity - len(numbers)]
        tries = [
            (at, turn) for at, number in enumerate(numbers) if number in rules for turn in _TURNS
        ]
        settings[1:] = [turn * np.eye(len(numbers), dtype=np.float32)[at] for at, turn in tries]
        calls = ([*primals, *map(np.asarray, dials)] for dials in settings)
        usual, *moved = module.results(*calls, seconds=trial.seconds(sample))
        for (at, _), results in zip(tries, moved, strict=True):
            if any(map(_has_changed, usual, results)):
                rules.pop(numbers[at], None)
        if not rules:
            return []
    why = "No input that was tried reaches it, so the gradient may be wrong on one that does."
    return _findings(trial, list(rules.values()), why)


def without_jax(trial: Trial, refusal: str) -> list[Finding]:
    """Where JAX's own derivative does not run, no rule is known to be harmless."""
    rules, _ = _in_doubt(trial)
    why = "JAX's own derivative does not run here, so nothing shows that this is harmless."
    return [replace(one, detail=refusal) for one in _findings(trial, list(rules.values()), why)]


def _in_doubt(trial: Trial) -> tuple[dict[int, Rule], str]:
    """Those that a derivative may pass through, by the number of their dial in the module."""
    traced = trial.run.program.traced or TracedFunction()
    known = {finding.source for finding in trial.findings if finding.kind == Kind.DROPPED_RULE}
    rules = [
        rule
        for rule in traced.rules()
        if not rule.is_jaxs_own and dropped_rules.placed(trial.run.stages[0], rule)[1] not in known
    ]
    if not (rules and traced.with_dials):
        return {}, ""
    text = traced.with_dials(rules)
    numbers = sorted(set(map(int, re.findall(rf"@{re.escape(DIAL)}(\d+)", text))))
    return {number: rules[number] for number in numbers}, text


def _findings(trial: Trial, rules: Sequence[Rule], why: str) -> list[Finding]:
    seen = Finding(Kind.DROPPED_RULE, "error", "", evidence=(why,))
    return [dropped_rules.finding(trial.run.stages[0], rule, seen) for rule in rules]


def _with_dials(numbers: Sequence[int], draft: Draft) -> Op:
    """Each dial becomes an argument, so that one executable serves for every setting."""
    for function in surgery.symbols(draft).values():
        if function.name != "func.func":
            continue
        dials = {f'"{DIAL}{number}"': Value(_SCALAR) for number in numbers}
        function.body.arguments.extend(dials.values())
        for op in function.walk():
            if op.name == "func.call":
                op.operands.extend(dials.values())
            elif dial := dials.get(op.get("call_target_name") or ""):
                op.name, op.operands = "stablehlo.convert", [dial]
                op.properties = op.attributes = ""
        surgery.update_signature(function)
    return entry_function(draft)


def _has_changed(usual: Array, moved: Array) -> bool:
    """A NaN does not count: it also gets past a factor of 0."""
    usual, moved = tensors.widest(usual), tensors.widest(moved)
    return bool((np.isfinite(usual) & np.isfinite(moved) & (usual != moved)).any())
