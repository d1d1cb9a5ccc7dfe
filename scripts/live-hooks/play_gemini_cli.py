"""Plays one case in Gemini CLI's terminal UI. The rig `gemini-cli` is on the path."""

from collections.abc import Iterator
from pathlib import Path

import record as rig
from story import ANSWER, FIRST, LAST_REPLY, ORIGINAL, ROLE, TASK, Case, Session, edit_agent, play_with

AGENT_FILE = f"---\nname: {ROLE}\ndescription: Writes notes\ntools: [read_file]\n---\n{ORIGINAL}\n"


def script(case: Case) -> dict[str, list[dict]]:
    """A child hears the human only if it has another request to make."""
    answer = rig.answer(ANSWER)
    return {
        "main": [rig.spawn("drafter", ROLE, TASK), rig.READ, rig.say(LAST_REPLY)],
        "drafter": [rig.held(rig.READ), answer] if case.parent == "overheard" else [rig.held(answer)],
    }


def prepare(session: Session) -> Path:
    rig.HOME, rig.PROJECT, rig.SCRATCH = session.home, session.folder / "shop", session.folder / "tmp"
    rig.ENV |= {"HOME": str(rig.HOME), "TMPDIR": str(rig.SCRATCH)}
    rig.SCRATCH.mkdir()
    for name, text in rig.FILES.items():
        rig.write(rig.PROJECT / name, text)
    # The rig tells the start and the end of a turn by two hooks of its own.
    hooks = {event: rig.SETTINGS["hooks"][event] for event in ("SessionStart", "AfterAgent")}
    settings = rig.SETTINGS | {"hooks": hooks, "experimental": {"modelSteering": True}}
    folder = rig.HOME / ".gemini"
    rig.write(folder / "settings.json", f"// Comments are allowed here.\n{rig.dump(settings, 2)}")
    rig.write(folder / "trustedFolders.json", rig.dump({str(rig.PROJECT): "TRUST_FOLDER"}))
    rig.write(agent_file := folder / f"agents/{ROLE}.md", AGENT_FILE)
    return agent_file


def told(request: dict) -> Iterator[str]:
    for part in (part for each in request["contents"] if each["role"] == "user" for part in each["parts"]):
        yield part.get("text") or str(part.get("functionResponse", {}).get("response", {}).get("output"))


def play(session: Session, binaries: Path) -> None:
    agent_file = prepare(session)
    session.install_hooks()
    model = rig.Model({"scripts": script(session.case)})
    model.serve()
    terminal = rig.Terminal(str(binaries / "gemini"), model)
    terminal.start()
    terminal.send(FIRST)
    rig.wait(model.holding.is_set, "the child's request")
    edit_agent(agent_file)
    terminal.send(session.case.second, "steering")
    model.release.set()
    terminal.settle(1)
    terminal.quit()
    requests = ["\n".join(told(request)) for request in model.requests["main"]]
    session.hand_back(
        terminal.session, {"main": requests}, not (model.unscripted or any(model.scripts.values()))
    )


if __name__ == "__main__":
    play_with(play)
