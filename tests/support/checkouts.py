"""A real Git repository, in which recorded agents and an unrecorded person work."""

import os
import subprocess

_ENVIRONMENT = {"PATH": os.defpath, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "tester"), ("EMAIL", "tester@example.com"))
}


class Checkout:
    def __init__(self, top):
        self.top = top

    @classmethod
    def new(cls, top, files):
        top.mkdir()
        checkout = cls(top)
        checkout.sh("git init -q -b main")
        for name, text in files.items():
            checkout.put(name, text)
        checkout.commit("Begin", date="2020-01-01T00:00:00Z")
        return checkout

    def sh(self, command, **environment):
        done = subprocess.run(
            command, shell=True, cwd=self.top, env=_ENVIRONMENT | environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def put(self, name, text):
        (self.top / name).parent.mkdir(parents=True, exist_ok=True)
        (self.top / name).write_text(text)

    def replace(self, name, old, new):
        self.put(name, (self.top / name).read_text().replace(old, new))

    def commit(self, subject, date=None):
        dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} if date else {}
        self.sh(f"git add -A && git commit -qm '{subject}'", **dates)
        return self.head()

    def head(self):
        return self.sh("git rev-parse HEAD").strip()

    # What an agent does is recorded, under the tool's name that the test gives.

    def write(self, task, name, text, tool="write"):
        with task.tool(tool, {"content": text}, effect="write", targets=[self.top / name]):
            self.put(name, text)

    def edit(self, task, name, old, new, tool="edit"):
        with task.tool(
            tool, {"old_string": old, "new_string": new}, effect="write", targets=[self.top / name]
        ):
            self.replace(name, old, new)

    def run(self, task, command, tool="bash"):
        with task.tool(tool, {"command": command}, effect="execute") as call:
            call.output = self.sh(command)
