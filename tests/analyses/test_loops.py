"""Trip counts, against a loop in Python."""

import jax
import pytest

import irlens
from irlens.analyses import loops


def counted(start, end, step):
    def doubling(x):
        return jax.lax.while_loop(
            lambda state: state[0] < end, lambda state: (state[0] + step, 2 * state[1]), (start, x)
        )[1]

    table = irlens.trace(doubling, 1.0, pipeline="none")[0].record.table
    [loop] = (index for index, op in enumerate(table.ops) if op.name == "stablehlo.while")
    return loops.trip_count(table, loop)


@pytest.mark.parametrize("bounds", [(0, 6, 1), (0, 7, 3), (-4, 2, 3), (5, 5, 1), (9, 2, 2)])
def test_a_loop_that_counts_up_takes_as_many_trips_as_a_range(bounds):
    assert counted(*bounds) == len(range(*bounds))


@pytest.mark.parametrize("bounds", [(9, 2, -1), (2, 9, -1)])
def test_a_loop_that_counts_down_to_an_upper_bound_has_no_trip_count(bounds):
    assert counted(*bounds) is None
