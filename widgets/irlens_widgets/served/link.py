"""An explorer whose widget messages go to whoever serves its page, in place of a kernel."""

import json
from collections.abc import Callable
from typing import Any

from comm.base_comm import BaseComm
from jupyter_client.session import json_packer

from irlens.api.trace import Trace
from irlens_widgets.common import assets
from irlens_widgets.explorer.widget import Explorer

_GONE = "irlens view has ended. Run the command again."


class _Comm(BaseComm):
    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        super().__init__()

    def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **_more: Any) -> None:
        if msg_type == "comm_msg":
            self._send(json_packer(data))


class Link:
    """Messages are those of ipywidgets' protocol, as JSON. Any thread may call `send`."""

    def __init__(self, trace: Trace, send: Callable[[bytes], None]) -> None:
        self._explorer = Explorer(trace)
        self._explorer.comm = _Comm(send)

    def page(self) -> str:
        return assets.page("served", title=self._explorer.state["summary"]["title"], gone=_GONE)

    def greeting(self) -> bytes:
        """The first message for a page that has connected: all traits but the code that it has."""
        names = [name for name in self._explorer.keys if name not in ("_esm", "_css")]
        return json_packer({"method": "update", "state": self._explorer.get_state(names)})

    def receive(self, message: str) -> None:
        if comm := self._explorer.comm:  # a page may still send while the server ends
            comm.handle_msg({"content": {"data": json.loads(message)}, "buffers": []})

    def close(self) -> None:
        self._explorer.close()
