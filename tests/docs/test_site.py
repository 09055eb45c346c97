"""The manual builds with no warning, holds the whole interface, and needs no network."""

import re

import pytest

import irlens
import support
from released.test_interface import FLAGS


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    config = support.ROOT / "tools" / "site" / "mkdocs.yml"
    done = support.python("-m", "mkdocs", "build", "--config-file", config, "--site-dir", folder)
    assert done.returncode == 0, done.stderr
    return folder


def anchors(page):
    return set(re.findall(r' id="([^"]+)"', page.read_text()))


@pytest.mark.slow
def test_the_reference_is_whole(site):
    names = {f"irlens.{name}" for name in irlens.__all__ if not name.startswith("_")}
    assert names | {"irlens.Trace.verify"} <= anchors(site / "reference" / "api.html")
    assert set(irlens.Kind) <= anchors(site / "reference" / "findings.html")

    commands = site / "reference" / "commands.html"
    assert {f"irlens-{name}" for name in FLAGS} <= anchors(commands)
    words = set(re.findall(r"[-\w]+", commands.read_text()))
    assert set(" ".join(FLAGS.values()).split()) <= words


@pytest.mark.slow
def test_nothing_comes_from_the_network(site):
    remote = re.compile(r'<(?:script|link|img|iframe)\b[^>]*\b(?:src|href)="(?:https?:)?//')
    assert [page.name for page in site.rglob("*.html") if remote.search(page.read_text())] == []


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md"])
def test_links_from_outside_the_site(name):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]+)#?([^)]*)\)", (support.ROOT / name).read_text()
    ):
        target = support.ROOT / path
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
