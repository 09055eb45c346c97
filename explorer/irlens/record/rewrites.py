"""The single rewrites of a pattern step.

The greedy driver can be told to stop after N rewrites, but it counts them for each function and
each sweep over it. So a step is cut into sweeps, and each sweep is replayed from its start.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from typing import NamedTuple

from irlens.engine.compiler import Compiler
from irlens.ir import symbols, syntax
from irlens.model.errors import EngineError
from irlens.model.snapshot import Snapshot
from irlens.pipeline import steps, tree
from irlens.pipeline.steps import Step
from irlens.record.run import Run
from irlens.record.stage import StageRecord
from irlens.workers import limits, parallel

SCRIPTED = tree.parse(
    f"builtin.module(builtin.module(builtin.module({steps.GENERATE_PATTERNS}))),"
    "transform-interpreter,enzyme-hlo-remove-transform"
)
"""Runs the script that `Script.into` adds, and removes it.

The first pass is nested too deep to run, but it loads the dialects that patterns make ops of.
"""

_MOST_SWEEPS = 30
_SCRIPT = """\
transform.named_sequence @__transform_main(%root: !transform.any_op) {{
%f = "transform.structured.match"(%root) <{{ops = ["func.func"]{only}}}>
  : (!transform.any_op) -> !transform.any_op
transform.sequence %f : !transform.any_op failures({failures}) {{
^bb0(%target: !transform.any_op):
"transform.apply_patterns"(%target)
  <{{max_iterations = {sweeps} : i64, max_num_rewrites = {rewrites} : i64}}> ({{
{patterns}
}}) : (!transform.any_op) -> ()
}}
transform.yield
}}"""

_lines: dict[tuple[Compiler, str], str] = {}


class Script(NamedTuple):
    patterns: Sequence[str]
    rewrites: int
    """The most in each sweep."""
    sweeps: int = 1
    function: str | None = None
    must_converge: bool = False

    def into(self, stage: StageRecord) -> str:
        """The stage's text with this script in it."""
        draft = stage.draft()
        draft.module.attributes = syntax.dictionary(
            {**syntax.entries(draft.module.attributes), "transform.with_named_sequence": ""}
        )
        only = f", op_attrs = {{sym_name = {syntax.quote(self.function)}}}" if self.function else ""
        script = _SCRIPT.format(
            only=only,
            failures="propagate" if self.must_converge else "suppress",
            sweeps=self.sweeps,
            rewrites=self.rewrites,
            patterns="\n".join(_ops_for(self.patterns, stage.run.compiler)),
        )
        return stage.whole(draft.text(stage.locate_outside, extra=script))


def _ops_for(patterns: Sequence[str], compiler: Compiler) -> list[str]:
    """The compiler knows how a pattern's benefit and parameters are spelled in a script."""
    if new := [p for p in dict.fromkeys(patterns) if (compiler, p) not in _lines]:
        _, captured = compiler.capture("module {}", tree.parse(steps.pattern_run(new))[:1])
        text = syntax.without_locations(captured.snapshot.text) if captured else ""
        ops = [line for line in text.split("\n") if '"transform.apply_patterns.' in line]
        if len(ops) != len(new):
            raise EngineError("This compiler did not write one script op for each pattern.")
        _lines.update({(compiler, p): op for p, op in zip(new, ops, strict=True)})
    return [_lines[compiler, pattern] for pattern in patterns]


class Sweep(NamedTuple):
    start: StageRecord
    script: Script
    """Makes the whole sweep."""
    end: Snapshot | None
    """None if the compiler fails in it."""

    def text(self, rewrites: int) -> str:
        return self.script._replace(rewrites=rewrites).into(self.start)

    def after(self, rewrites: int) -> Snapshot | None:
        run = self.start.run
        if rewrites == 0:
            return self.start.base.snapshot
        outcome, captured = run.compiler.capture(self.text(rewrites), SCRIPTED, run.seconds)
        if outcome.was_killed:
            outcome.raise_unless_definite()
        run.literals.update(captured.literals if captured else {})
        return captured.snapshot if captured else None


def sweeps(before: StageRecord, patterns: Sequence[str]) -> Iterator[Sweep]:
    """Those that change something. A sweep that would never end is cut short."""
    start, most = before, 20 * before.op_count + 200
    for name, op in symbols.functions(before.table).items():
        for _ in range(_MOST_SWEEPS if op in before.table.blocks_of else 0):
            whole = Sweep(start, Script(patterns, most, function=name), None)
            if (end := whole.after(most)) is None:
                yield whole
                return
            if _same(end, start.base.snapshot) and _same(whole.after(1), end):
                break
            yield whole._replace(end=end)
            start = as_run(before, [end]).stages[0]


def _same(a: Snapshot | None, b: Snapshot | None) -> bool:
    return a is not None and b is not None and a.fingerprint == b.fingerprint


def states(before: StageRecord, patterns: Sequence[str]) -> Iterator[Snapshot]:
    """The module after each rewrite, with the folding and dead-code removal that led up to it."""
    last = before.base.snapshot
    for one in sweeps(before, patterns):
        numbers = islice(count(1), one.script.rewrites)
        for state in (
            s
            for batch in parallel.batches(numbers)
            for s in parallel.each(one.after, batch, local=True)
        ):
            if state is None:
                return
            if not _same(state, last):
                yield state
            last = state
            if _same(state, one.end):
                break


def inner_run(run: Run, index: int, most: int | None = None) -> tuple[Run, bool]:
    """The rewrites of the step that makes stage `index`, and whether there are more."""
    before, found = run.stages[index - 1], []
    for state in islice(
        states(before, steps.patterns(run.steps[index - 1].first)), most and most + 1
    ):
        found.append(state)
        limits.report(f"Replaying rewrite {len(found)}")
    return as_run(before, found[:most]), len(found) > len(found[:most])


def has_rewrites(run: Run, index: int) -> bool:
    """Whether the step that makes stage `index`, or fails to, can be opened into them."""
    if not 0 < index <= min(len(run.steps), len(run.stages)) or run.from_dumps:
        return False
    step, changed = run.steps[index - 1], index == len(run.stages) or run.stages[index].changed
    return changed and step.name == "patterns" and bool(steps.patterns(step.first))


def as_run(before: StageRecord, modules: Sequence[Snapshot]) -> Run:
    assert before.snapshot is not None
    earlier = [before.snapshot, *modules]
    names = [_name(a, b) for a, b in zip(earlier, modules, strict=False)]
    program = replace(before.run.program, text="", pipeline="", notes=())
    return Run.finished(
        program,
        before.run.compiler,
        [Step(name, ()) for name in names[1:]],
        [replace(module, seconds=0.0) for module in modules],
        seconds=before.run.seconds,
        outer=before,
        input_name=next(iter(names), ""),
        replayed=True,
    )


def _name(before: Snapshot, after: Snapshot) -> str:
    """The driver does not say which pattern it applied, so a rewrite is named by what it did."""
    old, new = Counter(before.counts), Counter(after.counts)
    gone, made = (
        ", ".join(sorted((name.rpartition(".")[2] for name in kinds), key="constant".__eq__)[:3])
        for kinds in (old - new, new - old)
    )
    if gone and made:
        return f"{gone} → {made}"
    if gone:
        return f"remove {gone}"
    return f"add {made}" if made else "rewrite in place"
