import re
from xml.etree import ElementTree

import pytest

import irlens
import models
from support import T, function


def texts(svg):
    return [
        node.text for node in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    ]


def test_edges_carry_shapes_and_constants_fold_into_their_users():
    text = function("%c = stablehlo.constant dense<2.5>", "%m = stablehlo.multiply %x, %c")
    graph = irlens.load(text, "none")[0].graph()
    assert sorted(t.strip() for t in texts(graph.svg)) == sorted(
        ["%arg0", "%0 multiply", "const 2.5", "func.return", "4xf32", "4xf32"]
    )


def test_regions_are_clusters():
    loss, args = models.rnn()
    labels = texts(irlens.trace(loss, *args).final.graph().svg)
    assert {"while cond", "while do"} <= set(labels)


def test_a_large_function_shows_the_neighbourhood_of_an_op():
    lines = [f"%v{i} = stablehlo.sine {f'%v{i - 1}' if i else '%x'}" for i in range(300)]
    stage = irlens.load(function(*lines), "none")[0]
    graph = stage.graph(around=stage.ops[151], limit=11)
    assert sorted(map(int, re.findall(r"%(\d+) sine", graph.dot))) == list(range(145, 156))
    assert graph.left_out == 302 - 11


def test_an_op_of_another_stage_is_no_centre():
    trace = irlens.load(function("%a = stablehlo.sine %x", "%b = stablehlo.cosine %x"), "cse")
    with pytest.raises(irlens.InputError, match="this stage's own ops"):
        trace.final.graph(around=trace[0].ops[1])


def test_a_symbol_stays_text():
    name = r"<b>&lt;\22\\N</b>"
    text = f'func.func private @"{name}"({T}) -> {T}\n' + function(
        f'%c = call @"{name}"(%x) : ({T}) -> {T}'
    )
    assert '%0 func.call @<b>&lt;"\\N</b>' in texts(irlens.load(text, "none")[0].graph().svg)
