"""What is to be compiled, and what is known about where it came from."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.model.table import Frame

Mode = Literal["reverse", "forward"]
Ad = Literal["reverse", "forward", "hvp"]
"""What can be asked of a function. `hvp` is forward mode over reverse mode."""
Host = Literal["jax", "reactant"]
DIAL = "irlens.dial"


class SourceFile(NamedTuple):
    label: str
    """A short name for people: `model.py`, or `In[3]` for a notebook cell."""
    lines: Mapping[int, str]
    """Those that locations mention."""
    text: str = ""
    """All of it, if it is the user's own. It is shown in the explorer, and never saved."""


class Rule(NamedTuple):
    """A `stop_gradient`, `custom_jvp` or `custom_vjp`: JAX obeys it, and lowering loses it."""

    kind: str
    function: str
    """The name of the function that has a custom rule."""
    frame: Frame | None
    """The user's line that calls it."""
    from_library: bool
    """Whether a library defines that function."""
    is_jaxs_own: bool = False
    """One of JAX's own functions has it, and so it gives the true derivative of that function."""
    library_frame: Frame | None = None
    """The line that calls it, if that is in a library which the user's line calls."""


class EnzymeJaxModule(NamedTuple):
    """What Enzyme-JAX hands to its compiler."""

    text: str
    pipeline: str


class Primal(NamedTuple):
    """A function before AD, as `enzyme_jax_ir` would be given it."""

    text: Callable[[], str]
    active_arguments: list[bool]
    active_results: list[bool]


@dataclass(frozen=True)
class WholeCall:
    """A call that uses `enzyme_jax_ir`, of which a Program is only one module."""

    text: Callable[[], str] | None
    """All of it, as XLA gets it. None if Enzyme-JAX does not get that far."""
    arguments: tuple[Any, ...] = ()
    argument_names: Sequence[str] = ()
    result_names: Sequence[str] = ()
    modules: tuple[EnzymeJaxModule, ...] = ()
    """The one that is shown comes first."""
    refusal: Finding | None = None
    """Why Enzyme-JAX gave up before it compiled anything."""


class StaticArgument(NamedTuple):
    """An argument of a traced function whose value is built into the module."""

    position: int
    name: str
    value: str
    """Its `repr`."""

    def check(self, given: object) -> None:
        if repr(given) != self.value:
            raise InputError(
                f"Argument {self.name} is static, and was traced as {self.value[:80]}; "
                f"trace again to have {repr(given)[:80]}."
            )


@dataclass(frozen=True)
class Replay:
    """A traced function as a jaxpr, from which variants of its module can be made."""

    jaxpr: Any
    varied: Sequence[bool]
    """For each of its arguments, whether it is differentiated by."""
    lower: Callable[[Any], str]
    """The module, AD op included, for another jaxpr with the same arguments and results."""
    in_forward_mode: Callable[[], "Program"]
    as_traced: Callable[[], AbstractContextManager[None]]
    """A context with the `jax_enable_x64` of that time."""


@dataclass(frozen=True)
class TracedFunction:
    """What can be asked only of a program that came from a JAX function in this process."""

    by_jax: Callable[[], str] | None = None
    """Lowers the entry function with JAX doing the AD."""
    with_x64: Callable[[], "Program"] | None = None
    """Traces the function anew with `jax_enable_x64`."""
    rules: Callable[[], list[Rule]] = list
    """Those in the code that Enzyme is given."""
    without: Callable[[frozenset[Rule]], str] | None = None
    """Lowers the call with JAX alone, which is kept from seeing these rules."""
    with_dials: Callable[[Sequence[Rule]], str] | None = None
    """Lowers the function before AD, with a custom call `DIAL` + n whose result, unless it is 0,
    moves the values that rule n gives. A rule that no derivative can pass through has none."""
    checkpoints: Callable[[], list[Frame | None]] = list
    """The lines that call a `jax.checkpoint`, in the code that Enzyme is given."""
    primal: Primal | None = None
    whole: WholeCall | None = None
    is_changed: bool = False
    """Whether the module has changes that Enzyme-JAX would not make to the function."""
    call: Any = None
    """The `Call` of `inputs.jax.calling` that was traced."""
    replay: Replay | None = None
    flatten: Callable[..., list[Any]] | None = None
    """From the function's arguments less the static ones, and any cotangents or tangents, to the
    entry function's. It raises InputError if they make the function another program. None for a
    function that uses `enzyme_jax_ir`, whose module is not the function's own."""


class FromFunction(NamedTuple):
    """Lowered from a JAX function, or made by irlens itself."""

    function: TracedFunction | None = None
    """None unless this very module can still be made from it, in this process."""
    static: tuple[StaticArgument, ...] = ()


class FromText(NamedTuple):
    file: str
    """The user's file, or a stand-in such as `<text>`."""
    allows_unregistered: bool = False
    """Whether the input asks for `--allow-unregistered-dialect`."""
    failed_before: str | None = None
    """Why we believe that compiling it failed for the user, as a sentence."""


class FromDumps(NamedTuple):
    """Stages that another compiler wrote, or its error message. No pass was run here."""

    file: str


EDIT = "<edit>"
"""The file that a line of an edited text is said to be in."""
Origin = FromFunction | FromText | FromDumps
_NO_FUNCTION = FromFunction()


@dataclass(frozen=True)
class Program:
    text: str
    """The module. Its lines are numbered as in the user's file."""
    pipeline: str
    title: str
    origin: Origin = field(default=_NO_FUNCTION, compare=False, repr=False)
    mode: Ad | None = None
    sources: Mapping[str, SourceFile] = field(default_factory=dict)
    """Source lines that locations mention. Kept here so that no location makes us open a file."""
    notes: tuple[Finding, ...] = ()
    """What was changed or left out while reading the input."""
    host: Host | None = None
    """Who printed the module, if that shows."""
    pipeline_choice: str = ""
    """Which pipeline this is and why, in a few words."""
    entry: str | None = None
    """The function to run, if that is not the usual one."""
    arguments: tuple[Any, ...] = field(default=(), compare=False, repr=False)
    """Arrays for the entry function, with None where only a shape was given."""
    literals: Mapping[str, bytes] = field(default_factory=dict, compare=False, repr=False)
    """The long constants for which the text has stand-ins."""
    made_from: Mapping[str, str] = field(default_factory=dict, compare=False, repr=False)
    """For an experiment: the input and the edit, whose lines its locations name, by file."""
    is_trusted: bool = field(default=False, compare=False, repr=False)
    """Whether its kernels may run whatever they hold. It is never saved."""

    def derived(self, text: str, pipeline: str) -> "Program":
        """Another module with the same sources and arguments, and no function or past behind it."""
        origin = self.origin
        if isinstance(origin, FromFunction):
            origin = origin._replace(function=None)
        else:
            origin = FromText(origin.file, self.as_text.allows_unregistered)
        return replace(self, text=text, pipeline=pipeline, origin=origin, notes=())

    def with_function(self, function: TracedFunction | None) -> "Program":
        if not isinstance(self.origin, FromFunction):
            return self
        return replace(self, origin=self.origin._replace(function=function))

    @property
    def file(self) -> str | None:
        return None if isinstance(self.origin, FromFunction) else self.origin.file

    @property
    def traced(self) -> TracedFunction | None:
        return self.origin.function if isinstance(self.origin, FromFunction) else None

    @property
    def static(self) -> tuple[StaticArgument, ...]:
        return self.origin.static if isinstance(self.origin, FromFunction) else ()

    @property
    def is_edited(self) -> bool:
        return EDIT in self.made_from

    @property
    def as_text(self) -> FromText:
        """What its text said about itself, which for another origin is nothing."""
        return self.origin if isinstance(self.origin, FromText) else FromText("")

    @property
    def modules(self) -> dict[str, str]:
        """Each module as the user wrote it, by file."""
        own = {} if self.file is None else {self.file: self.text}
        return {**own, **self.made_from}

    @cached_property
    def cells(self) -> dict[str, str]:
        """The name of each notebook cell, such as `In[3]`, by the file that stands for it."""
        return {file: s.label for file, s in self.sources.items() if s.label.startswith("In[")}


class Written(NamedTuple):
    """A module as someone else wrote it, which no compiler has parsed for us."""

    text: str
    file: str | None
    """Where its lines can be found, if anywhere."""
    skipped: int = 0
    """How many lines of that file come before the text."""
    language: Literal["mlir", "hlo"] = "mlir"
