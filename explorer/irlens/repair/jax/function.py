"""A transformation of a function, as `jax.grad` is one, whose derivative Enzyme computes.

Each call traces the function, so JAX decides how often that is. What is remembered goes by the
program that was traced, and never by what its arguments look like.
"""

import hashlib
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import jaxpr_as_fun

from irlens.inputs.jax import calling, closing, fingerprint, own_route, pytrees
from irlens.inputs.jax.calling import Call
from irlens.inputs.jax.closing import Closed
from irlens.inputs.jax.transforming import Transformation
from irlens.model.errors import InputError
from irlens.model.finding import Finding
from irlens.model.kinds import Kind
from irlens.repair import memory
from irlens.repair.jax import embedding, obstacles
from irlens.repair.jax.modules import Arrays, Modules, Search

if TYPE_CHECKING:
    from irlens.repair.repairing import RepairOutcome

_MOST_PROGRAMS = 32
_lock = threading.Lock()
_programs: dict[object, Modules] = {}
"""Those that this process met last."""


class RepairedDerivative:
    def __init__(self, asked: Transformation, search: Search, failure: Finding | None = None):
        """With a `failure`, Enzyme's derivative is known to be no good, and JAX's is taken."""
        self._asked, self._search, self._failure = asked, search, failure
        self._warned: set[object] = set()
        code = getattr(asked.function, "__code__", None)
        self._origin = (code, code.co_filename) if code else asked.name
        """The same for each closure of one piece of code."""

    def __call__(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], tangents: Sequence[Any] = ()
    ) -> Any:
        with own_route.standing_in(own_route.plainly):
            call, jaxpr = self._traced(args, kwargs)
            added = _added(call, tangents)
            if isinstance(jaxpr, Finding):
                arrays = self._by_jax(call, added, jaxpr)
            else:
                arrays = self._of(call, jaxpr, added, self._asked.names(args))
        return self._asked.results(call, arrays, args, kwargs)

    def adopt(self, call: Call, jaxpr: Any, outcome: "RepairOutcome") -> None:
        """Take a verified repair of one program, so that it is not made again."""
        closed, _ = closing.closed(call, jaxpr, object())
        if digest := fingerprint.of(*closed).digest:
            self._modules(closed, digest).adopt(outcome)

    def _traced(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> tuple[Call, Any]:
        """With the jaxpr, or why there is none: outside `jit`, JAX lets a function see values."""
        failure = None
        for traces_little in (False, True):
            call = self._asked.call(args, kwargs, traces_little)
            try:
                return call, _jaxpr_of(call)
            except InputError:
                raise
            except Exception as error:  # noqa: BLE001 (if it is the user's fault, JAX meets it too)
                failure = error
        assert failure is not None
        return call, obstacles.untraceable(failure)

    def _of(self, call: Call, jaxpr: Any, added: list[Any], names: list[str]) -> list[Any]:
        replayed = replace(call, body=jaxpr_as_fun(jaxpr))
        if why := self._failure or obstacles.around(jaxpr):
            return self._by_jax(replayed, added, why)
        added = _seeds(call, jaxpr, added)
        try:
            closed, arrays = closing.closed(call, jaxpr, self._origin)
            with jax.core.eval_context():
                found = fingerprint.of(*closed)
        except Exception as error:  # noqa: BLE001 (such as a rule that closes over a tracer)
            return self._by_jax(replayed, added, obstacles.untraceable(error))
        operands = [*arrays, *added]
        if found.calls_back:
            return self._by_jax(replayed, added, obstacles.callback(found.callback_line))
        modules = self._modules(closed, found.digest)
        made = modules.on(
            embedding.platform(), lambda: self._arrays_to_try(closed, operands, names)
        )
        if isinstance(made, Finding):
            return self._by_jax(replayed, added, made)
        return embedding.called(modules, list(map(jnp.asarray, operands)))

    def _by_jax(self, call: Call, added: list[Any], why: Finding) -> list[Any]:
        try:
            arrays = call.by_jax(*call.leaves.arrays, *added)
        except Exception as error:
            if why.kind == Kind.NOT_CHECKED:
                raise
            said = str(error).partition("\n")[0]  # as for a while loop, which JAX cannot reverse
            raise InputError(
                f"Neither Enzyme nor JAX gives this derivative. {why.in_full} JAX says: {said}"
            ) from error
        if (why.kind, why.source) not in self._warned:
            self._warned.add((why.kind, why.source))
            obstacles.warn(call, why)
        return arrays

    def _modules(self, closed: Closed, digest: str | None) -> Modules:
        search = self._search
        if digest is None:
            return Modules(closed, search, None)
        inputs = hashlib.sha256()
        for leaf in pytrees.flatten(search.settings.inputs).arrays:
            inputs.update(fingerprint.bytes_of(leaf))
        remedies = [(remedy.what, remedy.source) for remedy in search.remedies]
        x64 = jax.config.jax_enable_x64  # type: ignore[attr-defined]
        question = (
            digest,
            x64,
            search.pipeline,
            search.settings.max_steps,
            remedies,
            inputs.hexdigest(),
        )
        key = memory.key(search.compiler, *question)
        place = key, self._origin, search.settings.seconds, memory.folder()
        with _lock:
            _programs[place] = modules = _programs.pop(place, None) or Modules(closed, search, key)
            while len(_programs) > _MOST_PROGRAMS:
                del _programs[next(iter(_programs))]
        return modules

    def _arrays_to_try(
        self, closed: Closed, operands: list[Any], names: list[str]
    ) -> tuple[Arrays, list[Arrays]]:
        """Those of this call, and the user's `inputs` as far as they have this call's shapes."""
        given = [_finite(calling.on_host(operand)) for operand in operands]
        leaves, inputs = closed.call.leaves, []
        for number, args in enumerate(self._search.settings.inputs):
            own = pytrees.flatten(args, names)
            by_name = dict(zip(own.names, own.arrays, strict=True))
            if missing := [
                leaves.names[at] for at in closed.call.active if leaves.names[at] not in by_name
            ]:
                raise InputError(f"inputs[{number}] has no {missing[0]}, as the arguments have.")
            fitting = {
                at: _as(by_name[name], shape)
                for at, (name, shape) in enumerate(zip(leaves.names, leaves.arrays, strict=True))
                if name in by_name and np.shape(by_name[name]) == shape.shape
            }
            if fitting:
                inputs.append([fitting.get(at, array) for at, array in enumerate(given)])
        return given, inputs


def _jaxpr_of(call: Call) -> Any:
    return jax.make_jaxpr(lambda *arrays: call.flat(*arrays))(*call.leaves.arrays)


def _added(call: Call, tangents: Sequence[Any]) -> list[Any]:
    """The arrays that follow the function's own."""
    if call.mode not in ("forward", "hvp"):
        return list(call.cotangents or ())
    added = list(map(jnp.asarray, jax.tree.leaves(tangents)))
    wanted = [jax.typeof(call.leaves.arrays[leaf]) for leaf in call.active]
    if [(a.shape, a.dtype) for a in added] != [(a.shape, a.dtype) for a in wanted]:
        raise InputError(
            f"It takes the {call.leaves.arity - 1} argument(s) of the function, and then a tangent "
            "for each that is differentiated."
        )
    return added


def _seeds(call: Call, jaxpr: Any, added: list[Any]) -> list[Any]:
    """Raises InputError if they do not fit the results."""
    shapes = calling.seeds(call, jaxpr.out_avals)
    return [jnp.asarray(a, jnp.result_type(shape)) for a, shape in zip(added, shapes, strict=True)]


def _finite(array: Any) -> Any:
    """One call with a NaN must not decide for all that follow."""
    return array if array is not None and np.isfinite(array).all() else None


def _as(leaf: Any, shape: jax.ShapeDtypeStruct) -> Any:
    array = calling.on_host(leaf)
    is_key = jnp.issubdtype(shape.dtype, jax.dtypes.prng_key)
    return array if is_key else array.astype(shape.dtype)


def as_function(derivative: RepairedDerivative, arity: int | None = None) -> Callable[..., Any]:
    """Given the function's `arity`, the arguments after those are tangents."""

    def repaired(*args: Any, **kwargs: Any) -> Any:
        return derivative(args[:arity], kwargs, () if arity is None else args[arity:])

    return repaired
