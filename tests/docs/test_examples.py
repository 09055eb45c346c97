"""The manual's examples print what it shows. If they should not, run `make docs-outputs`."""

import pytest

from docs import examples


@pytest.mark.slow
@pytest.mark.parametrize("path", examples.with_examples(), ids=lambda path: path.stem)
def test_page(path):
    wrong = [
        f"{path.name}:{example.line} shows\n{example.shown}\nbut prints\n{real}"
        for example, real in examples.outdated(path.read_text())
    ]
    assert not wrong, "\n".join(wrong)


@pytest.mark.slow
def test_a_stale_output_is_rewritten():
    page = "```python\nprint(6 * 7)\n```\n\n```text\n{}\n```\n\n```console\n$ echo one\n{}\n$ true\n```\n"
    assert examples.rewritten(page.format(41, "two")) == page.format(42, "one")


def test_only_gaps_and_measurements_may_differ():
    assert examples.agree("took 12 ms, 1.3x\n...\n6 ops\n", "took 3.5 s, 0.9x\na\nb\n6 ops\n")
    assert not examples.agree("6 ops\n", "7 ops\n")
    assert not examples.agree("", "a warning\n")


def test_a_rewrite_keeps_the_gaps():
    shown = "Pattern a is at fault.\n...\nin ... steps\n"
    real = "The pattern a is at fault.\none\ntwo\nin 33 steps\n"
    assert examples.refreshed(shown, real) == "The pattern a is at fault.\n...\nin ... steps\n"


def test_no_block_is_skipped_silently():
    with pytest.raises(ValueError, match="Not run"):
        list(examples.examples("```sh\nls\n```\n"))
