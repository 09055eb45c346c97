"""Which sites of a traced function a fault may lie in, and the remedies for each."""

from collections.abc import Iterator

from irlens.checks import blame
from irlens.ir import symbols
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.model.program import Replay
from irlens.model.table import Frame
from irlens.record import history, sources
from irlens.record.run import Run
from irlens.repair.attempt import Attempt
from irlens.repair.jax import sites
from irlens.repair.jax.sites import Contents
from irlens.repair.remedy import PRICES, Graft, Remedy, Site, Way

_RULES = ("stop_gradient", "custom_vjp_call", "custom_jvp_call")
_LOOPS = ("scan", "while")
_MOST_LIKELY = 3
_MOST_GUESSES = 4
_MOST_CALLS = 3


def remedies(now: Attempt, fault: Finding, replay: Replay) -> Iterator[Remedy]:
    def line(frame: Frame | None) -> str | None:
        source = sources.describe(now.run.stages[0], frame) if frame else None
        return str(source) if source else None

    if fault.source is None:
        return
    found = sites.find(replay)
    used = now.grafts
    here = {site: held for site, held in found.items() if line(site.frame) == fault.source}
    likely = _likely(now.run, fault, here, found)
    again = [site for site in here if site in used]
    for site in dict.fromkeys([*likely, *again]):
        for way in _ways(site, used):
            yield _remedy(site, way, line(site.frame), is_one_op=True)
    is_own_loop = fault.op == "stablehlo.while" and any(s.primitive in _LOOPS for s in here)
    if fault.kind != Kind.DROPPED_RULE and not is_own_loop:
        ops = (site for site, held in reversed(here.items()) if held.is_one_op)
        guesses = [s for s in ops if s not in (*likely, *used) and s.primitive != "stop_gradient"]
        for site in guesses[:_MOST_GUESSES]:
            yield _remedy(site, "linear", fault.source, is_one_op=True)

    calls = [
        site
        for site, held in found.items()
        if not (held.is_one_op or held.is_everything or site in used)
        and (site.from_library or fault.kind != Kind.DROPPED_RULE)
        and fault.source in map(line, held.lines)
    ]
    # A call on the line itself holds all that its library does there, so it is the outermost.
    own = [site for site in calls if line(site.frame) == fault.source]
    around = [site for site in reversed(calls) if site not in own and site.from_library]
    for site in [*own[:1], *around][:_MOST_CALLS]:
        yield _remedy(site, "jacobian", line(site.frame), is_one_op=False)


def _ways(site: Site, used: dict[Site, Way]) -> tuple[Way, ...]:
    """Those that are left to try."""
    ways: tuple[Way, ...] = ("linear", "jacobian")
    ways = ways[:1] if site.primitive == "stop_gradient" else ways
    return ways[ways.index(used[site]) + 1 :] if site in used else ways


def _likely(
    run: Run, fault: Finding, here: dict[Site, Contents], everywhere: dict[Site, Contents]
) -> list[Site]:
    """The outermost comes first: `solve` has a rule of its own, which needs none for its `lu`."""
    if fault.kind == Kind.DROPPED_RULE:
        dropped = (site for site in here if site.primitive in _RULES)
        return sorted(dropped, key=lambda site: site.from_library)
    own, ancestors = _primitives(run, fault)
    # A pattern that moves an op past another gives it the line of that one.
    for among, primitive in ((here, own), (everywhere, own), (here, ancestors)):
        named = [
            site
            for site, held in among.items()
            if held.is_one_op and primitive in held.primitives and site.primitive != "stop_gradient"
        ]
        if named:
            return named[:_MOST_LIKELY]
    return []


def _primitives(run: Run, fault: Finding) -> tuple[str, str]:
    """The primitive that the op at fault stands for, and the one that it descends from."""
    stage = run.stages[fault.stage or 0]
    if (op := blame.op_of(stage, fault)) <= 0:
        return "", ""
    ops, op = stage.table.ops, symbols.outside_combiner(stage.table, op)
    *_, (first, ancestor) = history.ancestry(stage, op)
    # JAX names each op after the primitive that it lowers, as in `jit(f)/cumprod`.
    lowered = first.table.places[ancestor].label.rpartition("/")[2]
    is_same = first.table.ops[ancestor].name == ops[op].name and lowered != "while"
    return lowered if is_same else ops[op].name.partition(".")[2], lowered


def _remedy(site: Site, way: Way, source: str | None, is_one_op: bool) -> Remedy:
    name = site.name.lstrip("_")
    if site.primitive == "stop_gradient":
        what, price = "make Enzyme obey this stop_gradient", "It adds no work."
    elif not is_one_op:
        what, price = f"let JAX differentiate this call of {name}", PRICES[way]
    else:
        whose = (
            "JAX's rule" if site.from_library else f"your {site.primitive.removesuffix('_call')}"
        )
        how = " as a Jacobian" if way == "jacobian" else ""
        what, price = f"give Enzyme {whose} for {name}{how}", PRICES[way]
    return Remedy((Graft({site: way}, what),), price, source, "rule" if is_one_op else "call", site)
