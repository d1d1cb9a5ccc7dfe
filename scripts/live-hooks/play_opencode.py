"""Plays one case in opencode. The rig `opencode` is on the path."""

import subprocess
import time
from pathlib import Path

import record as rig
from story import ANSWER, FIRST, LAST_REPLY, ORIGINAL, ROLE, TASK, Case, Session, edit_agent, play_with


class Model(rig.Model):
    """The rig's model, which also keeps all that the parent is told."""

    def __init__(self, scripts: dict[str, list[dict]]) -> None:
        super().__init__(scripts)
        self.told: list[str] = []

    def observe(self, session: str, body: dict) -> str:
        if (agent := super().observe(session, body)) == "main":
            self.told.append("\n".join(rig.text_of(m) for m in body["messages"] if m["role"] != "assistant"))
        return agent


def script(case: Case) -> dict[str, list[dict]]:
    in_background = {"background": True} if case.parent == "idle" else {}
    spawn = rig.step(None, rig.task("drafter", ROLE, "Draft a note", TASK, **in_background))
    between = [rig.step("The draft is under way."), rig.step("Noted.")] if in_background else []
    return {
        "main": [spawn, *between, rig.step(LAST_REPLY, name="last")],
        "drafter": [rig.step(ANSWER, name="answer", after=["spoken"])],
    }


def converse(human: rig.Human, case: Case, agent_file: Path) -> None:
    human.say(FIRST)
    human.wait("answer?")
    edit_agent(agent_file)
    if case.parent == "idle":
        human.idle()
    human.say(case.second)
    if case.parent == "idle":
        human.idle()
    human.open("spoken")
    human.wait("last")
    human.idle()
    time.sleep(1)


def play(session: Session, binaries: Path) -> None:
    rig.HOME, rig.PROJECT, rig.SCRATCH = session.home, session.folder / "shop", session.folder / "tmp"
    rig.ENV |= {"HOME": str(rig.HOME), "TMPDIR": str(rig.SCRATCH)} | rig.BACKGROUND
    files = rig.agent(ROLE, ORIGINAL, {"edit": "deny"})
    rig.prepare({"home_files": files})
    session.install_hooks()
    model, output = Model(script(session.case)), rig.SCRATCH / "server.log"
    model.serve()
    command = [binaries / "opencode", "serve", "--hostname", "127.0.0.1", "--port", str(rig.SERVER)]
    with output.open("w") as file:
        server = subprocess.Popen(command, cwd=rig.PROJECT, env=rig.ENV, stdout=file, stderr=file)
    try:
        rig.until(lambda: "listening" in output.read_text(), "the server's start")
        converse(human := rig.Human(model), session.case, rig.HOME / next(iter(files)))
    finally:
        server.terminate()
        server.wait(20)
    session.hand_back(
        human.session, {"main": model.told}, not (model.problems or any(model.scripts.values()))
    )


if __name__ == "__main__":
    play_with(play)
