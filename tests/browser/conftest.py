import pytest
from playwright.sync_api import expect

from browser import lab


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with lab.server(tmp_path_factory.mktemp("lab")) as running:
        yield running


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a trace's offline page, and gives its explorer. No error may occur in it."""
    page, errors = browser.new_page(viewport={"width": 1440, "height": 900}), []
    page.on("pageerror", lambda error: errors.append(str(error)))

    def open_(trace):
        trace.save_html(tmp_path / "page.html")
        page.goto((tmp_path / "page.html").as_uri())
        explorer = page.locator(".irlens")
        expect(explorer).to_have_attribute("aria-busy", "false")
        return explorer

    yield open_
    page.close()
    assert errors == []


@pytest.fixture(scope="session")
def spare_pages(browser, server):
    """Pages in which an earlier test has loaded JupyterLab."""
    pages = []
    yield pages
    for page in pages:
        page.close()


@pytest.fixture
def open_notebook(browser, server, spare_pages):
    """Opens a guide by name, or a new notebook of the given cells. No console error may occur."""
    opened = []

    def open_(*cells, **size):
        name = cells[0] if cells[0].endswith(".ipynb") else server.write(*cells)
        page = spare_pages.pop() if spare_pages else None
        opened.append(lab.Notebook(browser, server, name, page=page, **size))
        return opened[-1]

    yield open_
    errors = [error for notebook in opened for error in notebook.errors]
    spare_pages.extend(filter(None, (notebook.leave() for notebook in opened)))
    server.stop_kernels()
    assert errors == []
