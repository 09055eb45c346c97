"""Transform scripts, by which the greedy driver is given patterns and told when to stop."""

from collections.abc import Sequence
from typing import NamedTuple

from irlens.engine.compiler import Compiler
from irlens.engine.protocol import SnapshotWritten, TextWritten
from irlens.ir import draft, syntax
from irlens.model.errors import EngineError
from irlens.model.snapshot import MARK_PREFIX, Snapshot
from irlens.pipeline import steps, tree
from irlens.record.stage import StageRecord

SCRIPTED = tree.parse(
    f"{'builtin.module(' * 4}{steps.GENERATE_PATTERNS}{')' * 4},"
    "transform-interpreter,enzyme-hlo-remove-transform"
)
"""Runs the script that `Script.into` adds, and removes it.

The first pass is nested too deep to run, but it loads the dialects that patterns make ops of.
"""
_UNCHECKED = (SCRIPTED[0], tree.Pass("transform-interpreter", "disable-expensive-checks=true"))

_ANY = "!transform.any_op"
_MAIN = """\
transform.named_sequence @__transform_main(%root: !transform.any_op) {{
{body}
transform.yield
}}"""
_APPLY = """\
%f{number} = "transform.structured.match"({module}) <{{ops = ["func.func"]{only}}}>
  : (!transform.any_op) -> !transform.any_op
transform.sequence %f{number} : !transform.any_op failures({failures}) {{
^bb0(%target: !transform.any_op):
"transform.apply_patterns"(%target)
  <{{max_iterations = {sweeps} : i64, max_num_rewrites = {rewrites} : i64}}> ({{
{patterns}
}}) : (!transform.any_op) -> ()
}}"""
# Modules are matched from the inside out, so the last two are the stage's and the one around it.
# `alternatives` works on a copy with no parent, which prints as a whole module does. No op is
# named "none", so the alternative fails in the end and its copy is dropped.
_ON_A_COPY = """\
transform.sequence %root : !transform.any_op failures(suppress) {{
^bb0(%outer: !transform.any_op):
%modules = "transform.structured.match"(%outer) <{{ops = ["builtin.module"]}}>
  : (!transform.any_op) -> !transform.any_op
%nested:{nested}, %around = transform.split_handle %modules : (!transform.any_op) -> ({types})
transform.alternatives %nested#{last} : !transform.any_op {{
^bb0(%copy: !transform.any_op):
{body}
{verify}
%printed = transform.apply_registered_pass "snapshot-op-locations"
  with options = {{filename = "{file}", "print-op-generic" = true, "print-debuginfo" = {located}}}
  to %copy : (!transform.any_op) -> !transform.any_op
transform.match.operation_name %printed ["none"] : !transform.any_op
}}
}}"""

_GIVE_UP = 'transform.match.operation_name %root ["none"] : !transform.any_op'
"""A pipeline that fails does not take the time to print its result."""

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
        return with_script(stage, _MAIN.format(body=self.ops("%root", stage.run.compiler)))

    def ops(self, module: str, compiler: Compiler, number: int = 0) -> str:
        """Those that run it on the handle `module`. Each script in a block needs its own number."""
        only = f", op_attrs = {{sym_name = {syntax.quote(self.function)}}}" if self.function else ""
        return _APPLY.format(
            number=number,
            module=module,
            only=only,
            failures="propagate" if self.must_converge else "suppress",
            sweeps=self.sweeps,
            rewrites=self.rewrites,
            patterns="\n".join(ops_for(self.patterns, compiler)) or "^bb0:",
        )


Trial = Sequence[Script]
"""Scripts to run one after the other."""


def on_copies(stage: StageRecord, trials: Sequence[Trial], to_keep: bool) -> list[Snapshot]:
    """What each trial makes of the stage, all in one run of the compiler.

    The list may end early, and does before a trial that fails. It may even be empty.
    Unless they are `to_keep`, the results are only good to compare: unverified, with no locations.
    """
    # One that must converge may fail quietly, and the next would wait for ever for its turn.
    quiet = (n for n, trial in enumerate(trials, 1) if any(one.must_converge for one in trial))
    trials = trials[: next(quiet, None)]
    run, nested = stage.run, stage.counts.get("builtin.module", 0) + 1
    files = tuple(f"{MARK_PREFIX}trial.{number}" for number in range(len(trials)))
    parts = (
        _ON_A_COPY.format(
            nested=nested,
            last=nested - 1,
            types=", ".join([_ANY] * (nested + 1)),
            body="\n".join(one.ops("%copy", run.compiler, at) for at, one in enumerate(trial)),
            file=file,
            verify=f"transform.verify %copy : {_ANY}" if to_keep else "",
            located=str(to_keep).lower(),
        )
        for trial, file in zip(trials, files, strict=True)
    )
    before, after = stage.remember(_beside_script)
    text = stage.whole(before + _MAIN.format(body="\n".join([*parts, _GIVE_UP])) + after)
    made: list[Snapshot] = []

    def receive(event: SnapshotWritten | TextWritten) -> None:
        assert isinstance(event, SnapshotWritten)
        run.literals.update(event.literals)
        made.append(event.snapshot if event.snapshot.packed else made[-1])

    outcome = run.compiler.run(
        text, _UNCHECKED, seconds=run.seconds, snapshots=files, on_event=receive
    )
    outcome.raise_if_killed()
    return made


def _beside_script(stage: StageRecord) -> tuple[str, str]:
    """The text before and after a script, in a module that holds both it and the stage's."""
    table = stage.table
    aliases = "".join(f"{name} = {value}\n" for name, value in table.aliases.items())
    module = draft.text_of(stage.draft().module, stage.locate_outside)
    return (
        f"{aliases}module attributes {{transform.with_named_sequence}} {{\n{module}\n",
        f"\n}}\n{table.resources}",
    )


def with_script(stage: StageRecord, script: str) -> str:
    """The stage's text with a transform script in it, for the passes of `SCRIPTED`."""
    before, _, after = stage.remember(_around_script)
    return stage.whole(before + script + after)


def _around_script(stage: StageRecord) -> tuple[str, str, str]:
    copy = stage.draft()
    copy.module.attributes = syntax.dictionary(
        {**syntax.entries(copy.module.attributes), "transform.with_named_sequence": ""}
    )
    return copy.text(stage.locate_outside, extra="\0").partition("\0")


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
