"""The grafts that the program itself calls for, whether or not an input has shown a fault.

No input may have had a tie, an infinity or an index out of range, or have taken a certain branch.
So Enzyme keeps its own rule only where that is known to be JAX's on all of those.
"""

from collections.abc import Collection
from typing import Any, NamedTuple

import jax

from irlens.checks.run.jax import dropped_rules
from irlens.inputs.jax import equations, rules
from irlens.inputs.jax.equations import Equation
from irlens.model.errors import Refused
from irlens.model.finding import Finding, not_checked
from irlens.model.program import Ad, Rule
from irlens.model.words import listed
from irlens.record.changes import LeaveOut
from irlens.record.run import Run
from irlens.repair.jax import sites
from irlens.repair.remedies.pipelines import OPTIMISES_LESS
from irlens.repair.remedy import PRICES, Graft, Remedy, Site

TRUSTED = frozenset(
    """
    add add_any sub mul neg square integer_pow sqrt rsqrt cbrt exp exp2 expm1 log log1p
    tanh atan2 erf erfc sign floor ceil round rem real imag complex conj
    select_n convert_element_type dot_general conv_general_dilated reduce_sum cumsum
    broadcast_in_dim reshape squeeze transpose slice concatenate split rev stack unstack tile
    dynamic_slice dynamic_update_slice copy name sharding_constraint device_put
    """.split()  # noqa: SIM905
)
"""The primitives for which Enzyme's rule gives JAX's derivative, wherever that is finite."""

TRUSTED_IN_REVERSE = ("div", "reduce_window_max", "reduce_window_min")

TRUSTED_IF_REAL = ("abs", "sin", "cos")
"""Of a complex number, `abs` has the slope NaN at 0. JAX lowers the others with a select on whether
the real part is 0, which loses the slope there."""

UNSAFE_PATTERNS = (
    "select_known_predicate_operand",  # undoes the guard in where(c, f(where(c, x, 0)), 0)
    "compare_select_simplify",  # makes a maximum of a select, which differs at a tie and a NaN
    "log_simplify",  # changes where a logarithm is defined
    "mul_simplify",  # this and the next three take 0 * NaN for 0
    "mul_zero_pad",
    "div_zero_pad",
    "zero_product_reshape_pad",
)
"""Those that are right for most values, and so pass a test."""

_MOST_NAMED = 6


class Precautions(NamedTuple):
    remedy: Remedy | None = None
    doubts: tuple[Finding, ...] = ()
    """One for each rule that Enzyme cannot be given."""
    is_all_jaxs_own: bool = True
    """Whether there are grafts, and each is inside a function of JAX's, such as `softmax`."""


def of(original: Run, used: Collection[Site]) -> Precautions:
    """Those that are left to take, after the grafts at some sites."""
    program = original.program
    if not (program.mode and program.traced and (replay := program.traced.replay)):
        return Precautions()
    wanted: dict[Site, bool] = {}
    refused: dict[Rule, str] = {}

    def note(one: Equation) -> Any:
        site, equation = sites.site_of(one), one.equation
        is_jaxs_own = equations.is_jaxs_own(equation)
        if program.mode == "hvp" and (site in used or sites.is_one_op(equation)):
            why = "it would hold for only one of the two derivatives"
            refused.update(dict.fromkeys(_rules_to_keep(one), why))
        if site in used:
            return equation
        if not sites.is_one_op(equation):
            return None
        if site not in wanted and not _is_trusted(equation, program.mode):
            try:
                sites.grafted(one, "linear")
                wanted[site] = is_jaxs_own
            except Refused as error:  # then Enzyme's own rule stays, and is verified as it is
                refused.update(dict.fromkeys(_rules_to_keep(one), str(error).rstrip(".")))
        return equation

    with replay.as_traced():
        equations.replaced(replay.jaxpr, replay.varied, note, respects_stops=True)
    doubts = tuple(_doubt(original, rule, why) for rule, why in refused.items())
    return Precautions(_remedy(list(wanted)), doubts, bool(wanted) and all(wanted.values()))


def _is_trusted(equation: Any, mode: Ad | None) -> bool:
    name = equation.primitive.name
    if name == "jit":
        inside = equation.params["jaxpr"].eqns
        return all(_is_trusted(inner, mode) for inner in inside)
    if name == "gather":
        return bool(equation.params["mode"] != jax.lax.GatherScatterMode.CLIP)
    if name == "integer_pow":  # a negative one gives NaN at infinity
        return bool(equation.params["y"] >= 0)
    if name in TRUSTED_IF_REAL:
        return bool(equation.invars[0].aval.dtype.kind != "c")
    return name in TRUSTED or (name in TRUSTED_IN_REVERSE and mode == "reverse")


def _rules_to_keep(one: Equation) -> list[Rule]:
    rule = rules.rule_of(one.equation, one.frame)
    return [rule] if rule and not rule.is_jaxs_own else []


class _LeaveOutUnsafe(LeaveOut):
    words = "leave out the patterns that are wrong for some values"


def _remedy(wanted: list[Site]) -> Remedy:
    unsafe = _LeaveOutUnsafe(tuple(UNSAFE_PATTERNS))
    if not (names := list(dict.fromkeys(site.name.lstrip("_") for site in wanted))):
        return Remedy((unsafe,), OPTIMISES_LESS, reach="rule")
    words = f"give Enzyme JAX's {'rules' if names[1:] else 'rule'} for {listed(names, _MOST_NAMED)}"
    graft = Graft(dict.fromkeys(wanted, "linear"), words)
    return Remedy((graft, unsafe), PRICES["linear"], reach="rule")


def _doubt(original: Run, rule: Rule, why: str) -> Finding:
    words, source = dropped_rules.placed(original.stages[0], rule)
    risk = "On inputs that were not tried, that may change the gradient."
    return not_checked(f"Enzyme cannot be given {words}: {why}.", risk, source=source)
