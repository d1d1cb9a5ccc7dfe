"""Starts each contender's server on SQLite, and knows how to ask it for a trace."""

import http.client
import json
import os
import signal
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

from benchmarks import peers
from benchmarks.measuring import LEDGER, clean_environment


class Server:
    name: str
    health: str

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]

    def command(self) -> list[object]:
        raise NotImplementedError

    def path_of(self, trace: str) -> str:
        raise NotImplementedError

    def spans_in(self, answer: Any) -> int:
        raise NotImplementedError

    def __enter__(self) -> Self:
        environment = clean_environment(self.folder) | peers.NO_TELEMETRY
        environment |= {"PATH": f"{peers.programs(self.name.lower())}:{os.defpath}"}
        with (self.folder / "said").open("w") as said:
            self._process = subprocess.Popen(
                list(map(str, self.command())),
                env=environment,
                cwd=self.folder,
                stdout=said,
                stderr=said,
                start_new_session=True,
            )
        while self._process.poll() is None:
            with suppress(OSError):
                if self.request("GET", self.health)[0] == 200:
                    return self
            time.sleep(0.2)
        raise SystemExit(f"{self.name} did not start:\n{(self.folder / 'said').read_text()[-2000:]}")

    def __exit__(self, *_: object) -> None:
        os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def request(self, method: str, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        headers = {"Content-Type": "application/x-protobuf", "x-mlflow-experiment-id": "0"} if body else {}
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request(method, path, body, headers)
            answer = connection.getresponse()
            return answer.status, answer.read()

    def spans_at(self, path: str) -> int:
        status, body = self.request("GET", path)
        return self.spans_in(json.loads(body)) if status == 200 else 0

    def stored_bytes(self) -> int:
        if not (file := self.folder / f"{self.name.lower()}.db").exists():
            return 0
        with closing(sqlite3.connect(file, timeout=60)) as database:
            return database.execute(
                "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            ).fetchone()[0]


class Ledger(Server):
    name, health = "ledger", "/openapi.json"

    def command(self) -> list[object]:
        return [LEDGER, "serve", "--no-grpc", "--home", self.folder, "--port", self.port]

    def path_of(self, trace: str) -> str:
        """The API names a trace by its top task."""
        with closing(sqlite3.connect(self.folder / "ledger.db", timeout=60)) as database:
            top = "SELECT marks FROM span WHERE trace_id = ? AND parent_id IS NULL"
            (marks,) = database.execute(top, [bytes.fromhex(trace)]).fetchone()
        return f"/api/v1/trace/{json.loads(marks)['task']}"

    def spans_in(self, answer: Any) -> int:
        return 1 + len(answer["tool_calls"]) + sum(map(self.spans_in, answer["children"]))


class MLflow(Server):
    name, health = "MLflow", "/health"

    def command(self) -> list[object]:
        store = f"--backend-store-uri=sqlite:///{self.folder}/mlflow.db"
        return ["mlflow", "server", store, "--host=127.0.0.1", f"--port={self.port}", "--workers=1"]

    def path_of(self, trace: str) -> str:
        return f"/api/3.0/mlflow/traces/get?trace_id=tr-{trace}&allow_partial=true"

    def spans_in(self, answer: Any) -> int:
        return len(answer["trace"]["spans"])


class Phoenix(Server):
    name, health = "Phoenix", "/healthz"

    def command(self) -> list[object]:
        place = [f"PHOENIX_WORKING_DIR={self.folder}", "PHOENIX_HOST=127.0.0.1", f"PHOENIX_PORT={self.port}"]
        return ["env", *place, "phoenix", "serve"]

    def path_of(self, trace: str) -> str:
        return f"/v1/projects/default/spans?trace_id={trace}&limit=100"

    def spans_in(self, answer: Any) -> int:
        return len(answer["data"])
