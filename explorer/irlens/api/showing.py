"""How things show themselves: the one place that imports the widgets, which are built on api/.

Import it inside the function that needs it, since the widgets are slow to load.
"""

from irlens_widgets.explorer.widget import Explorer
from irlens_widgets.page.page import page_html
from irlens_widgets.paste.form import PasteForm
from irlens_widgets.served.link import Link
from irlens_widgets.tables.bench import BenchView
from irlens_widgets.tables.hunt import HuntView
from irlens_widgets.tables.ops import OpTableView

__all__ = ["BenchView", "Explorer", "HuntView", "Link", "OpTableView", "PasteForm", "page_html"]
