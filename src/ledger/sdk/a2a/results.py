"""Finds the ledger's result for what an a2a-sdk client received."""

from a2a.types import AgentCard, Message, StreamResponse, Task
from google.protobuf.json_format import MessageToDict

from ledger.errors import NotFound
from ledger.events import ResultReturned
from ledger.sdk.judging import Result
from ledger.sources.a2a.servers import server_of
from ledger.sources.a2a.traffic import remote_task_id
from ledger.store import Snapshot
from ledger.store.entries import events_of

Reply = StreamResponse | Task | Message


def latest_result(log: Snapshot, reply: Reply, card: AgentCard | None) -> Result:
    name = _source_id(reply)
    tasks = [task for task, source_id in log.tasks_beginning(name).items() if source_id == name]
    if card and (named := remote_task_id(server_of(MessageToDict(card)), name)) in tasks:
        tasks = [named]
    if len(tasks) > 1:
        raise NotFound(f"{len(tasks)} servers have used the id {name!r:.80}; pass the agent's card too")
    if not tasks:
        raise NotFound(f"{name!r:.80} was not recorded; set the plugin before you make the client")
    answers = log.standing(tasks[:1], "result.returned")
    if not answers:
        raise NotFound(f"the remote task {name!r:.80} has returned no result")
    answer = events_of(ResultReturned, answers)[-1]
    text = answer.envelope.assessment if answer.envelope else answer.text or ""
    return Result(answers[-1].event_id, tasks[0], text, answer.envelope, answer.complete is not False)


def _source_id(reply: Reply) -> str:
    if isinstance(reply, Task):
        return reply.id
    if isinstance(reply, Message):
        return reply.message_id
    if reply.HasField("task") or reply.HasField("message"):
        return reply.task.id or reply.message.message_id
    return reply.status_update.task_id or reply.artifact_update.task_id
