"""One reply of the model. It is logged as one record for each block, and each repeats its usage."""

from ledger.events import ResultReturned, TaskEnded, UsageRecorded
from ledger.sources.claude_code.exchanges import Answer
from ledger.sources.claude_code.messages import blocks, text_of
from ledger.sources.claude_code.task import Place, Task
from ledger.sources.reader import Reading
from ledger.sources.records import Record, as_name, guarded


class Reply:
    def __init__(self, task: Task, place: Place, record: Record, answers: list[Answer]) -> None:
        self.id: str = record["message"]["id"]
        self._place, self._record, self._message = place, record["uuid"], record["message"]
        self._task = task
        self._answers = answers
        self._texts: list[str] = []
        self._counted = False
        self._finished = False
        self._may_end_turn = True

    @property
    def open_text(self) -> str:
        """What would be its answer, should it turn out to have ended the turn."""
        return "\n".join(self._texts) if self._may_end_turn else ""

    def add(self, place: Place, record: Record) -> Reading:
        self._place, self._record, self._message = place, record["uuid"], record["message"]
        content, stop_reason = self._message["content"], self._message.get("stop_reason")
        if text := text_of(content):
            self._texts.append(text)
        if stop_reason == "tool_use" or any(block["type"] == "tool_use" for block in blocks(content)):
            self._may_end_turn = False
        # Until a record says why the reply stopped, its usage is provisional.
        if stop_reason:
            yield from self.count()
        if self._texts and stop_reason in ("end_turn", "stop_sequence"):
            yield from self._finish()

    def count(self) -> Reading:
        """Guarded apart, so that a damaged count costs neither the answer nor the next record."""
        if not self._counted:
            self._counted = True
            yield from guarded(self._place.path, self._place.line, self._usage)

    def _usage(self) -> Reading:
        if usage := self._message.get("usage"):
            cached, fresh = usage.get("cache_read_input_tokens"), usage.get("input_tokens")
            written = usage.get("cache_creation_input_tokens")
            yield UsageRecorded(
                **self._task.header("usage.recorded", self.id, self._place, usage),
                model=as_name(self._message.get("model")),
                input_tokens=None if fresh is None else fresh + (cached or 0) + (written or 0),
                output_tokens=usage.get("output_tokens"),
                cached_tokens=cached,
            )

    def end_turn(self) -> Reading:
        """Something else shows that the turn is over, which not every version logs with the reply."""
        yield from self.count()
        if self._may_end_turn and (self._texts or not self._finished):
            yield from self._finish()

    def _finish(self) -> Reading:
        text, self._texts, self._finished = "\n".join(self._texts), [], True
        if text:
            header = self._task.header("result.returned", self._record, self._place, text)
            self._answers.append(Answer(header["id"], text))
            cut_short = self._message.get("stop_reason") in ("max_tokens", "refusal")
            yield ResultReturned(**header, text=text, complete=not cut_short)
        yield TaskEnded(**self._task.header("task.ended", self._record, self._place), status="completed")
