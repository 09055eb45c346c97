"""The table of a hunt's faults. A click on a row opens its program in an explorer."""

from irlens.api.hunt import Hunt
from irlens.session import hunt as session
from irlens.session import tasks
from irlens.session.answers import Question
from irlens_widgets.common import interrupts
from irlens_widgets.explorer.widget import Explorer
from irlens_widgets.tables.table import TableView


class HuntView(TableView):
    def __init__(self, hunt: Hunt) -> None:
        self._hunt = hunt
        super().__init__("hunt", dict(session.table(hunt)), self._handle)
        interrupts.on_interrupt(self._cancel)
        hunt.job.watch(self._publish)
        self._publish()

    def _publish(self) -> None:
        table = session.table(self._hunt)
        self.table.publish(dict(table), tasks.is_active(table["task"]))

    def _cancel(self) -> None:
        self._hunt.job.cancel()

    def _handle(self, question: Question) -> None:
        match question:
            case ["cancel"]:
                self._cancel()
            case ["open", name]:
                self.open_below(lambda: self._explorer(name))
            case ["close"]:
                self.close_below()

    def _explorer(self, name: str) -> Explorer:
        fault = next(fault for fault in self._hunt.so_far if fault.name == name)
        _ = fault.finding  # a wrong value shows only once it is verified
        return fault.trace.widget()
