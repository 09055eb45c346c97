"""The Changes that may remove a fault. They can be made to any version of the program."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from irlens.model.program import Program
from irlens.model.table import Frame
from irlens.record.change import Change
from irlens.record.run import Run

Reach = Literal["pipeline", "module", "rule", "call"]
"""How much a remedy touches, from least to most. An option of AD counts with the pipeline."""
Way = Literal["linear", "jacobian"]
"""How JAX's rule is given to Enzyme: as the ops of its linear map, or as a matrix."""
PRICES: dict[Way, str] = {
    "linear": "The rule's linear map is computed in both sweeps.",
    "jacobian": "Its whole Jacobian is computed and kept, at a cost of results times operands.",
}


@dataclass(frozen=True, eq=False)
class Remedy:
    changes: tuple[Change, ...]
    price: str
    """What it costs by its nature, as a sentence."""
    source: str | None = None
    """The `file:line` that it is for."""
    reach: Reach = "pipeline"
    about: Hashable = None
    """A later remedy about the same thing takes this one's place."""
    is_proven: bool = False
    """Whether bisecting showed that it removes a fault, even if another one looks the same."""
    line: str = ""
    """What to write in the pipeline for it, where its words do not say."""
    kept_by: tuple[Change, ...] = ()
    """What to try with it, if it is right and the pipeline undoes it."""

    @property
    def what(self) -> str:
        """As an order, without the place: "leave out the pattern pad_pad"."""
        return ", and ".join(change.words for change in self.changes)

    @property
    def grafts(self) -> dict["Site", Way]:
        return {s: way for c in self.changes if isinstance(c, Graft) for s, way in c.ways.items()}


class Site(NamedTuple):
    """The equations of a jaxpr that do one thing on one line of the user's."""

    frame: Frame | None
    primitive: str
    name: str
    """The function that it calls, else the primitive again."""
    from_library: bool = True


@dataclass(frozen=True, eq=False)
class Graft(Change):
    """Lowers the function anew, with JAX's rule at these sites. It undoes any Graft before it."""

    ways: dict[Site, Way]
    about: str = "give Enzyme JAX's rules"

    @property
    def words(self) -> str:
        return self.about

    def to_program(self, program: Program, run: Run) -> Program:
        from irlens.repair.jax import sites

        traced = program.traced
        if not (traced and traced.replay):
            return program
        with traced.replay.as_traced():  # x64 may have been on for the trace alone
            text = traced.replay.lower(sites.with_grafts(traced.replay, self.ways))
        left = sites.rules_left(traced.replay, self.ways)
        rules = [rule for rule in traced.rules() if rule in left]
        return replace(program.with_function(replace(traced, rules=lambda: rules)), text=text)

    def python(self, run: Run) -> str | None:
        return None
