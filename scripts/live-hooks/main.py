"""Runs real Claude Code, Codex, Gemini CLI, opencode and Vibe against a scripted model, with the hooks that
`ledger hooks install` writes and with `ledger mcp`, and checks what reached the model and the ledger.

Each session has an empty home, a clean environment and a loopback-only network namespace.
Needs Linux, unshare, ip, curl, npm, Node in /usr/bin, Python 3.12 for Vibe, and git for opencode.

environment:
  LIVE_HOOKS_RUNTIMES  a folder that keeps the runtimes between runs; else they are installed afresh
  LIVE_HOOKS_RIGS      the rigs' folder; else ../shared/rigs beside the checkout
  VIBE_PYTHON          the Python for Vibe; else a 3.12 that uv finds
  LEDGER_VENV          the virtual environment with the ledger to check; else .venv
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import checks
import runtimes
from story import Case, Session

HERE = Path(__file__).resolve().parent
RIGS = Path(os.environ.get("LIVE_HOOKS_RIGS") or HERE.parents[2] / "shared/rigs").resolve()
_PARENTS = dict.fromkeys(("claude-code", "codex", "vibe"), ("idle", "busy")) | {
    "gemini-cli": ("foreground", "overheard"),
    "opencode": ("idle", "foreground"),
}
CASES = [
    Case("claude-code", "terminal", "change"),
    *(
        Case(runtime, parent, said)
        for runtime, parents in _PARENTS.items()
        for parent in parents
        for said in ("change", "ok")
    ),
    *(
        Case("claude-code", parent, said)
        for parent in ("workflow", "skill", "foreground", "foreground-skill", "nested")
        for said in ("change", "ok")
    ),
    *(
        Case("claude-code", parent, "verdict")
        for parent in ("idle", "busy", "foreground", "foreground-skill")
    ),
    *(Case("codex", parent, "verdict") for parent in ("idle", "busy")),
    *(Case(runtime, "busy", "refused") for runtime in ("claude-code", "codex")),
]
# The rigs' namespace. All that a session starts ends with it.
NAMESPACE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SECONDS_FOR_A_SESSION = 240


def rig_of(runtime: str) -> str:
    return "coding-clis" if runtime in ("claude-code", "codex") else runtime


def play(session: Session, binaries: Path) -> str | None:
    """Return what went wrong, if the session did not get to its end."""
    rig = rig_of(session.case.runtime)
    player = HERE / f"play_{rig.replace('-', '_')}.py"
    arguments = [str(session.case), session.folder, session.ledger_home, binaries]
    command = [*NAMESPACE, "sh", "-c", 'ip link set lo up && "$@"', "sh", sys.executable, "-B", player]
    environment = {"PATH": "/usr/bin:/bin:/usr/sbin:/sbin", "LANG": "C.UTF-8", "PYTHONPATH": str(RIGS / rig)}
    session.home.mkdir(parents=True)
    output = session.folder.with_suffix(".log")
    with output.open("w") as file:
        try:
            status = subprocess.call(
                [*command, *arguments],
                env=environment | {"HOME": str(session.home)},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                timeout=SECONDS_FOR_A_SESSION,
            )
        except subprocess.TimeoutExpired:
            return f"no end after {SECONDS_FOR_A_SESSION} seconds; see {output}"
    return f"exit status {status}; see {output}" if status else None


def report(subject: object, found: Iterable[checks.Check]) -> list[bool]:
    passed = []
    try:
        for claim, actual, expected in found:
            passed.append(actual == expected)
            why = "" if passed[-1] else f": found {actual!r}, expected {expected!r}"
            print(f"{'ok  ' if passed[-1] else 'FAIL'} {subject}: {claim}{why}", flush=True)
    except subprocess.CalledProcessError as error:
        passed.append(False)
        print(f"FAIL {subject}: `ledger {error.cmd[3]}` exited with {error.returncode}", flush=True)
    return passed


def check(cases: list[Case], scratch: Path) -> list[bool]:
    store = Path(os.environ.get("LIVE_HOOKS_RUNTIMES") or scratch).resolve()
    wanted = dict.fromkeys(case.runtime for case in cases)
    try:
        binaries = {runtime: runtimes.install(runtime, store) for runtime in wanted}
    except (OSError, subprocess.CalledProcessError) as error:
        shutil.rmtree(scratch)
        sys.exit(f"Cannot install the runtimes: {error}")

    usual, strict = scratch / "ledger", scratch / "strict-ledger"
    strict.mkdir(mode=0o700)
    (strict / "policy.toml").write_text("require_human_verdict = true\n")
    sessions = [
        Session(case, scratch / str(case).replace("/", "-"), strict if case.said == "refused" else usual)
        for case in cases
    ]
    passed = []
    with ThreadPoolExecutor(2) as pool:
        troubles = pool.map(lambda session: play(session, binaries[session.case.runtime]), sessions)
        for session, trouble in zip(sessions, troubles, strict=True):
            if trouble:
                passed += report(session.case, [("the session ran to its end", trouble, None)])
            else:
                passed += report(session.case, checks.of_model(session))
                passed += report(session.case, checks.of_trace(session))
                passed += report(session.case, checks.of_verdict(session) if session.case.uses_mcp else ())
    for home in (usual, strict):
        if sharing := [session for session in sessions if session.ledger_home == home]:
            passed += report(home.name, checks.of_ledger(sharing))
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/live-hooks/run", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("cases", nargs="*", help="only cases that begin so, such as vibe or codex/busy/ok")
    parser.add_argument("--keep", action="store_true", help="keep the homes and the ledger also on success")
    options = parser.parse_args()
    for start in options.cases:
        if not any(str(case).startswith(start) for case in CASES):
            parser.error(f"no case begins with {start!r}; choose from {', '.join(map(str, CASES))}")
    if not all((RIGS / rig_of(runtime)).is_dir() for runtime in runtimes.PINS):
        parser.error(f"the rigs are not in {RIGS}; set LIVE_HOOKS_RIGS")

    scratch = Path(tempfile.mkdtemp(prefix="live-hooks-")).resolve()
    passed = check([case for case in CASES if str(case).startswith(tuple(options.cases) or "")], scratch)
    print(f"{sum(passed)} of {len(passed)} checks passed.")
    if all(passed) and not options.keep:
        shutil.rmtree(scratch)
    else:
        print(f"The homes and the ledger are in {scratch}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
