"""What AD made of each op: its sweep, its primal op, and the passes inside the AD step."""

import re
import threading
from dataclasses import replace
from typing import NamedTuple

from irlens.engine import tools
from irlens.engine.compiler import snapshot_pass
from irlens.engine.protocol import TextWritten
from irlens.enzyme import ad_request, ad_sweeps
from irlens.enzyme.ad_sweeps import Phase
from irlens.ir import generic, sketch, symbols, syntax
from irlens.matching.lineage import Links
from irlens.model.errors import Refused
from irlens.model.program import Mode
from irlens.model.table import NONE, Table
from irlens.pipeline.tree import Nest, Pipeline
from irlens.record import ordering
from irlens.record.recording import raising_first
from irlens.record.run import Run
from irlens.record.stage import StageRecord, from_text_alone

_FUNCTION_START = re.compile(r'(?<=\))\n?(?="\w+\.func"\(\))')
_inner_lock = threading.Lock()
_ADDED: tuple[Phase, ...] = ("reverse", "tangent")


class Roles(NamedTuple):
    before_ad: StageRecord
    phases: list[Phase]
    primals: list[int]
    """For each op, the op of `before_ad` that it copies or differentiates."""
    owners: list[int]
    """The same, but the sum of an argument's gradient, which has no primal, goes with its term."""


def roles(stage: StageRecord) -> Roles | None:
    """None before AD."""
    if not any(_is_ad(earlier) for earlier in stage.chain()):
        return None
    return stage.inherit(_roles)


def links(stage: StageRecord, copies_only: bool = False) -> Links:
    """The stage's links, except that across AD an op leads into the derivative function.

    The function that it stands in is still there, but the next inliner deletes it. An op
    that was not copied leads to its adjoint or, with `copies_only`, nowhere.
    """
    found = roles(stage) if _is_ad(stage) and stage.changed else None
    if found is None:
        return stage.links
    before, forward, fates = found.before_ad.table, [*stage.links.forward], [*stage.links.fates]
    copies: set[int] = set()
    for op, (phase, primal) in enumerate(zip(found.phases, found.primals, strict=True)):
        if not phase or primal == NONE or primal in copies or not before.ops[primal].results:
            continue
        is_copy = phase not in _ADDED and stage.table.ops[op].name == before.ops[primal].name
        forward[primal], fates[primal] = op if is_copy or not copies_only else NONE, "rewritten"
        if is_copy:
            copies.add(primal)
    return replace(stage.links, forward=forward, fates=fates)


def inner_run(run: Run, index: int) -> Run:
    """The passes inside the AD step that makes stage `index`, on the derivative functions."""
    with _inner_lock:
        if index not in run.inner:
            run.inner[index] = _start_inner(run, index)
    return run.inner[index]


def _start_inner(run: Run, index: int) -> Run:
    step, tapped = run.steps[index - 1], run.raw_derivatives[index]
    if lead := raising_first(step):
        whole = _run_on(run, index, _unraised(run, index), step.inner)
        if whole.stages[0].snapshot:
            return whole
    return _run_on(run, index, tapped, step.inner[len(lead) :])


def _unraised(run: Run, index: int) -> str:
    before, mark, texts = run.stages[index - 1], run.raw_mark(index), []
    run.compiler.run(
        before.whole(before.draft().text(before.locate)),
        (run.steps[index - 1].first.with_option("postpasses", str(snapshot_pass(mark))),),
        seconds=run.seconds,
        text_files=(mark,),
        on_event=lambda event: texts.append(event.text) if isinstance(event, TextWritten) else None,
    )
    return "".join(texts)


def _run_on(run: Run, index: int, functions: str, passes: Pipeline) -> Run:
    """The module's other functions become declarations, because inner passes never see them."""
    before = run.stages[index - 1]
    draft = before.draft()
    for function in draft.module.body.ops:
        if function.name == "func.func":
            function.regions = [[]]
            function.set(sym_visibility='"private"')
    text = draft.text(before.locate, extra=_one_to_a_line(functions))
    program = run.program.derived(text, str(Nest("func.func", passes)))
    return Run(program, run.compiler, run.seconds, outer=before, input_name="differentiate").start()


def _one_to_a_line(functions: str) -> str:
    return _FUNCTION_START.sub("\n", functions.strip())


def _is_ad(stage: StageRecord) -> bool:
    return stage.step.is_ad if stage.step else stage.name == "differentiate"


def _roles(stage: StageRecord) -> Roles | None:
    if stage.previous is None:
        return None
    table = stage.table
    if _is_ad(stage):
        tapped = stage.index in stage.run.raw_derivatives
        marked = stage.remember(_phases_through_marks) if tapped else _phases_in(table, stage)
        before_ad = stage.previous
        phases: list[Phase] = [marked.get(op, "") for op in range(len(table.ops))]
        primals = [parents[0] if parents else NONE for parents in stage.parents]
        owners = [*primals]
    elif earlier := stage.previous.inherit(_roles):
        before_ad = earlier.before_ad
        # An op that is fused from both sweeps runs in the later one.
        origins = [
            max(parents, key=lambda op: earlier.phases[op] in _ADDED, default=NONE)
            for parents in stage.parents
        ]
        phases = ["" if op == NONE else earlier.phases[op] for op in origins]
        primals = [NONE if op == NONE else earlier.primals[op] for op in origins]
        owners = [NONE if op == NONE else earlier.owners[op] for op in origins]
    else:
        return None

    for index, op in enumerate(table.ops):
        if symbols.is_constant(op) or op.name.endswith(".return"):
            phases[index], primals[index], owners[index] = "", NONE, NONE
    # One derivative's forward sweep may well read the reverse sweep of another.
    if "reverse" in phases and before_ad.counts.get("enzyme.autodiff", 0) <= 1:
        _overrule(table, phases, owners)
    for index, op in enumerate(table.ops):
        if symbols.is_constant(op) or op.name.endswith(".return"):
            continue
        if not phases[index] and index:
            # The ops that fill and read a loop's tape have no location.
            phases[index] = phases[op.parent]
        if phases[index] == "reverse" and owners[index] == NONE and op.name.endswith(".add"):
            # Nor has the sum of an argument's gradient.
            terms = [table.values[value] for value in op.operands]
            makers = [v.op for v in terms if v.block == NONE and phases[v.op] == "reverse"]
            owners[index] = owners[makers[-1]] if makers else NONE
    return Roles(before_ad, phases, primals, owners)


def _overrule(table: Table, phases: list[Phase], owners: list[int]) -> None:
    """A rewrite may give a primal op's location to an op that needs an adjoint, and vice versa."""
    plain = {
        index: op
        for index, op in enumerate(table.ops)
        if phases[index] in ("forward", "reverse") and owners[index] != NONE and not op.regions
    }
    readers = {
        index: [user for value in op.results for user in table.users[value] if user in plain]
        for index, op in plain.items()
    }
    reverse = ordering.reverse_sweep(readers, phases)
    for index in plain:
        phases[index] = "reverse" if index in reverse else "forward"


def _mode_of(name: str, stage: StageRecord) -> Mode | None:
    """Of a function in an AD step's result. None if AD did not make it."""
    assert stage.previous is not None
    wrap = next(iter(ad_request.in_steps([stage.step])), None)
    if wrap and name == wrap.result_name:
        return wrap.mode
    if name in stage.previous.remember(_function_names):
        return None
    return "forward" if name.startswith("fwd") else "reverse"


def _function_names(stage: StageRecord) -> set[str]:
    return set(symbols.functions(stage.table))


def _phases_in(table: Table, stage: StageRecord) -> dict[int, Phase]:
    """The phases in the derivative functions of `table`, which no pass has touched yet."""
    before = stage.previous
    assert before is not None

    def origin(op: int) -> tuple[int, str] | None:
        parents = before.marked(table.places[op].marks)
        return (parents[0], before.table.ops[parents[0]].name) if parents else None

    phases: dict[int, Phase] = {}
    for name, function in symbols.functions(table).items():
        if mode := _mode_of(name, stage):
            phases |= ad_sweeps.classify(table, function, mode, origin)
    return phases


@from_text_alone
def _phases_through_marks(stage: StageRecord) -> dict[int, Phase]:
    """Each op's location also holds its line in the function as it was before the inner passes."""
    table, mark, raw = stage.table, stage.run.raw_mark(stage.index), _raw_phases(stage)
    phases: dict[int, Phase] = {}
    for name, function in symbols.functions(table).items():
        if name not in raw:
            continue
        for op in range(function + 1, table.ends[function]):
            rows = (m.row for m in table.places[op].marks if m.snapshot == mark)
            found: list[Phase] = [raw[name].get(row, "") for row in rows]
            phases[op] = max(found, key=lambda phase: phase in _ADDED, default="")
    return phases


def _raw_phases(stage: StageRecord) -> dict[str, dict[int, Phase]]:
    """For each function as AD left it, the phase of each of its lines.

    It is several times as long as what the inner passes make of it. In reverse mode its blocks
    tell the sweeps apart, so it need not be parsed.
    """
    functions = _FUNCTION_START.split(stage.run.raw_derivatives[stage.index].strip())
    named = {_name_of(text): text for text in reversed(functions)}
    if all(name and _mode_of(name, stage) == "reverse" for name in named):
        return {name: _sweeps_by_row(text) for name, text in named.items()}

    text = "\n".join(['"builtin.module"() ({', *functions, "}) : () -> ()\n"])
    try:
        raw = tools.read_table(text)
    except Refused:
        raw = sketch.sketch(text)[0]
    phases = _phases_in(raw, stage)
    return {
        name: {
            raw.rows[op] - raw.rows[function] + 1: phases.get(op, "")
            for op in range(function + 1, raw.ends[function])
        }
        for name, function in symbols.functions(raw).items()
    }


def _name_of(function: str) -> str:
    """Empty if its first line does not tell."""
    head = "".join(op.properties for op in generic.scan(function.partition("\n")[0]))
    return syntax.unquote(syntax.entries(head).get("sym_name", ""))


def _sweeps_by_row(function: str) -> dict[int, Phase]:
    end = function.count("\n") + 1
    turn = min(ad_sweeps.reverse_blocks(generic.block_rows(function)), default=end)
    return {row: "forward" if row < turn else "reverse" for row in range(2, end)}
