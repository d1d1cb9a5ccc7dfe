"""Finds the A2A method, its parameters and its server in a captured HTTP request."""

import re
from dataclasses import dataclass, replace
from urllib.parse import parse_qsl, unquote

from ledger.sources.a2a.servers import Server, address_of, endpoints, server_of
from ledger.sources.a2a.wire import Method
from ledger.sources.records import Record

_METHODS: dict[str, Method] = {
    "SendMessage": "SendMessage",
    "SendStreamingMessage": "SendMessage",
    "message/send": "SendMessage",
    "message/stream": "SendMessage",
    "GetTask": "GetTask",
    "tasks/get": "GetTask",
    "CancelTask": "CancelTask",
    "tasks/cancel": "CancelTask",
    "SubscribeToTask": "SubscribeToTask",
    "tasks/resubscribe": "SubscribeToTask",
    "ListTasks": "ListTasks",
    "tasks/list": "ListTasks",
}
_ROUTES: dict[Method, re.Pattern[str]] = {
    "SendMessage": re.compile(r"POST (?P<base>.*)/message:(send|stream)"),
    "CancelTask": re.compile(r"POST (?P<base>.*)/tasks/(?P<id>[^/]+):cancel"),
    "SubscribeToTask": re.compile(r"(GET|POST) (?P<base>.*)/tasks/(?P<id>[^/]+):subscribe"),
    "GetTask": re.compile(r"GET (?P<base>.*)/tasks/(?P<id>[^/]+)"),
    "ListTasks": re.compile(r"GET (?P<base>.*)/tasks"),
}
_CARD = re.compile(r"(agent(-card)?\.json|Extended(Agent)?Card|/v1/card)$", re.IGNORECASE)
_PUSH_SETTINGS = re.compile(r"pushNotificationConfig", re.IGNORECASE)


@dataclass(frozen=True)
class Route:
    """What a captured request asks for, and of which host."""

    host: str
    name: str
    """The JSON-RPC method, or the HTTP method and the path."""
    base: str = ""
    method: Method | None = None
    params: Record | None = None

    @property
    def is_card(self) -> bool:
        return bool(_CARD.search(self.name))

    @property
    def is_push_setting(self) -> bool:
        """Whether it configures push notifications. Those requests hold credentials, and no work."""
        return bool(_PUSH_SETTINGS.search(self.name))


def route(request: Record) -> Route:
    headers = {name.lower(): value for name, value in request["headers"].items()}
    host, body = headers.get(":authority") or headers["host"], request.get("body")
    path, _, query = request["path"].partition("?")
    if isinstance(body, dict) and isinstance(name := body.get("method"), str):
        return Route(host, name, path, _METHODS.get(name), body.get("params") or {})
    name = f"{request['method']} {unquote(path).rstrip('/')}"
    for method, pattern in _ROUTES.items():
        if match := pattern.fullmatch(name):
            params = dict(parse_qsl(request.get("query") or query)) | (body or {}) | match.groupdict()
            return Route(host, name, match["base"], method, params | {"tenant": None})  # It is in the path.
    return Route(host, name)


class ServerDirectory:
    """The servers of one capture. A card that comes late changes no id that is in use."""

    def __init__(self) -> None:
        self._servers: dict[str, Server] = {}

    def learn(self, host: str, card: Record) -> None:
        server = server_of(card)
        for endpoint in endpoints(card):
            # Behind a proxy, the card names another host than the one that was asked.
            asked = address_of(host + "".join(endpoint.partition("/")[1:]))
            self._name(asked, server if asked == endpoint else replace(server, address=asked))
            self._name(endpoint, server)

    def server(self, found: Route) -> Server:
        address = address_of(found.host + found.base)
        above, _, tenant = address.rpartition("/")
        if (
            address not in self._servers
            and above in self._servers
            and found.name.startswith(("GET ", "POST "))
        ):
            return self._servers[above].for_tenant(tenant)
        return self._servers.setdefault(address, Server(address)).for_tenant(
            (found.params or {}).get("tenant")
        )

    def _name(self, address: str, server: Server) -> None:
        self._servers[address] = replace(server, address=self._servers.get(address, server).address)
