"""A private PostgreSQL server, which listens only on a socket in its own folder."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import psycopg

from support.waiting import eventually


def find_programs():
    """Debian keeps them off the PATH."""
    found = [*sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb")), shutil.which("initdb")]
    return next((Path(each).resolve().parent for each in found if each), None)


class Postgres:
    def __init__(self, programs, *, fsync=False):
        """Without fsync it still survives its own crash, and restarts at once."""
        self._fsync = "on" if fsync else "off"
        self._programs, self._numbers, self._process = programs, count(), None
        # Not TMPDIR, which may be closed to the server's user, or too long for a socket.
        self.folder = Path(tempfile.mkdtemp(prefix="ledger-pg-", dir="/tmp"))
        self._as_owner = {"cwd": self.folder, "env": {"LANG": "C.UTF-8"}}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._as_owner |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}

    def __enter__(self):
        initdb = [self._programs / "initdb", "-D", "data", "-U", "postgres", "--auth=trust", "--no-sync"]
        subprocess.run(initdb, check=True, capture_output=True, **self._as_owner)
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def start(self):
        command = [self._programs / "postgres", "-D", "data", "-k", self.folder, "-c", "listen_addresses="]
        command += ["-c", f"fsync={self._fsync}"]
        with (self.folder / "log").open("a") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, **self._as_owner)
        eventually(self._answers)

    def stop(self, *, crash=False):
        self._process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self._process.wait(60)

    @contextmanager
    def frozen(self):
        """All of its processes stand still, as on a paused machine, and their sockets stay open."""
        others = [pid for (pid,) in execute(self.url("postgres"), "SELECT pid FROM pg_stat_activity")]
        with stopped(self._process.pid, *others):
            yield

    @contextmanager
    def behind_pgbouncer(self, url, program, mode="transaction", sessions=2):
        """Gives the URL of the same database through a PgBouncer, which hands its sessions out in turn."""
        port = 6000 + next(self._numbers)  # It only names the socket.
        (settings := self.folder / f"pgbouncer-{port}.ini").write_text(
            f"[databases]\n* = host={self.folder} user=postgres\n[pgbouncer]\nauth_type = any\n"
            f"unix_socket_dir = {self.folder}\nlisten_port = {port}\npool_mode = {mode}\n"
            f"default_pool_size = {sessions}\nmin_pool_size = {sessions}\nserver_round_robin = 1\n"
        )
        with subprocess.Popen([program, "--quiet", settings], **self._as_owner) as process:
            try:
                eventually((self.folder / f".s.PGSQL.{port}").exists)
                yield f"{url}&port={port}"
            finally:
                process.kill()

    def url(self, database, user="postgres"):
        return f"postgresql://{user}@/{database}?host={self.folder}"

    def new_database(self):
        name = f"ledger_{next(self._numbers)}"
        execute(self.url("postgres"), f"CREATE DATABASE {name}")
        return self.url(name)

    def _answers(self):
        try:
            return execute(self.url("postgres"), "SELECT 1")
        except psycopg.OperationalError:
            assert self._process.poll() is None, (self.folder / "log").read_text()
            return False


@contextmanager
def stopped(*pids):
    def tell(number):
        for pid in pids:
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    tell(signal.SIGSTOP)
    try:
        yield
    finally:
        tell(signal.SIGCONT)


def execute(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None
