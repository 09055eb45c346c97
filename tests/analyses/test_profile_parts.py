"""The profile's arithmetic, on times that are made up and so have known answers."""

import random
from types import SimpleNamespace

import numpy as np
import pytest

import irlens
import support
from irlens.analyses.profile import lines
from irlens.analyses.profile.results import Cost, Site
from irlens.engine.jobs import op_times
from irlens.engine.jobs.op_times import Span
from irlens.record.sources import Source


def recorded(*threads):
    def thread(events):
        return SimpleNamespace(events=[SimpleNamespace(name=n, start_ns=t) for t, n in events])

    return SimpleNamespace(planes=[SimpleNamespace(name="/host", lines=list(map(thread, threads)))])


def test_an_end_that_is_noted_late_is_moved_to_where_the_next_op_began():
    task = "ThreadpoolListener::StartRegion"
    helper = [
        (1, task),
        (2, "c"),
        (3, "end: c"),
        (4, task),
        (10, "b"),
        (99, "end: b"),
        (100, "end: a"),
    ]
    spans = op_times.spans(recorded([(0, "a")], helper), dict.fromkeys("abc", False))
    assert sorted(spans) == [Span(0, 10, "a"), Span(2, 3, "c"), Span(10, 99, "b")]


@pytest.mark.parametrize("seed", range(20))
def test_shared_times_add_up_to_the_time_in_which_any_op_ran(seed):
    choose = random.Random(seed).randrange
    spans = [Span(start := choose(90), start + choose(10), "abcd"[choose(4)]) for _ in range(25)]
    busy = {tick for span in spans for tick in range(span.start, span.end)}
    spent = op_times.shared_out(spans, dict.fromkeys("abcd", False))
    assert sum(spent.values()) * 1e9 == pytest.approx(len(busy))


def test_a_loop_has_only_the_time_between_its_ops():
    spans = [Span(0, 50, "loop"), Span(1, 11, "a"), Span(13, 23, "a")]
    spent = op_times.shared_out(spans, {"loop": True, "a": False})
    assert spent == pytest.approx({"loop": 3e-9, "a": 20e-9}, abs=1e-12)


def verdicts(ours, theirs):
    """Each side maps the lines of a fusion, the costliest first, to its seconds."""
    stage = irlens.load(support.function("%s = stablehlo.sine %x"))[0].record
    noise = np.random.default_rng(0)

    def timed(fusions):
        costs = []
        for numbers, seconds in fusions.items():
            sites = tuple(Site(1, "op", Source("m", n, f"m:{n}", ""), None) for n in numbers)
            costs.append((Cost(sites, "", seconds, 0), seconds * noise.uniform(0.9, 1.1, 15)))
        return lines.Timed(stage, costs)

    return {one.source.line: one.verdict for one in lines.compared(timed(ours), timed(theirs))}


def test_time_that_only_moved_between_fused_lines_is_not_called_slower():
    assert verdicts({(1, 2): 10}, {(2, 1): 10}) == {1: "fused", 2: "fused"}
    assert verdicts({(1, 2): 10}, {(1,): 5, (2,): 5}) == {1: "fused", 2: "fused"}
    assert verdicts({(1, 2): 30}, {(1,): 5, (2,): 5})[1] == "slower"
    assert verdicts({(1,): 10, (2,): 1}, {(1,): 5, (2,): 6}) == {1: "slower", 2: "faster"}


def test_a_line_that_loses_next_to_nothing_is_the_same():
    assert verdicts({(1,): 1000, (2,): 4}, {(1,): 1000, (2,): 1}) == {1: "same", 2: "same"}
