"""Installs a recipe's pinned packages, from whichever registries npm and uv are set up for."""

import shutil
import subprocess
import sys
from pathlib import Path

from recipes import Recipe


def install(recipe: Recipe, folder: Path) -> None:
    """A finished installation of the same pins is kept."""
    done, pins = folder / "installed", f"{recipe.pins} {recipe.clients}".split()
    if done.exists() and done.read_text() == " ".join(pins):
        return
    print(f"Installing {' '.join(pins)}", file=sys.stderr)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if recipe.is_node:
        _run("npm", "install", "--prefix", folder, "--ignore-scripts", "--no-audit", "--silent", *pins)
    else:
        _run("uv", "venv", "--quiet", "--python", sys.executable, folder)
        _run("uv", "pip", "install", "--quiet", "--python", folder, *pins)
    done.write_text(" ".join(pins))


def _run(*command: str | Path) -> None:
    subprocess.run(command, stdout=sys.stderr, check=True)
