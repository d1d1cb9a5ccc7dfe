"""Puts the delegation extension on the SDK's messages, and reads it from them."""

from typing import Any, Literal

from a2a.server.agent_execution import RequestContext
from a2a.types import Message
from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from ledger.events import Authority, Context
from ledger.events.parsing import validating
from ledger.sdk.current import innermost
from ledger.sdk.handover import Grant, token_for
from ledger.sdk.task import Task
from ledger.sources.a2a.extension import URI, Delegation, read_terms

ContextChoice = Literal["fresh", "inherited"] | Context

_REPORT = "ledger.a2a.report"


def declare(
    message: Message,
    *,
    revision: str | None = None,
    context: ContextChoice | None = None,
    authority: Authority | None = None,
    allow_widening: bool = False,
) -> Message:
    """State a delegation's terms on a message, and return it.

    Inside `with task:`, the plugin adds the task's revision. There, an authority beyond what the task may
    hand on raises AuthorityWidened, unless `allow_widening` is set.
    """
    terms = _terms(revision=revision, context=context, authority=authority)
    if (task := innermost()) and not allow_widening:
        task._refuse_widening("the remote agent", Grant(terms.authority, None))
    attach(message, terms)
    return message


def declared(request: RequestContext) -> Delegation:
    """What the caller declared for the message that is being executed. These are its claims, unchecked."""
    own = MessageToDict(request.message.metadata) if request.message else {}
    return read_terms(request.metadata | own)[0]


def report(
    request: RequestContext, *, context: ContextChoice | None = None, authority: Authority | None = None
) -> None:
    """Tell the caller which context and authority this execution really has. Call it before it finishes."""
    request.call_context.state[_REPORT] = _terms(context=context, authority=authority)


def on_behalf_of(task: Task) -> Delegation:
    """The terms that name this task as the parent. It may read the log, so keep it off the event loop."""
    seen = task._state.seen
    return Delegation(revision=seen.label or str(task.revision), parent=token_for(task.id, seen.id, None))


def attach(message: Message, terms: Delegation, *, overrule: bool = True) -> None:
    stated = MessageToDict(message.metadata).get(URI, {})
    message.metadata[URI] = stated | _as_json(terms) if overrule else _as_json(terms) | stated
    if URI not in message.extensions:
        message.extensions.append(URI)


def annotate_reply(request: RequestContext, metadata: Struct) -> None:
    """Put into a reply's metadata which message is being run, and what `report` stated.

    A task keeps its metadata, so an earlier reply's must be replaced.
    """
    message, task, reported = request.message, request.current_task, request.call_context.state.get(_REPORT)
    if message and (reported or URI in message.metadata or (task and URI in task.metadata)):
        ran = Delegation(message=message.message_id, revision=declared(request).revision)
        metadata[URI] = _as_json(reported or Delegation()) | _as_json(ran)


def _terms(**stated: object) -> Delegation:
    with validating():
        return Delegation.model_validate(stated)


def _as_json(terms: Delegation) -> dict[str, Any]:
    return terms.model_dump(mode="json", exclude_none=True)
