"""What a call computes, as a digest: two calls that have the same one are the same program."""

import hashlib
from dataclasses import replace
from typing import Any, NamedTuple

import jax
import numpy as np
from jax._src import core

from irlens.engine import runtimes
from irlens.inputs.jax import calling, source_lines
from irlens.inputs.jax.calling import Call
from irlens.model.table import Frame


class Fingerprint(NamedTuple):
    digest: str | None
    """None if JAX has no derivative in either mode, so that its custom rules cannot be seen."""
    calls_back: bool = False
    """Whether the function or one of its rules calls Python while it runs."""
    callback_line: Frame | None = None


def of(call: Call, jaxpr: Any) -> Fingerprint:
    """From JAX's own derivative, the one text that holds each rule, whoever defined it."""
    # The constants go round the text, which would spell each of their bytes out.
    constants = list(map(jax.numpy.asarray, jaxpr.consts))

    def lowered(variant: Call) -> Any:
        def whole(consts: list[Any], *arrays: Any) -> Any:
            def body(*primals: Any) -> list[Any]:
                return list(core.eval_jaxpr(jaxpr.jaxpr, consts, *primals))

            return body(*arrays[: len(jaxpr.in_avals)]), replace(variant, body=body).by_jax(*arrays)

        added = calling.seeds(variant, jaxpr.out_avals)
        shapes = [shape_of(array) for array in (*jaxpr.in_avals, *added)]
        unnamed = replace(variant, function=whole)
        return unnamed.lowered(unnamed.staged(whole, [constants, *shapes]))

    for variant in (call, replace(call, mode="forward", cotangents=None)):
        try:
            with calling.as_now()():
                module = lowered(variant)
        except (TypeError, ValueError, NotImplementedError):
            continue
        text = module.as_text()
        digest = hashlib.sha256(f"{call.mode} {call.active} {call.returned.aux} {text}".encode())
        for constant in constants:
            digest.update(bytes_of(constant))
        if not runtimes.calls_back(text):
            return Fingerprint(digest.hexdigest())
        return Fingerprint(digest.hexdigest(), True, source_lines.of_a_callback(module))
    return Fingerprint(None)


def shape_of(array: Any) -> jax.ShapeDtypeStruct:
    """Of an array, a number or a type, on no device."""
    type_ = (
        array if isinstance(array, core.ShapedArray | jax.ShapeDtypeStruct) else jax.typeof(array)
    )
    return jax.ShapeDtypeStruct(type_.shape, type_.dtype, weak_type=type_.weak_type)


def bytes_of(array: Any) -> bytes:
    return np.asarray(calling.data_of(array)).tobytes()
