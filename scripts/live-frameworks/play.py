"""Runs one recipe's program against `ledger serve` on its default ports. main.py starts it in a namespace.

Its arguments are the recipe's name and its environment's folder. HOME is an empty folder.
"""

import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from model import Model
from recipes import PROGRAMS, RECIPES
from story import TURNS


def main(name: str, environment: Path) -> None:
    recipe, model = RECIPES[name], Model()
    threading.Thread(target=model.serve_forever, daemon=True).start()
    # Node looks for packages beside the program.
    program = shutil.copy(PROGRAMS / recipe.program, Path.home())
    if recipe.is_node:
        (Path.home() / "node_modules").symlink_to(environment / "node_modules")
    interpreter = "node" if recipe.is_node else environment / "bin/python"
    variables = os.environ | model.variables | recipe.variables | {"OTEL_SERVICE_NAME": name}
    serve = [Path(sys.executable).with_name("ledger"), "serve"]
    with subprocess.Popen(serve) as server:
        try:
            _wait_for(server)
            subprocess.run([interpreter, program, *TURNS], env=variables, cwd=Path.home(), check=True)
        finally:
            server.terminate()
    if any(model.remaining.values()):
        sys.exit(f"The program left out {model.remaining}")


def _wait_for(server: subprocess.Popen) -> None:
    while server.poll() is None:
        with socket.socket() as http, socket.socket() as grpc:
            if not (http.connect_ex(("127.0.0.1", 4318)) or grpc.connect_ex(("127.0.0.1", 4317))):
                return
        time.sleep(0.1)
    sys.exit("`ledger serve` did not start.")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
