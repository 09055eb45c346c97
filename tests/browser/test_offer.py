"""The button that installs Enzyme. tests/install has the question on a terminal."""

from playwright.sync_api import expect

import support


def test_a_cell_that_needs_enzyme_offers_it(open_notebook, tmp_path):
    set_up = f"""
import importlib.util, os, irlens
find = importlib.util.find_spec
importlib.util.find_spec = lambda name, *more: None if name == "enzyme_ad" else find(name, *more)
os.environ.update(IRLENS_ENGINE_DIR={str(tmp_path)!r}, PIP_NO_INDEX="1", PIP_FIND_LINKS={str(tmp_path)!r})
"""
    notebook = open_notebook(
        f"{set_up}for _ in 1, 2: print(irlens.load({str(support.TAN)!r}).findings)"
    )
    notebook.run(0)
    output = notebook.output(0)
    expect(output).to_contain_text("irlens engine install")
    button = output.get_by_role("button", name="Install Enzyme")
    button.click()
    expect(output).to_contain_text("failed, so nothing was changed")
    expect(output).to_contain_text("has wheels for Python 3.11 to 3.14")
    expect(button).to_be_enabled()
