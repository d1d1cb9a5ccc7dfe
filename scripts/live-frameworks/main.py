"""Runs each recipe of docs/guides/frameworks.md with the real framework, a scripted model and a real
`ledger serve`, and checks the trace against the script.

Each run has an empty home, a clean environment and a loopback-only network namespace.
Needs Linux, unshare, ip, Node, npm and uv. `make live-frameworks` brings its own uv.

environment:
  LIVE_FRAMEWORKS_STORE  a folder that keeps the frameworks between runs; else they are installed afresh
  LEDGER_VENV            the virtual environment with the ledger to check; else .venv
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import checks
from environments import install
from recipes import RECIPES

HERE = Path(__file__).resolve().parent
# All that a run starts ends with it.
NAMESPACE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SECONDS_FOR_A_RUN = 180


def play(name: str, environment: Path, home: Path) -> str | None:
    """Return what went wrong, if the program did not get to its end."""
    command = [*NAMESPACE, "sh", "-c", 'ip link set lo up && "$@"', "sh", sys.executable, "-B"]
    home.mkdir()
    output = home.with_suffix(".log")
    with output.open("w") as file:
        try:
            status = subprocess.call(
                [*command, HERE / "play.py", name, environment],
                env={"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin", "LANG": "C.UTF-8", "HOME": str(home)},
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                timeout=SECONDS_FOR_A_RUN,
            )
        except subprocess.TimeoutExpired:
            return f"no end after {SECONDS_FOR_A_RUN} seconds; see {output}"
    return f"exit status {status}; see {output}" if status else None


def check(name: str, scratch: Path) -> Iterator[checks.Check]:
    store = Path(os.environ.get("LIVE_FRAMEWORKS_STORE") or scratch).resolve()
    environment, home = store / f"live-frameworks-{name}", scratch / name
    try:
        install(RECIPES[name], environment)
        failure = play(name, environment, home)
        yield "the program played the whole story", failure, None
        if not failure:
            yield from checks.of_ledger(RECIPES[name], home)
    except (OSError, subprocess.CalledProcessError) as error:
        yield "the installer and the ledger's commands ran", str(error), None


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="scripts/live-frameworks/run", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("recipes", nargs="*", help="only recipes that begin so, such as strands or vercel")
    parser.add_argument("--keep", action="store_true", help="keep the homes and the ledgers also on success")
    options = parser.parse_args()
    for start in options.recipes:
        if not any(name.startswith(start) for name in RECIPES):
            parser.error(f"no recipe begins with {start!r}; choose from {', '.join(RECIPES)}")

    scratch, passed = Path(tempfile.mkdtemp(prefix="live-frameworks-")).resolve(), []
    for name in (name for name in RECIPES if name.startswith(tuple(options.recipes) or "")):
        for claim, actual, expected in check(name, scratch):
            passed.append(actual == expected)
            why = "" if passed[-1] else f": found {actual!r}, expected {expected!r}"
            print(f"{'ok  ' if passed[-1] else 'FAIL'} {name}: {claim}{why}", flush=True)
    print(f"{sum(passed)} of {len(passed)} checks passed.")
    if all(passed) and not options.keep:
        shutil.rmtree(scratch)
    else:
        print(f"The homes and the ledgers are in {scratch}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
