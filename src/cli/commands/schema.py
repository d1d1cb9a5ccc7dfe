"""The `ledger schema` command."""

from typing import Annotated

import typer

from ledger.events.parsing import json_schema

from ..json_output import print_json

EXAMPLES = """
ledger schema > events.schema.json
"""


def run(as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True) -> None:
    print_json(json_schema())
