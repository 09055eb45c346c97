"""A form that takes pasted or uploaded IR, built from stock widgets."""

import ipywidgets as widgets

from irlens.api.front_end import PIPELINE_NAMES, File, explain, html
from irlens.api.opening import Engine, Input
from irlens.api.trace import Trace


class PasteForm(widgets.VBox):  # type: ignore[misc]
    def __init__(self, engine: Engine, timeout: float | None) -> None:
        self.trace: Trace | None = None
        """The trace that was opened last."""
        self._engine, self._timeout = engine, timeout
        self._input: Input | None = None
        self._uploaded: File | None = None
        self._text = widgets.Textarea(
            placeholder="Paste a module, a REPL session, an issue, an error log or a lit test",
            rows=8,
            layout={"width": "auto"},
            style={"font_family": "monospace"},
        )
        self._open = widgets.Button(
            description="Open", button_style="primary", layout={"width": "90px"}
        )
        self._upload = widgets.FileUpload(description="Upload", layout={"width": "120px"})
        self._pipeline = widgets.Combobox(
            description="Pipeline", options=PIPELINE_NAMES, placeholder="the input's own"
        )
        self._trust = widgets.Checkbox(
            description="Trust it",
            tooltip="Allow passes that write files or load code",
            indent=False,
            layout={"width": "auto"},
        )
        self._module = widgets.Dropdown(description="Module", layout={"display": "none"})
        self._status, self._result = widgets.HTML(), widgets.VBox()
        controls = [self._open, self._upload, self._pipeline, self._module, self._trust]
        row = widgets.HBox(controls, layout={"flex_flow": "row wrap", "gap": "0 8px"})
        super().__init__([self._text, row, self._status, self._result])

        self._open.on_click(lambda _: self._show(reread=True))
        self._upload.observe(lambda _: self._take_upload(), "value")
        self._text.observe(lambda _: setattr(self, "_uploaded", None), "value")
        self._module.observe(lambda _: self._input and self._show(reread=False), "index")

    def _take_upload(self) -> None:
        for file in self._upload.value[:1]:
            self._uploaded = File(file["name"], bytes(file["content"]))
            self._upload.value = ()  # so that the same file can be picked again
            self._show(reread=True)

    def _show(self, reread: bool) -> None:
        self._open.disabled, self._status.value = True, html.status("Opening…")
        for old in self._result.children:
            old.close()
        self._result.children, self.trace = (), None
        try:
            opened = self._read() if reread or self._input is None else self._input
            self.trace = opened.open(self._module.index or 0, self._pipeline.value.strip() or None)
            self._result.children, self._status.value = (self.trace.widget(),), ""
        except Exception as error:  # noqa: BLE001 (Jupyter would hide it in its log)
            self._status.value = html.status(explain(error), "error")
        finally:
            self._open.disabled = False

    def _read(self) -> Input:
        self._input, self._module.layout.display = None, "none"
        source = self._uploaded or File("<pasted>", self._text.value.encode(errors="replace"))
        opened = Input(source, self._timeout, self._trust.value, self._engine)
        self._module.options = [f"{n}: {label}" for n, label in enumerate(opened.labels)]
        self._module.index = opened.default
        self._module.layout.display = None if len(opened) > 1 else "none"
        self._input = opened
        return opened
