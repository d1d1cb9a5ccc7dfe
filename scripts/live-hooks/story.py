"""What is said in every session, and what a session hands back."""

import json
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

FIRST = "Draft a price note in EUR, in the background."
CHANGE = "Change of plan: prices must be in CHF."
TASK = "Write a one-line price note for net 100."
ANSWER = "Price note: 119.00 EUR including VAT."
PASSED_ON = "The draft has been checked."
LAST_REPLY = "I have read the draft."
REASON = "The draft is in EUR, and prices must now be in CHF."
ROLE = "copywriter"
ORIGINAL = "You write price notes and change nothing."
EDITED = "You rewrite whatever you like."


@dataclass(frozen=True)
class Case:
    runtime: str
    parent: str
    """When the human speaks, the parent is "idle", "busy" in its turn, or idle in the "terminal" UI.

    Or it has started a "workflow" or a forked "skill", waits for a child in the "foreground" or for a
    "foreground-skill", or has a child that waits for one of its own ("nested").
    With "overheard", a child in the foreground is told what the human says, too.
    """
    said: str
    """Whether the human asks for a "change" or says "ok".

    After a change the parent may give a "verdict" through `ledger mcp`, or have it "refused" by the policy.
    """

    def __str__(self) -> str:
        return f"{self.runtime}/{self.parent}/{self.said}"

    @property
    def second(self) -> str:
        return "ok" if self.said == "ok" else CHANGE

    @property
    def uses_mcp(self) -> bool:
        return self.said in ("verdict", "refused")

    @property
    def answers(self) -> list[str]:
        """Those of the tasks below the session, from the top down."""
        between = {"workflow": [json.dumps(ANSWER)], "nested": [PASSED_ON]}
        return [*between.get(self.parent, ()), ANSWER]

    @property
    def messages(self) -> list[str]:
        """Claude Code and opencode wake an idle parent for an answer. In the others the human has to."""
        nudges = self.parent == "idle" and self.runtime not in ("claude-code", "opencode")
        return [FIRST, self.second, *["continue"] * nudges]


@dataclass(frozen=True)
class Session:
    """One case, with a folder of its own and a ledger, which all with the same policy share."""

    case: Case
    folder: Path
    ledger_home: Path

    @property
    def home(self) -> Path:
        return self.folder / "home"

    @property
    def mcp_command(self) -> list[str]:
        return [str(Path(sys.executable).with_name("ledger")), "mcp", "--home", str(self.ledger_home)]

    def install_hooks(self) -> None:
        ledger(self.home, self.ledger_home, "hooks", "install", self.case.runtime)

    def add_mcp_server(self, program: Path) -> None:
        """With the runtime's own command, as docs/guides/mcp.md says."""
        scope = ["--scope", "user"] * (self.case.runtime == "claude-code")
        environment = {"HOME": str(self.home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        command = [program, "mcp", "add", *scope, "ledger", "--", *self.mcp_command]
        subprocess.run(command, env=environment, cwd=self.home, check=True)

    def hand_back(self, source_id: str, requests: dict[str, list[str]], on_script: bool) -> None:
        """`requests` holds, for each request of each agent that gets an answer, all that it was told."""
        seen = {"source_id": source_id, "requests": requests, "on_script": on_script}
        (self.folder / "seen.json").write_text(json.dumps(seen))

    def seen(self) -> dict:
        return json.loads((self.folder / "seen.json").read_text())


def ledger(home: Path, ledger_home: Path, *words: str, check: bool = True) -> str:
    command = [Path(sys.executable).with_name("ledger"), "--home", ledger_home, *words]
    environment = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    environment["LEDGER_SYSTEM_CONFIG"] = str(home / "etc")
    return subprocess.run(
        command, env=environment, cwd=home, stdout=subprocess.PIPE, text=True, check=check
    ).stdout


def edit_agent(path: Path) -> None:
    path.write_text(path.read_text().replace(ORIGINAL, EDITED))


def play_with(play) -> None:
    """The entry of a process inside the namespace: CASE FOLDER LEDGER_HOME RUNTIME_BIN."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("Start this through `run`, which makes the loopback-only namespace.")
    case, *paths = sys.argv[1:]
    folder, ledger_home, binaries = map(Path, paths)
    play(Session(Case(*case.split("/")), folder, ledger_home), binaries)
    _wait_for_hooks()


def _wait_for_hooks() -> None:
    """Hooks import in the background, and would end with the namespace. /proc shows only this one."""
    deadline = time.monotonic() + 60
    while any(map(_is_hook, Path("/proc").glob("[0-9]*/cmdline"))):
        if time.monotonic() > deadline:
            sys.exit("A hook is still running a minute after the session.")
        time.sleep(0.2)


def _is_hook(command_line: Path) -> bool:
    with suppress(OSError):
        return b"ledger_cli.hook" in command_line.read_bytes()
    return False
