"""The names and arguments of Vibe's tools, and the human's answers to its question tool."""

from collections.abc import Iterable

from ledger.sources.records import Record, as_name, parse_json
from ledger.sources.runtimes import runtimes
from ledger.sources.transcript.items import questions_and_answers
from ledger.sources.vibe.task import RUNTIME

PROGRAM = "run_typescript"
QUESTION = "ask_user_question"
UNNAMED = "unknown"
FACTS = runtimes()[RUNTIME]

_MODEL_NAMES = {
    "file_system.read_file": "read_file",
    "file_system.write_file": "write_file",
    "file_system.edit": "edit",
    "file_system.bash": "bash",
    "self.wait": "wait",
    "skill.read": "skill",
    "ui.ask_user_question": QUESTION,
    "vibe.cron": "cron",
    "vibe.todo": "todo",
    "vibe.unified_harness_scratchpad": "unified_harness_scratchpad",
}


def model_name(tool: object) -> str:
    """A tool's name as the model and the agent files know it. The store adds a prefix to some."""
    name = as_name(tool) or UNNAMED
    return _MODEL_NAMES.get(name, name)


def parse_arguments(raw: str) -> object:
    """A call's arguments as JSON or, if the model sent invalid JSON, as text."""
    try:
        return parse_json(raw)
    except (ValueError, RecursionError):
        return raw


def answers_as_text(answers: Iterable[Record]) -> str:
    return questions_and_answers((each["question"], each["answer"]) for each in answers)
