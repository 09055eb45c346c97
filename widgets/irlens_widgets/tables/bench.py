"""The table of pipeline variants. Two chosen rows open as a diff under it."""

from irlens.api.bench import Bench
from irlens.session import tasks
from irlens.session.answers import Question
from irlens.session.tables import BenchSession
from irlens_widgets.common import interrupts
from irlens_widgets.explorer.widget import Explorer
from irlens_widgets.tables.table import TableView


class BenchView(TableView):
    def __init__(self, bench: Bench) -> None:
        self._session = BenchSession(bench, self._publish)
        super().__init__("bench", self._session.summary(), self._handle)
        interrupts.on_interrupt(self._session.cancel)
        self._session.job.watch(self._publish)
        self._publish()

    def _publish(self) -> None:
        summary = self._session.summary()
        self.table.publish(summary, tasks.is_active(summary["task"]))

    def _handle(self, question: Question) -> str | None:
        match question:
            case ["cancel"]:
                self._session.cancel()
            case ["choose", *names]:
                self._choose(names)
            case ["bisect", op, loser, winner]:
                self._session.start_bisect(op, loser, winner)
            case ["export", suffix]:
                return self._session.export(suffix)
        return None

    def _choose(self, names: list[str]) -> None:
        self._session.choose(names)
        self._publish()
        if names:
            self.open_below(lambda: self._explorer(names))
        else:
            self.close_below()

    def _explorer(self, names: list[str]) -> Explorer:
        if failed := self._session.failed_to_compile(names):
            return Explorer(self._session.trace(failed[0]))
        if len(names) == 1:
            return Explorer(self._session.trace(names[0]))
        explorer = Explorer(self._session.side_by_side(*names))
        explorer.show_side_by_side()
        return explorer
