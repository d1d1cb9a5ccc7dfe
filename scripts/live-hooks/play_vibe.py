"""Plays one case in Vibe. The rig `vibe` is on the path."""

import time
from pathlib import Path

from driver import Run
from mock import spawn, text_of  # noqa: UP026 (the rig's module)
from scenarios import READ, WAIT, child
from story import ANSWER, FIRST, LAST_REPLY, ORIGINAL, ROLE, TASK, Case, Session, edit_agent, play_with

CHILDREN = {"drafter": child(TASK, ROLE)}
AGENT_FILE = (
    f'agent_type = "subagent"\ndescription = "Writes notes"\ninstructions = "{ORIGINAL}"\n'
    'enabled_tools = ["read_file"]\n'
)


def script(case: Case) -> dict[str, list[dict]]:
    idle = [{"text": "The draft is under way."}, {"text": "Noted."}, READ]
    between = [WAIT, WAIT] if case.parent == "busy" else idle
    return {
        "main": [{"calls": [spawn(CHILDREN, "drafter")]}, *between, {"text": LAST_REPLY}],
        "drafter": [{"after": "spoken", "text": ANSWER}],
    }


def converse(run: Run, case: Case) -> None:
    run.say(FIRST, wait=False)
    run.reach("drafter:1")
    run.reach("main:2")
    edit_agent(run.home / f"agents/{ROLE}.toml")
    if case.parent == "busy":
        time.sleep(1)
        run.steer(case.second)
        run.reach("main:3")
        time.sleep(1)
        run.release("spoken")
        run.finish()
    else:
        run.finish()
        run.say(case.second)
        run.release("spoken")
        run.settle()
        run.say(case.messages[2])


def play(session: Session, binaries: Path) -> None:
    steps = script(session.case)
    # An absolute name takes the rig out of its own fixed folder.
    spec = {"script": steps, "children": CHILDREN, "agents": {ROLE: AGENT_FILE}}
    run = Run(str(session.folder), spec, str(binaries), spans=False)
    (run.home / "hooks.toml").unlink()  # The rig's hooks would give the ledger's more time than they have.
    session.install_hooks()
    try:
        run.start()
        converse(run, session.case)
    finally:
        if run.proc:
            run.stop()
    requests = [
        "\n".join(text_of(message) for message in event["messages"] if message["role"] != "assistant")
        for event in run.mock.events
        if event["kind"] == "request" and event["agent"] == "main"
    ]
    on_script = run.mock.count == {agent: len(its) for agent, its in steps.items()}
    session.hand_back(run.session, {"main": requests}, on_script)


if __name__ == "__main__":
    play_with(play)
