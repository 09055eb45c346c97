"""What the tests of repaired gradients share."""

from contextlib import contextmanager
from unittest import mock

import jax
import numpy as np

from irlens.inputs.jax.calling import data_of
from irlens.repair.jax import searching


def assert_same(got, want, flat=False):
    if flat:
        got, want = np.asarray(got), np.asarray(want)
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for a, b in zip(*(map(data_of, jax.tree.leaves(side)) for side in (got, want)), strict=True):
        assert (a.shape, a.dtype) == (b.shape, b.dtype)
        np.testing.assert_allclose(a, b, rtol=1e-3, atol=1e-5)


@contextmanager
def searches():
    """Lists each repair that a function makes of a program."""
    with mock.patch.object(searching, "repair", wraps=searching.repair) as spy:
        yield spy.call_args_list
