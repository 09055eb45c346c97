"""Pack the explorer, and the answers that it needs, into one HTML file."""

import base64
import gzip
import json

import jinja2

from irlens.api.trace import Trace
from irlens.session import offline
from irlens.session.front_end import Scrubber
from irlens_widgets.common import assets


def page_html(trace: Trace, scrub: Scrubber) -> str:
    contents = offline.contents(trace, scrub)
    packed = gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), mtime=0)
    page: str = jinja2.Template(assets.read("page/page.html"), autoescape=True).render(
        title=contents["summary"]["title"],
        styles=assets.styles(),
        script=assets.script("await page"),
        data=base64.b64encode(packed).decode(),
    )
    return page
