"""Pack the explorer, and the answers that it needs, into one HTML file."""

import base64
import gzip
import json

from irlens.api.trace import Trace
from irlens.session import offline
from irlens.session.front_end import Scrubber
from irlens_widgets.common import assets


def page_html(trace: Trace, scrub: Scrubber) -> str:
    contents = offline.contents(trace, scrub)
    packed = gzip.compress(json.dumps(contents, separators=(",", ":")).encode(), mtime=0)
    title, data = contents["summary"]["title"], base64.b64encode(packed).decode()
    return assets.page("page", title=title, data=data)
