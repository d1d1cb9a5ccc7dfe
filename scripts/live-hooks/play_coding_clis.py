"""Plays one case in Claude Code or Codex. The rig `coding-clis` is on the path."""

import json
import re
import time
from pathlib import Path

import drivers
import scenarios_claude as claude
import scenarios_codex as codex
from mock import Model, call, step  # noqa: UP026 (the rig's module)
from story import (
    ANSWER,
    FIRST,
    LAST_REPLY,
    ORIGINAL,
    PASSED_ON,
    REASON,
    ROLE,
    TASK,
    Case,
    Session,
    edit_agent,
    play_with,
)

AGENT_FILES = {
    "claude-code": (
        f".claude/agents/{ROLE}.md",
        f"---\nname: {ROLE}\ndescription: Writes notes\ntools: Read\n---\n{ORIGINAL}\n",
    ),
    "codex": (
        f".codex/agents/{ROLE}.toml",
        f'name = "{ROLE}"\ndescription = "Writes notes"\nsandbox_mode = "read-only"\n'
        f'developer_instructions = "{ORIGINAL}"\n',
    ),
}
SKILL = f"---\nname: note\ndescription: Writes a note\ncontext: fork\nagent: {ROLE}\n{{}}---\n{TASK}\n"
SKILLS = {"skill": SKILL.format(""), "foreground-skill": SKILL.format("background: false\n")}
WORKFLOW = (
    "export const meta = {name: 'note', description: 'Write a note'}\n"
    f"return await agent('{TASK}', {{label: 'drafter', agentType: '{ROLE}'}})"
)
NOTED = "<the result that the note names>"


class ListeningModel(Model):
    def __init__(self, scenario: dict) -> None:
        super().__init__(scenario)
        self.requests: dict[str, list[str]] = {}

    def identify(self, wire_id: str | None, incoming: str) -> str:
        label = super().identify(wire_id, incoming)
        if label != "drafter":
            self.requests.setdefault(label, []).append(incoming)
        return label

    def issue(self, label: str, scripted: dict) -> dict:
        """Like a real model, it knows the result's name only from the note."""
        named = re.findall(r'result "([#\w]+)"', self.requests.get(label, [""])[-1])
        arguments = json.dumps(scripted["args"]).replace(NOTED, named[-1] if named else "none")
        return super().issue(label, scripted | {"args": json.loads(arguments)})


def claudes_spawn(parent: str) -> dict:
    starts_the_drafter = {"spawn": "drafter", "message": TASK, "asked": {}}
    match parent:
        case "workflow":
            return call("Workflow", {"script": WORKFLOW}, **starts_the_drafter)
        case "skill" | "foreground-skill":
            return call("Skill", {"skill": "note"}, **starts_the_drafter)
        case "nested":
            return claude.spawn("manager", "Have a draft made, and check it.", background=True)
    background = {"terminal": None, "foreground": False}.get(parent, True)
    return claude.spawn("drafter", TASK, ROLE, background=background)


def scripts(case: Case) -> dict[str, list[dict]]:
    agents = {"main": parent_script(case), "drafter": [step(ANSWER, after=["spoken"], then="answered")]}
    if case.parent == "nested":
        agents["manager"] = [step(None, claudes_spawn("foreground")), step(PASSED_ON)]
    return agents


def parent_script(case: Case) -> list[dict]:
    if case.runtime == "codex":
        spawn = codex.spawn("drafter", TASK, role=ROLE, sealed=True)
        pause = again = codex.wait()
    else:
        spawn = claudes_spawn(case.parent)
        pause, again = claude.bash("sleep 3"), claude.bash("sleep 4")
    if case.parent == "busy":
        between = [step(None, pause, then="busy"), step("Noted.", again, then="busy again")]
    elif case.parent.startswith("foreground"):
        between = []
    else:
        between = [step("The draft is under way."), step("Noted.")]
        between += [step(None, again)] * (case.runtime == "codex")
    return [step(None, spawn), *between, *(judging(case) if case.uses_mcp else ()), step(LAST_REPLY)]


def judging(case: Case) -> list[dict]:
    """The parent gives its verdict, and goes on working."""
    arguments = {"result": NOTED, "verdict": "superseded", "reason": REASON}
    if case.runtime == "codex":
        calls = codex.script(("mcp__ledger__reconcile", arguments)), codex.shell("date")
    else:
        calls = call("mcp__ledger__reconcile", arguments), claude.bash("date")
    return [step(None, each) for each in calls]


def converse(driver: drivers.Driver, case: Case, agent_file: Path) -> None:
    if case.uses_mcp and case.runtime == "codex":
        driver.wait("mcp ready")  # Codex goes on without a server that is still starting.
    driver.say(FIRST)
    driver.wait("answered?")
    edit_agent(agent_file)
    if case.parent == "busy":
        driver.wait("busy")
        time.sleep(1)
        driver.steer(case.second)
        driver.wait("busy again")
    elif case.parent.startswith("foreground"):
        driver.steer(case.second)
        time.sleep(1)
    else:
        driver.turn_end()
        driver.ask(case.second)
    driver.open("spoken")
    for nudge in case.messages[2:]:
        driver.wait("answered")
        time.sleep(3)
        driver.say(nudge)
    driver.turn_end()


def play(session: Session, binaries: Path) -> None:
    case = session.case
    # The rig's own folder is fixed, and so cannot serve two sessions at once.
    drivers.HOME = session.home
    drivers.PROJECT, drivers.SCRATCH = session.folder / "shop", session.folder / "tmp"
    drivers.PROJECT.mkdir()
    drivers.SCRATCH.mkdir()
    name, text = AGENT_FILES[case.runtime]
    drivers.write(session.home / name, text)
    if case.parent in SKILLS:
        drivers.write(session.home / ".claude/skills/note/SKILL.md", SKILLS[case.parent])

    # Headless, a forked skill never runs in the background.
    terminal = case.parent in ("terminal", *SKILLS)
    program = "codex" if case.runtime == "codex" else "claude"
    rig = drivers.ClaudeTerminal if terminal else {"codex": drivers.Codex, "claude": drivers.Claude}[program]

    class Hooked(rig):
        root = session.home / f".{program}"

        def launch(self, args: list[str], **environment: str) -> None:
            """By now the rig has written its settings, and has not yet had Codex trust them."""
            session.install_hooks()
            super().launch(args, **environment)

        def spawn(self, command: list[str], environment: dict[str, str]) -> None:
            if case.uses_mcp and terminal:
                # For the terminal UI the rig replaces ~/.claude.json, where `claude mcp add` keeps servers.
                servers = {"ledger": {"command": session.mcp_command[0], "args": session.mcp_command[1:]}}
                command = [*command, "--mcp-config", json.dumps({"mcpServers": servers})]
            elif case.uses_mcp:
                session.add_mcp_server(binaries / program)
            super().spawn(command, environment)

        def on_event(self, event: dict) -> None:
            if (
                event.get("method") == "mcpServer/startupStatus/updated"
                and event["params"]["status"] == "ready"
            ):
                self.open("mcp ready")
            super().on_event(event)

    scenario = {
        "agents": scripts(case),
        # The rig follows the terminal UI by hooks of its own, which the installation has to keep.
        "hook_events": ["SessionStart", "Stop"] * terminal,
    }
    model = ListeningModel(scenario)
    model.serve(drivers.PORT)
    driver = Hooked(str(binaries / program), model, scenario)
    allowed = ["Workflow", "Skill"] * (case.parent in ("workflow", *SKILLS))
    allowed += ["mcp__ledger"] * (case.uses_mcp and program == "claude")
    driver.start(*["--allowedTools", ",".join(allowed)] * bool(allowed))
    try:
        converse(driver, case, session.home / name)
    finally:
        driver.stop()
    on_script = not model.unscripted and not any(model.scripts.values())
    session.hand_back(driver.sessions[0], model.requests, on_script)


if __name__ == "__main__":
    play_with(play)
