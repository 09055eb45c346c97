"""From the beginning of a NaN in any stage, to the user's op that causes it and the reason."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from irlens.analyses import iterations
from irlens.checks.run.wording import number
from irlens.execute import domains, elements, origins
from irlens.execute.elements import Index
from irlens.execute.flow import Element, NotKept
from irlens.execute.origins import Trail
from irlens.execute.watching import Spot, WatchedRun
from irlens.ir import tensors
from irlens.ir.tensors import Array
from irlens.model.errors import Refused
from irlens.model.table import NONE
from irlens.record import derivatives, history, sources
from irlens.record.stage import StageRecord

_SIGNS = {"multiply": "*", "divide": "/", "add": "+", "subtract": "-", "power": "**"}
_NAMES = {"exponential": "exp", "log_plus_one": "log1p", "exponential_minus_one": "expm1"}


class Origin(NamedTuple):
    stage: StageRecord
    op: int
    reason: str
    is_masked: bool = False
    """Whether the op is in a branch that a select does not take."""
    is_in_arguments: bool = False
    spoilt_by: str = ""
    """Such as `0 * inf`, if that made a NaN of an infinity on the way."""
    shown_at: tuple[StageRecord, Spot] | None = None
    """The iteration and element that the reason names: of `op`, unless a pass has reshaped it."""


class _OpAtEdge(NamedTuple):
    """The user's op at the edge of its domain, or past it."""

    op: int
    time: int
    at: Index
    operands: list[complex]
    result: complex


class Explainer:
    """`watched` holds the NaN. `first` is the user's module, and `arguments` are for its entry."""

    def __init__(
        self,
        watched: WatchedRun,
        first: StageRecord,
        arguments: Sequence[Array] | None,
        names: Sequence[str],
    ) -> None:
        self._watched, self._first, self._arguments, self._names = watched, first, arguments, names
        self._flow, self._stage = watched.flow, watched.stage
        self._is_ours = self._stage.run is first.run
        self._roles = derivatives.roles(self._stage) if self._is_ours else None

    def cause(self, trail: Trail) -> Origin:
        if trail.start == "unknown":
            return self._best_guess()
        begin, spoilt = trail.steps[0], origins.first_nan(self._flow, trail)
        by = self._arithmetic(spoilt) if spoilt else ""
        if trail.start == "op":
            branch = self._untaken_branch(trail)
            cause = self._made_by_op(begin, branch)
            return cause._replace(is_masked=bool(branch), spoilt_by=by)
        ops = (self._flow.maker(step) for step in ([spoilt] if spoilt else trail.steps[1:]))
        user = next((op for op in ops if op != NONE and not self._only_moves(op, trail)), NONE)
        value = number(self._flow.number(begin))
        if trail.start == "argument":
            position = self._stage.table.values[begin.value].position
            name = self._names[position] if position < len(self._names) else ""
            what = f"{name}{_index(begin.at)}" if name else f"{position}{_index(begin.at, ' at ')}"
            reason = f"it came in with the argument {what}, which is {value}"
        else:
            selects = (op for s in trail.steps if self._is_select(op := self._flow.maker(s)))
            place = self._line(next(selects, self._flow.maker(begin)))
            reason = f"the {value} is a constant that is put in{place}"
        reason += self._untaken_branch(trail, ", and is used")
        origin = Origin(*self._users_op(user), reason, False, trail.start == "argument", by)
        if user == NONE or origin.is_in_arguments:
            return origin
        made = spoilt or next(step for step in trail.steps if self._flow.maker(step) == user)
        shown_at = self._shown_at(made, self._primal(self._suspects(user)))
        return origin._replace(shown_at=shown_at)

    def _only_moves(self, op: int, trail: Trail) -> bool:
        if trail.start == "constant" and self._is_select(op):
            return False
        return elements.short_name(self._stage.table.ops[op]) in elements.MOVING

    def _is_select(self, op: int) -> bool:
        return op != NONE and self._stage.table.ops[op].name == "stablehlo.select"

    def _best_guess(self) -> Origin:
        reason = "it could not be followed back, because not all values could be kept"
        if (spot := self._watched.first_made()) is None:
            return Origin(self._first, NONE, reason)
        reason += f"; this op is the first to make one{_place(self._watched, spot)}"
        return Origin(*self._users_op(spot.op), reason, shown_at=(self._stage, spot))

    def _made_by_op(self, begin: Element, branch: str) -> Origin:
        maker = self._flow.maker(begin)
        stage, op = self._users_op(maker)
        is_added = self._roles is not None and self._roles.phases[maker] in ("reverse", "tangent")
        suspects = self._suspects(maker)
        primal = self._primal(suspects)
        if primal and (seen := self._op_at_edge(primal, suspects, begin)):
            name = _name(self._first, seen.op)
            call = _spelled(name, seen.operands)
            if np.isfinite(seen.result):
                what = f"this {name} has no finite derivative{branch}: at {call}"
                what += f" its rule computes {self._arithmetic(begin)}"
            else:
                what = f"this {name} {_verb(name, seen.operands, seen.result)}"
                what += f"{branch}: {call} = {number(seen.result)}"
            spot = Spot(seen.op, 0, seen.time, seen.at)
            reason = what + _place(primal, spot)
            return Origin(self._first, seen.op, reason, shown_at=(self._first, spot))
        name, value = _name(stage, op), number(self._flow.number(begin))
        subject = f"the derivative of this {name}" if is_added else f"this {name}"
        place = _place(self._watched, self._watched.spot_of(begin))
        reason = f"{subject} gives {self._arithmetic(begin)} = {value}{place}{branch}"
        return Origin(stage, op, reason, shown_at=self._shown_at(begin, primal))

    def _users_op(self, op: int) -> tuple[StageRecord, int]:
        """The op of the input that this one copies or differentiates, as far as that is known."""
        stage = self._stage
        if op == NONE or not self._is_ours:
            return stage, op
        if self._roles and self._roles.primals[op] != NONE:
            stage, op = self._roles.before_ad, self._roles.primals[op]
        line, found = sources.source(stage, op), (stage, op)
        for earlier, old in history.ancestry(stage, op):
            record = earlier.table.ops[old]
            is_same = record.name == stage.table.ops[op].name
            computes = elements.short_name(record) not in elements.MOVING
            if is_same or (computes and sources.source(earlier, old) == line):
                found = earlier, old
        return found

    def _suspects(self, maker: int) -> list[int]:
        """JAX does not say which op a piece of its derivative belongs to, only which line."""
        stage, op = self._users_op(maker)
        if self._is_ours:
            return [op] if stage.base is self._first.base else []
        table, line = self._first.table, sources.source(stage, op)
        on_line = [
            index
            for index, record in enumerate(table.ops)
            if len(record.results) == 1
            and elements.short_name(record) not in (*elements.MOVING, "constant")
            and (line is None or str(sources.source(self._first, index)) in (str(line), "None"))
        ]
        return sorted(on_line, key=lambda i: table.ops[i].name != stage.table.ops[op].name)

    def _primal(self, suspects: list[int]) -> WatchedRun | None:
        """Run the user's function itself, whose loops and shapes no pass has changed."""
        if not suspects or self._arguments is None:
            return None
        if self._stage.base is self._first.base:
            return self._watched
        ops = [self._first.table.ops[op] for op in suspects]
        wanted = {value for op in ops for value in (*op.operands, *op.results)}
        try:
            return WatchedRun(self._first, self._arguments, wanted, primal_only=True)
        except Refused:
            return None

    def _op_at_edge(
        self, primal: WatchedRun, suspects: list[int], begin: Element
    ) -> _OpAtEdge | None:
        time, times = self._forward_time(begin), self._watched.seen[begin.value].count
        name = self._stage.table.ops[self._flow.maker(begin)].name
        found: list[_OpAtEdge] = []
        for op in suspects:
            # If a copy of the op made it, the op is past its edge, and was not merely on it.
            is_copy = self._first.table.ops[op].name == name
            past = (
                list(_at_edge(primal, op, begin.at, time, times, only_past=True)) if is_copy else []
            )
            found += past or _at_edge(primal, op, begin.at, time, times, only_past=False)
        return next((seen for seen in found if seen.at == begin.at), found[0] if found else None)

    def _shown_at(self, element: Element, primal: WatchedRun | None) -> tuple[StageRecord, Spot]:
        """In the user's op, if that has as many iterations and elements as the op that made it."""
        if primal and self._is_ours:
            _, op = self._users_op(self._flow.maker(element))
            count = self._watched.seen[element.value].count
            shape = self._stage.table.values[element.value].type.shape
            for position, value in enumerate(self._first.table.ops[op].results):
                theirs, type_ = primal.seen.get(value), self._first.table.values[value].type
                if theirs and (theirs.count, type_.shape) == (count, shape):
                    return self._first, Spot(op, position, self._forward_time(element), element.at)
        return self._stage, self._watched.spot_of(element)

    def _forward_time(self, element: Element) -> int:
        iteration = iterations.number(self._watched, element.value, element.visit.time)
        return element.visit.time if iteration is None else iteration

    def _untaken_branch(self, trail: Trail, lead: str = "") -> str:
        for select in origins.masking_selects(self._flow, trail):
            op, visit = self._flow.maker(select), select.visit
            stage, primal = self._users_op(op)
            if stage.table.ops[primal].name != "stablehlo.select":
                continue  # a derivative rule's own guard
            table = self._stage.table
            if self._roles:
                is_adjoint = self._roles.phases[op] == "reverse"
            else:  # JAX did the AD, and its `where` is a function that many lines may call
                is_called = visit.outer and table.ops[visit.holder].name == "func.call"
                ops = [op, visit.holder] if is_called else [op]
                is_adjoint, op = any("transpose(" in table.places[i].label for i in ops), ops[-1]
            if not is_adjoint:
                continue
            word = "select" if self._first.run.program.file else "where"
            return f"{lead} in the branch that the {word}{self._line(op)} does not take"
        return ""

    def _line(self, op: int) -> str:
        source = sources.source(self._stage, op)
        return f" on line {source.line}" if source else ""

    def _arithmetic(self, element: Element) -> str:
        """What an op did to give this element, such as `0 * inf`."""
        op = self._flow.maker(element)
        name = _name(self._stage, op)
        with suppress(NotKept):
            inputs = self._flow.inputs(element, lambda part: np.ones(np.shape(part), bool))
            if len(inputs) == len(self._stage.table.ops[op].operands):
                return _spelled(name, [self._flow.number(other) for other in inputs])
        return f"{name}(…)"


def _at_edge(
    primal: WatchedRun, op: int, at: Index, time: int, times: int, only_past: bool
) -> Iterator[_OpAtEdge]:
    """The element and time that are given, if the op fails there, and else its first failure."""
    table = primal.stage.table
    record = table.ops[op]
    values = [primal.seen.get(value) for value in (*record.operands, record.results[0])]
    if (last := values[-1]) is None or not all(seen and seen.arrays for seen in values):
        return
    if tensors.kind(last.arrays[0].dtype) not in "fc" or not record.operands:
        return
    edge = domains.edge(elements.short_name(record), last.arrays[0].dtype)
    for when in [*([time] if last.count == times else []), *range(len(last.arrays))]:
        # A value from outside the loop was computed only once.
        kept = [s.arrays[when if s.count > 1 else 0 :][:1] for s in values if s]
        if not all(kept) or len({one[0].shape for one in kept}) > 1:
            continue
        *operands, result = (tensors.widest(one[0]) for one in kept)
        fails = ~np.isfinite(result) | (edge.holds(operands) if edge and not only_past else False)
        fails = np.asarray(fails & np.all(np.isfinite(operands), axis=0))
        if fails.any():
            fits = len(at) == fails.ndim and all(np.less(at, fails.shape))
            here = at if fits and fails[at] else tuple(map(int, np.argwhere(fails)[0]))
            numbers = [operand[here].item() for operand in operands]
            yield _OpAtEdge(op, when, here, numbers, result[here].item())
            return


def _name(stage: StageRecord, op: int) -> str:
    name = elements.short_name(stage.table.ops[op])
    return _NAMES.get(name, name)


def _spelled(name: str, operands: Sequence[complex]) -> str:
    words = [number(operand or 0) for operand in operands]
    if name == "multiply" and operands[-1] == 0:
        words.reverse()
    return f" {_SIGNS[name]} ".join(words) if name in _SIGNS else f"{name}({', '.join(words)})"


def _verb(name: str, operands: Sequence[complex], result: complex) -> str:
    if name == "divide" and operands[1] == 0:
        return "is by zero"
    if np.isnan(result):
        return "is outside its domain"
    return "is at a pole" if abs(operands[0]) in (0, 1) else "overflows"


def _index(at: Index, lead: str = "") -> str:
    return f"{lead}{list(at)}" if at else ""


def _place(watched: WatchedRun, spot: Spot) -> str:
    value = watched.stage.table.ops[spot.op].results[spot.result]
    when = iterations.words(watched, value, spot.time)
    return _index(spot.at or (), ", at element ") + (when and f", in {when}")
