"""The single rewrites of a pattern step.

The greedy driver can be told to stop after N rewrites, but it counts them for each function and
each sweep over it. So a step is cut into sweeps, and each sweep is replayed from its start.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, cast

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
        only = f", op_attrs = {{sym_name = {syntax.quote(self.function)}}}" if self.function else ""
        script = _SCRIPT.format(
            only=only,
            failures="propagate" if self.must_converge else "suppress",
            sweeps=self.sweeps,
            rewrites=self.rewrites,
            patterns="\n".join(ops_for(self.patterns, stage.run.compiler)) or "^bb0:",
        )
        return with_script(stage, script)


def with_script(stage: StageRecord, script: str) -> str:
    """The stage's text with a transform script in it, for the passes of `SCRIPTED`."""
    before, _, after = stage.remember(_around_script)
    return stage.whole(before + script + after)


def _around_script(stage: StageRecord) -> tuple[str, str, str]:
    draft = stage.draft()
    draft.module.attributes = syntax.dictionary(
        {**syntax.entries(draft.module.attributes), "transform.with_named_sequence": ""}
    )
    return draft.text(stage.locate_outside, extra="\0").partition("\0")


def ops_for(patterns: Sequence[str], compiler: Compiler) -> list[str]:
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
        outcome.raise_if_killed()
        run.literals.update(captured.literals if captured else {})
        return captured.snapshot if captured else None


class Rewrite(NamedTuple):
    sweep: Sweep
    number: int
    """Its place in the sweep, counted from 1."""
    module: Snapshot
    """After it, with the folding and dead-code removal that led up to it."""


def rewrite_of(stage: StageRecord) -> Rewrite | None:
    """For `remember`. The stages of `inner_run` know theirs."""
    return None


def sweeps(before: StageRecord, patterns: Sequence[str]) -> Iterator[Sweep]:
    """Those that change something. A sweep that would never end is cut short."""
    start, most = before, 20 * before.op_count + 200
    for name, op in symbols.functions(before.table).items():
        for _ in range(_MOST_SWEEPS if op in before.table.blocks_of else 0):
            whole = Sweep(start, Script(patterns, most, function=name), None)
            if (end := whole.after(most)) is None:
                yield whole
                return
            if same(end, start.base.snapshot) and same(whole.after(1), end):
                break
            yield whole._replace(end=end)
            start = as_run(before, [end]).stages[0]


def same(a: Snapshot | None, b: Snapshot | None) -> bool:
    return a is not None and b is not None and a.fingerprint == b.fingerprint


def _rewrites(before: StageRecord, patterns: Sequence[str]) -> Iterator[Rewrite]:
    last = before.base.snapshot
    for one in sweeps(before, patterns):
        for number, state in _states(one):
            if state is None:
                return
            if not same(state, last):
                yield Rewrite(one, number, state)
            last = state
            if same(state, one.end):
                break


def _states(sweep: Sweep) -> Iterator[tuple[int, Snapshot | None]]:
    for batch in parallel.batches(range(1, sweep.script.rewrites + 1)):
        yield from zip(batch, parallel.each(sweep.after, batch, local=True), strict=True)


def inner_run(run: Run, index: int, most: int | None = None) -> tuple[Run, bool]:
    """The rewrites of the step that makes stage `index`, and whether there are more."""
    if index in run.rewrites:
        return run.rewrites[index], False
    before, found = run.stages[index - 1], []
    patterns = steps.patterns(run.steps[index - 1].first)
    for rewrite in islice(_rewrites(before, patterns), most and most + 1):
        found.append(rewrite)
        limits.report(f"Replaying rewrite {len(found)}")
    inner = as_run(before, [rewrite.module for rewrite in found[:most]])
    for stage, rewrite in zip(inner.stages, found, strict=False):
        stage.know(rewrite_of, cast(Rewrite | None, rewrite))
    if len(found) > len(inner.stages):
        return inner, True
    return run.rewrites.setdefault(index, inner), False


def all_of(run: Run, index: int) -> Run:
    return inner_run(run, index)[0]


def has_rewrites(run: Run, index: int) -> bool:
    """Whether the step that makes stage `index`, or fails to, can be opened into them."""
    if not 0 < index <= min(len(run.steps), len(run.stages)) or run.from_dumps:
        return False
    step, changed = run.steps[index - 1], index == len(run.stages) or run.stages[index].changed
    return changed and step.name == "patterns" and bool(steps.patterns(step.first))


def as_run(before: StageRecord, modules: Sequence[Snapshot], names: Sequence[str] = ()) -> Run:
    assert before.snapshot is not None
    earlier = [before.snapshot, *modules]
    names = names or [_name(a, b) for a, b in zip(earlier, modules, strict=False)]
    program = before.run.program.derived("", "")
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
    """By what it did, since finding its pattern takes further runs."""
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
