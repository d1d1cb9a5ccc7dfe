"""The `ledger status` command."""

from ledger.status import status

from .. import session
from ..json_output import print_json
from ..options import Home, Json
from ..views.status import show_status

EXAMPLES = """
ledger status
"""


def run(as_json: Json = False, home: Home = None) -> None:
    with session.log(home) as log:
        (print_json if as_json else show_status)(status(log))
