"""One op of a stage."""

from dataclasses import dataclass

from irlens.analyses import activity, rules, sharding
from irlens.analyses.kernels import Launch, launch
from irlens.analyses.sharding import Sharding
from irlens.ir import literals, symbols
from irlens.model.finding import inert
from irlens.model.table import NONE
from irlens.record import derivatives, history, sources
from irlens.record.stage import StageRecord
from irlens.surveys.experiment import pattern_names


@dataclass(frozen=True, repr=False)
class Op:
    """One op of a stage."""

    record: StageRecord
    index: int

    @property
    def name(self) -> str:
        """Such as `stablehlo.tanh`."""
        return self.record.table.ops[self.index].name

    @property
    def line(self) -> int:
        """In the stage's text, counted from 1."""
        return self.record.listing.starts[self.index] + 1

    @property
    def text(self) -> str:
        """That line, with long constants cut short."""
        return literals.abridge(self.record.listing.lines[self.line - 1].strip())

    @property
    def types(self) -> tuple[str, ...]:
        """The types of its results."""
        table = self.record.table
        return table.types(table.ops[self.index].results)

    @property
    def operands(self) -> list["Op | None"]:
        """The op that defines each operand; None for a block argument."""
        table = self.record.table
        values = (table.values[value] for value in table.ops[self.index].operands)
        return [Op(self.record, value.op) if value.block == NONE else None for value in values]

    @property
    def users(self) -> list["Op"]:
        """The ops that use its results."""
        table = self.record.table
        users = {user for value in table.ops[self.index].results for user in table.users[value]}
        return [Op(self.record, user) for user in sorted(users)]

    @property
    def source(self) -> str | None:
        """`file:line` in the user's code, else in the input file."""
        source = sources.source(self.record, self.index)
        return str(source) if source else None

    @property
    def shardings(self) -> list[Sharding | None]:
        """For each result, or for each argument of a function.

        Each has `tiles` (the pieces of each dimension), `devices` (in row-major order) and `text`.
        """
        table = self.record.table
        values = table.ops[self.index].results
        if symbols.is_function(table.ops[self.index]):
            values = next(
                (table.blocks[b].arguments for b in table.blocks_of.get(self.index, ())), ()
            )
        return list(map(sharding.of_stage(self.record)[0].get, values))

    @property
    def launch(self) -> Launch | None:
        """For `enzymexla.kernel_call`: its kernel, grid, block, shared memory and cluster.

        The fields are `grid`, `block`, `shared_memory` and `cluster`.
        """
        return launch(self.record.table, self.index, self.record.value_names)

    @property
    def active(self) -> bool | None:
        """In the module that AD gets: whether Enzyme takes the op for active. None elsewhere.

        It is the verdict of `print-activity-analysis`. An op is active if it is so in any call of
        its function. For nested AD it is an estimate.
        """
        found = activity.of(self.record)
        return self.index in found.ops if found else None

    @property
    def phase(self) -> str | None:
        """After AD: `forward` or `reverse`, or in forward mode `primal` or `tangent`."""
        roles = derivatives.roles(self.record)
        return (roles.phases[self.index] or None) if roles else None

    @property
    def primal(self) -> "Op | None":
        """After AD: the op before AD that this one copies or differentiates."""
        roles = derivatives.roles(self.record)
        if roles is None or roles.primals[self.index] == NONE:
            return None
        return Op(roles.before_ad, roles.primals[self.index])

    @property
    def rule(self) -> str | None:
        """Enzyme's rule for it as formulas, before AD; after AD, the rule for its primal op.

        `x` is the operand, `y` the result, and `d` marks a derivative.
        """
        return rules.of(self.record, self.index)

    @property
    def pattern(self) -> str | None:
        """The pattern that made it. None if it came with the input, or from a pass or a fold."""
        return pattern_names.plain(pattern_names.maker(self.record, self.index))

    @property
    def history(self) -> list[tuple[str, "Op"]]:
        """Each step that made or changed this op, with the op as it left it. Earliest first."""
        return [
            (stage.name, Op(stage, op))
            for stage, op in history.ancestry(self.record, self.index)
            if stage.previous is None or stage.links.changes[op] in ("added", "changed")
        ][::-1]

    def __repr__(self) -> str:
        return inert(f"<Op {self.name}, line {self.line}: {self.text[:100]}>")
