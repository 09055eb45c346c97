"""The experiments that have been given a name."""

from collections.abc import Callable, Iterator, MutableMapping
from typing import TYPE_CHECKING

from irlens.api.shown import Shown
from irlens.model.document import Document, Sentence
from irlens.state.family import Family
from irlens.state.trace_state import TraceState

if TYPE_CHECKING:
    from irlens.api.trace import Trace


class Experiments(Shown, MutableMapping[str, "Trace"]):
    """A dict of what `edit`, `apply` and `without` made of one trace, by names of your choice.

    They are shown in the explorer, and saved with the trace.
    """

    def __init__(self, family: Family, trace_of: Callable[[TraceState], "Trace"]) -> None:
        self._family, self._trace_of = family, trace_of

    def __getitem__(self, name: str) -> "Trace":
        return self._trace_of(self._family.get(name))

    def __setitem__(self, name: str, trace: "Trace") -> None:
        self._family.name(name, getattr(trace, "state", None))

    def __delitem__(self, name: str) -> None:
        self._family.delete(name)

    def __contains__(self, name: object) -> bool:
        return name in self._family.named

    def __iter__(self) -> Iterator[str]:
        return iter(self._family.named)

    def __len__(self) -> int:
        return len(self._family.named)

    def document(self) -> Document:
        first, plans = self._family.first.run, self._family.plans.items()
        each = [Sentence(plan.describe(first), label=name) for name, plan in plans]
        return Document("", each or [Sentence("No experiment has been named.")])
