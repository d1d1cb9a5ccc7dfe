"""Installs the pinned runtimes, from whichever registries npm, pip and uv are set up for."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

PINS = {
    "claude-code": "@anthropic-ai/claude-code@2.1.358",
    "codex": "@openai/codex@0.177.3",
    "gemini-cli": "@google/gemini-cli@0.72.0",
    "opencode": "opencode-ai@1.19.5",
    "vibe": "mistral-vibe==3.0.3",
}
# Vibe pins one release of certifi, which not every index has.
_VIBE_OVERRIDES = "certifi>=2026.10.19\n"


def install(runtime: str, store: Path) -> Path:
    """Return the folder with the runtime's programs. A finished installation of the same pin is kept."""
    folder, pin = store / f"live-hooks-{runtime}", PINS[runtime]
    done = folder / "installed"
    if not done.exists() or done.read_text() != pin:
        print(f"Installing {pin}", file=sys.stderr)
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        (_with_uv if runtime == "vibe" else _with_npm)(pin, folder)
        done.write_text(pin)
    return folder / ("venv/bin" if runtime == "vibe" else "node_modules/.bin")


def _with_npm(pin: str, folder: Path) -> None:
    """The packages' install scripts get a home of their own. npm keeps the user's configuration."""
    configuration = subprocess.check_output(["npm", "config", "get", "userconfig"], text=True).strip()
    environment = os.environ | {"HOME": str(folder), "npm_config_userconfig": configuration}
    _run(
        "npm",
        "install",
        "--prefix",
        folder,
        "--no-audit",
        "--no-fund",
        "--loglevel=error",
        pin,
        env=environment,
    )


def _with_uv(pin: str, folder: Path) -> None:
    """pip cannot override a pin."""
    if not (uv := shutil.which("uv")):
        _run(
            sys.executable,
            "-m",
            "pip",
            "install",
            "-qq",
            "--prefix",
            folder / "uv",
            "--ignore-installed",
            "uv",
        )
        uv = folder / "uv/bin/uv"
    venv, overrides = folder / "venv", folder / "overrides.txt"
    overrides.write_text(_VIBE_OVERRIDES)
    _run(uv, "venv", "--quiet", "--no-python-downloads", "-p", os.environ.get("VIBE_PYTHON", "3.12"), venv)
    _run(uv, "pip", "install", "--quiet", "--compile-bytecode", "-p", venv, "--override", overrides, pin)


def _run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    subprocess.run(command, env=env, stdout=sys.stderr, check=True)
