"""Gives each peer a Python of its own, and keeps all of them from the network."""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from benchmarks.measuring import note

FOLDER = Path(os.environ.get("BENCH_PEERS") or Path(__file__).parents[1] / "build/peers")

_REQUIREMENTS = {
    "agentsview": ["agentsview==0.46.1"],
    "eventsourcing": ["eventsourcing==9.5.6"],
    "mlflow": ["mlflow==3.18.2"],
    "phoenix": [
        "arize-phoenix==20.26.1",
        "opentelemetry-sdk==1.45.0",
        "opentelemetry-exporter-otlp==1.45.0",
        "opentelemetry-instrumentation==0.66b0",
    ],
}
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "AGENTSVIEW_DISABLE_UPDATE_CHECK": "1",
    "AGENTSVIEW_TELEMETRY_ENABLED": "0",
    "AWS_EC2_METADATA_DISABLED": "true",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "PHOENIX_ALLOW_EXTERNAL_RESOURCES": "false",
    "PHOENIX_ALLOWED_SANDBOX_PROVIDERS": "NONE",
    "PHOENIX_DISABLE_AGENT_ASSISTANT": "true",
    "PHOENIX_ENABLE_MCP_SERVER": "false",
    "PHOENIX_TELEMETRY_ENABLED": "false",
}


def programs(peer: str) -> Path:
    return FOLDER / peer / "bin"


def install(peers: Iterable[str]) -> None:
    for peer in peers:
        done, wanted = FOLDER / peer / "installed", " ".join(_REQUIREMENTS[peer])
        if not done.exists() or done.read_text() != wanted:
            note(f"Installing {wanted} …")
            subprocess.run([sys.executable, "-m", "venv", FOLDER / peer], check=True)
            subprocess.run([programs(peer) / "pip", "install", "--quiet", *_REQUIREMENTS[peer]], check=True)
            done.write_text(wanted)


def leave_the_network() -> None:
    """Start this program again with only a loopback, where the system allows that."""
    if os.environ.get("BENCH_ISOLATED"):
        return
    isolated = ["unshare", "--net", *["--map-root-user"] * bool(os.geteuid()), "sh", "-c"]
    raise_loopback = "PATH=$PATH:/usr/sbin:/sbin ip link set lo up"
    if (
        not shutil.which("unshare")
        or subprocess.run([*isolated, raise_loopback], capture_output=True).returncode
    ):
        note("There is no network namespace here, so only their settings switch off the peers' telemetry.")
        return
    again = [*isolated, f'{raise_loopback} && exec "$@"', "sh", *sys.orig_argv]
    os.execvpe("unshare", again, os.environ | {"BENCH_ISOLATED": "1"})
