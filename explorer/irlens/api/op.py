"""One op of a stage."""

from dataclasses import dataclass

from irlens.analyses import activity, rules, sharding
from irlens.analyses.kernels import Launch, launch
from irlens.analyses.sharding import Sharding
from irlens.experiment import pattern_names
from irlens.ir import literals, symbols
from irlens.model.finding import inert
from irlens.model.table import NONE
from irlens.record import derivatives, history, sources
from irlens.record.stage import StageRecord


@dataclass(frozen=True, repr=False)
class Op:
    _stage: StageRecord
    _index: int

    @property
    def name(self) -> str:
        return self._stage.table.ops[self._index].name

    @property
    def line(self) -> int:
        """In the stage's text, counted from 1."""
        return self._stage.listing.starts[self._index] + 1

    @property
    def text(self) -> str:
        """That line, with long constants cut short."""
        return literals.abridge(self._stage.listing.lines[self.line - 1].strip())

    @property
    def types(self) -> tuple[str, ...]:
        """The types of its results."""
        table = self._stage.table
        return table.types(table.ops[self._index].results)

    @property
    def operands(self) -> list["Op | None"]:
        """The op that defines each operand; None for a block argument."""
        table = self._stage.table
        values = (table.values[value] for value in table.ops[self._index].operands)
        return [Op(self._stage, value.op) if value.block == NONE else None for value in values]

    @property
    def users(self) -> list["Op"]:
        table = self._stage.table
        users = {user for value in table.ops[self._index].results for user in table.users[value]}
        return [Op(self._stage, user) for user in sorted(users)]

    @property
    def source(self) -> str | None:
        """`file:line` in the user's code, else in the input file."""
        source = sources.source(self._stage, self._index)
        return str(source) if source else None

    @property
    def shardings(self) -> list[Sharding | None]:
        """For each result, or for each argument of a function."""
        table = self._stage.table
        values = table.ops[self._index].results
        if symbols.is_function(table.ops[self._index]):
            values = next(
                (table.blocks[b].arguments for b in table.blocks_of.get(self._index, ())), ()
            )
        return list(map(sharding.of_stage(self._stage)[0].get, values))

    @property
    def launch(self) -> Launch | None:
        """For `enzymexla.kernel_call`: its kernel, grid, block, shared memory and cluster."""
        return launch(self._stage.table, self._index, self._stage.value_names)

    @property
    def active(self) -> bool | None:
        """In the module that AD gets: whether Enzyme takes the op for active. None elsewhere."""
        found = activity.of(self._stage)
        return self._index in found.ops if found else None

    @property
    def phase(self) -> str | None:
        """After AD: `forward` or `reverse`, or in forward mode `primal` or `tangent`."""
        roles = derivatives.roles(self._stage)
        return (roles.phases[self._index] or None) if roles else None

    @property
    def primal(self) -> "Op | None":
        """After AD: the op before AD that this one copies or differentiates."""
        roles = derivatives.roles(self._stage)
        if roles is None or roles.primals[self._index] == NONE:
            return None
        return Op(roles.before_ad, roles.primals[self._index])

    @property
    def rule(self) -> str | None:
        """Enzyme's rule for it as formulas, before AD; after AD, the rule for its primal op."""
        return rules.of(self._stage, self._index)

    @property
    def pattern(self) -> str | None:
        """The pattern that made it. None if it came with the input, or from a pass or a fold."""
        return pattern_names.plain(pattern_names.maker(self._stage, self._index))

    @property
    def history(self) -> list[tuple[str, "Op"]]:
        """Each step that made or changed this op, with the op as it left it. Earliest first."""
        return [
            (stage.name, Op(stage, op))
            for stage, op in history.ancestry(self._stage, self._index)
            if stage.previous is None or stage.links.changes[op] in ("added", "changed")
        ][::-1]

    def __repr__(self) -> str:
        return inert(f"<Op {self.name}, line {self.line}: {self.text[:100]}>")
