"""Writes chats as Gemini CLI 0.72 does."""

import itertools
import json
from datetime import UTC, datetime, timedelta

from ledger.sources.gemini_cli.layout import task_of

TOKENS = {"input": 100, "output": 20, "cached": 30, "thoughts": 5, "tool": 2, "total": 127}
CONTEXT = "<session_context>\nThe folder holds a shop.\n</session_context>"
_ticks = itertools.count()


def now():
    return (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(milliseconds=10 * next(_ticks))).isoformat()


def new_id():
    return f"{next(_ticks):08x}-0000-4000-8000-000000000000"


class Chat:
    def __init__(self, home, *, parent=None, project="/shop", folder=".gemini", context=True):
        self.home, self.session, self.messages, self.ids = home, new_id(), {}, []
        self.id, chats = task_of(self.session), home / folder / "tmp" / project.rpartition("/")[2] / "chats"
        self.path = chats / f"session-2025-01-01T00-00-{self.session[:8]}.jsonl"
        if parent:
            self.path = parent.path.with_name(parent.session) / f"{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.head = {"sessionId": self.session, "projectHash": "0" * 64, "startTime": now()}
        self.write(self.head | {"kind": "subagent" if parent else "main"})
        if not parent:
            chats.with_name(".project_root").write_text(project)
            if context:
                self.message("user", [{"text": CONTEXT}], id="the same in every session")

    def write(self, record):
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False) + "\n")

    def message(self, kind, content, **fields):
        message = {"id": new_id(), "timestamp": now(), "type": kind, "content": content} | fields
        self.messages[message["id"]] = message
        self.write(message)
        self.write({"$set": {"lastUpdated": now()}})
        return message

    def user(self, *parts, **fields):
        return self.message(
            "user", [{"text": each} if isinstance(each, str) else each for each in parts], **fields
        )

    def reply(self, text=""):
        return self.message("gemini", text, thoughts=[], tokens=TOKENS, model="gemini-2.5-pro")

    def schedule(self, *calls, text=""):
        """Each call is a tool's name and its arguments."""
        self.last = self.reply(text)
        self.last["toolCalls"] = [
            {
                "id": f"{tool}__{new_id()}",
                "name": tool,
                "args": arguments,
                "status": "scheduled",
                "timestamp": now(),
            }
            for tool, arguments in calls
        ]
        self.write(self.last)
        return self.last["toolCalls"]

    def finish(self, call, response, status=None, **fields):
        part = result(call, response)
        status = status or ("error" if "error" in response else "success")
        call |= {"status": status, "result": [part], "timestamp": now()} | fields
        self.write(self.last)
        return part

    def use(self, tool, arguments, **response):
        (call,) = self.schedule((tool, arguments))
        self.user(self.finish(call, response or {"output": "Done."}))

    def spawn(self, brief, role="drafter"):
        (call,) = self.schedule(asking(brief, role))
        return call, self.child(brief)

    def child(self, brief):
        child = Chat(self.home, parent=self)
        child.user(brief)
        return child

    def complete(self, answer):
        (call,) = self.schedule(("complete_task", {"result": answer}))
        self.finish(call, {"output": "Result submitted."})

    def report(self, call, child, answer, reason="GOAL"):
        output = f"Subagent 'drafter' finished.\nTermination Reason: {reason}\nResult:\n{answer}"
        return self.finish(call, {"output": output}, agentId=child.session)

    def delegate(self, brief, answer, *, steered=None, role="drafter"):
        call, child = self.spawn(brief, role)
        child.complete(answer)
        self.user(*[steering(steered)] * bool(steered), self.report(call, child, answer))
        return child

    def copy_history(self, *messages):
        """What compaction and `/chat resume` do: append copies, and then remove all that was there."""
        before = list(self.messages)
        for kind, content in messages:
            parts = [{"text": content}] if isinstance(content, str) else content
            self.write({"id": new_id(), "timestamp": now(), "type": kind, "content": parts})
        self.write({"$patch": {"removeIds": before}})

    def as_document(self, path):
        """The older form, which has no messages for the context or for tools' results."""
        said = [
            m
            for m in self.messages.values()
            if m["type"] != "user" or m["content"][0].get("text", CONTEXT) != CONTEXT
        ]
        path.write_text(json.dumps(self.head | {"messages": said}, indent=2))
        return said


def asking(brief, role="drafter"):
    return "invoke_agent", {"agent_name": role, "prompt": brief}


def result(call, response):
    return {"functionResponse": {"id": call["id"], "name": call["name"], "response": response}}


def steering(text):
    return f"User steering update:\n<user_input>\n{text}\n</user_input>\nInternal instruction: adapt."


def hint(text):
    return f"User hints:\n<user_input>\n- {text}\n</user_input>\n\nInternal instruction: adapt."
