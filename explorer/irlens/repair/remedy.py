"""One change that may remove a fault. It can be made to any version of the program."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from irlens.ir.draft import Draft
from irlens.model.table import Frame
from irlens.pipeline.steps import Step
from irlens.record.stage import StageRecord

Kind = Literal["pipeline", "option", "loop", "rule", "call"]
"""From the least invasive to the most."""

Way = Literal["linear", "jacobian"]
"""How JAX's rule is given to Enzyme: as the ops of its linear map, or as a matrix."""

PRICES: dict[Way, str] = {
    "linear": "The rule's linear map is computed in both sweeps.",
    "jacobian": "Its whole Jacobian is computed and kept, at a cost of results times operands.",
}

ModuleEdit = Callable[[StageRecord, Draft], None]
"""Changes a draft of the input stage. It raises Refused, with the reason, if it cannot."""


class Site(NamedTuple):
    """The equations of a jaxpr that do one thing on one line of the user's."""

    frame: Frame | None
    primitive: str
    name: str
    """The function that it calls, else the primitive again."""
    from_library: bool = True


@dataclass(frozen=True)
class Remedy:
    kind: Kind
    what: str
    """As an order, without the place: "leave out the pattern pad_pad"."""
    source: str | None
    price: str
    """What it costs by its nature, as a sentence."""
    about: Hashable = None
    """A later remedy about the same thing takes this one's place."""
    edit_steps: Callable[[list[Step]], list[Step]] | None = None
    edit_module: ModuleEdit | None = None
    grafts: tuple[tuple[Site, Way], ...] = ()
    is_proven: bool = False
    """Whether bisecting showed that it removes a fault, even if another one looks the same."""
