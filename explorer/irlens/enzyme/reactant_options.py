"""The options of Reactant's compiler that irlens follows, under Reactant's own names."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, get_args

from irlens.model.errors import InputError
from irlens.pipeline.tree import Pass

PREFIX = "reactant:"
Direction = Literal["none", "up", "down"]
Setting = bool | str | tuple[str, ...]


@dataclass(frozen=True)
class Options:
    """With the defaults of Reactant's `CompileOptions`."""

    optimization_passes: str = "all"
    raise_: bool | str = False
    """Whether kernels are raised, or the passes that run in place of the raising."""
    raise_first: bool = False
    no_nan: bool = False
    all_finite: bool = False
    transpose_propagate: Direction = "up"
    reshape_propagate: Direction = "up"
    disable_scatter_gather_optimization_passes: bool = False
    disable_pad_optimization_passes: bool = False
    disable_structured_tensors_detection_passes: bool = True
    excluded_passes: tuple[str, ...] = ()
    """In spite of its name, these are patterns."""

    @property
    def changed(self) -> dict[str, Setting]:
        """Those that do not have their default."""
        own = {key: getattr(self, field.name) for key, field in _FIELDS.items()}
        return {key: value for key, value in own.items() if value != _FIELDS[key].default}

    def excluding(self, patterns: tuple[str, ...]) -> "Options":
        return replace(self, excluded_passes=tuple(dict.fromkeys(self.excluded_passes + patterns)))


_FIELDS = {field.name.rstrip("_"): field for field in fields(Options)}
KEYS = tuple(_FIELDS)[1:]
"""What may stand between the braces of `reactant:all{no_nan=true}`."""


def read(named: Pass) -> Options:
    if unknown := named.without_options(*KEYS).options:
        raise InputError(f"{named.name} has no option {unknown!r}, only {', '.join(KEYS)}.")
    texts = ((key, text) for key in KEYS if (text := named.option(key)) is not None)
    given = {_FIELDS[key].name: _setting(key, text) for key, text in texts}
    return Options(named.name.removeprefix(PREFIX), **given)


def _setting(key: str, text: str) -> Any:
    if key == "excluded_passes":
        return tuple(name.strip() for name in text.split(",") if name.strip())
    choices: dict[str, Setting] = {"true": True, "false": False}
    if key.endswith("_propagate"):
        choices = {direction: direction for direction in get_args(Direction)}
    if text not in choices and key != "raise":
        raise InputError(f"Reactant's option {key} is {' or '.join(choices)}, not {text!r}.")
    return choices.get(text, text)
