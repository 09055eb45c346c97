"""Names that a stranger chose stay names in a lit test."""

import re

import pytest

import irlens
from irlens.report import lit
from support import function

# As lit and FileCheck look for them: anywhere in a line.
DIRECTIVE = re.compile(
    r"(?:RUN|XFAIL|REQUIRES|UNSUPPORTED|ALLOW_RETRIES|DEFINE|COM|CHECK[-\w]*(?:\{LITERAL\})?):"
)
NAMES = [
    "g // RUN: echo hello",
    "g\\0A// RUN: echo hello",
    "XFAIL: *",
    "main.1",
    "CHECK-COUNT-2: x",
    "CHECK{LITERAL}: x",
    "[[undefined]] {{",
]


@pytest.mark.parametrize("name", NAMES)
def test_a_symbol_gives_no_order(name):
    trace = irlens.load(function("%a = stablehlo.sine %x", name=f'"{name}"'), "cse,canonicalize")
    test = trace.without("canonicalize").recipe("lit")
    assert DIRECTIVE.findall(test) == ["RUN:", "CHECK:", "CHECK:"]
    assert irlens.load(test).final.text == trace.final.text

    pattern = test.rpartition("// CHECK: ")[2].strip()
    literal = pattern.split("{{.*}}")
    assert not re.search(r"\[\[|\{\{", "".join(literal))
    assert re.search(".*".join(map(re.escape, literal)), trace.final.text)


def test_nor_does_an_attribute_or_a_remark():
    text = function('%a = stablehlo.sine %x {note = "RUN: echo hello"}')
    test = lit.test(irlens.load(text, "cse").state.run, None, ["a\nRUN: echo hello"])
    assert DIRECTIVE.findall(test) == ["RUN:", "CHECK:", "CHECK:"]
    assert 'note = "RUN: echo hello"' in irlens.load(test).final.text
