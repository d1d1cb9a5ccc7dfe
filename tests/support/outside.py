"""The servers that a ledger posts to, on loopback: a witness, a timestamp authority, and any other."""

import os
import re
import shutil
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pytest
import tomlkit

WITNESS = Path(__file__).parents[2] / "build/witness/bin/aics-witness"

_OPENSSL = """
[req]
distinguished_name = names
[names]
[ca_cert]
basicConstraints = critical, CA:true
keyUsage = critical, keyCertSign
[tsa_cert]
keyUsage = critical, digitalSignature
extendedKeyUsage = critical, timeStamping
[tsa]
default_tsa = authority
[authority]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
certs = between.pem
signer_digest = sha256
default_policy = 1.2.3.4
digests = sha256
clock_precision_digits = 3
accuracy = secs:1
tsa_name = yes
ess_cert_id_alg = sha256
"""


def configure(home, **sections):
    """Replace the settings at once, since a running command may be reading them."""
    home.mkdir(parents=True, exist_ok=True)
    (home / "draft").write_text(tomlkit.dumps(sections))
    (home / "draft").replace(home / "settings.toml")


def said(text):
    """Output without its line breaks."""
    return " ".join(text.split())


def _require(program, what):
    if not shutil.which(program):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@contextmanager
def answering(answer):
    """A server whose changeable `answer` takes a request, and gives a status, a body and maybe headers."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            request = SimpleNamespace(path=self.path, headers=dict(self.headers), body=body)
            status, reply, *headers = server.answer(request)
            server.requests.append(request)
            self.send_response(status)
            for name, value in [("Content-Length", len(reply)), *headers]:
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answer, server.requests, server.url = answer, [], f"http://127.0.0.1:{server.server_port}"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


@contextmanager
def witnessing(folder, ledger_key):
    """Runs aics-witness for one ledger. Gives its section of the settings."""
    _require(WITNESS, "aics-witness: run `make witness`")
    options = {"env": {"HOME": folder}, "cwd": folder, "text": True}
    made = subprocess.check_output([WITNESS, "init", "--name", "witness.example"], **options)
    origin = ledger_key.partition("+")[0]
    subprocess.check_output([WITNESS, "add-log", "--origin", origin, "--vkey", ledger_key], **options)
    command = [WITNESS, "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as process:
        try:
            address = next(filter(None, (re.search(r"127\.0\.0\.1:\d+", line) for line in process.stdout)))
            yield {"url": f"http://{address[0]}", "key": re.search(r"witness\.example\+\S+", made)[0]}
        finally:
            process.kill()


class Authority:
    """`openssl ts`, with a root, an intermediate and a signing certificate of its own."""

    def __init__(self, folder, name):
        _require("openssl", "openssl")
        self.folder, self.root = folder, folder / "root.pem"
        (folder / "openssl.cnf").write_text(_OPENSSL)
        self._certify("root", name, "ca_cert")
        self._certify("between", "Between", "ca_cert", "-CA", "root.pem", "-CAkey", "root.key")
        self._certify("tsa", "Signer", "tsa_cert", "-CA", "between.pem", "-CAkey", "between.key")

    def _certify(self, file, name, extensions, *issuer):
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", f"{file}.key")
        subject = ("-subj", f"/CN={name}", "-extensions", extensions, "-out", f"{file}.pem")
        self.openssl("req", "-x509", *key, *subject, *issuer)

    def openssl(self, *arguments):
        environment = {"PATH": os.environ["PATH"], "OPENSSL_CONF": self.folder / "openssl.cnf"}
        command = ["openssl", *arguments]
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, check=True
        ).stdout

    def reply(self, query):
        with TemporaryDirectory() as scratch:
            Path(scratch, "query").write_bytes(query)
            return self.openssl("ts", "-reply", "-queryfile", Path(scratch, "query"))

    def answer(self, request):
        return 200, self.reply(request.body)
