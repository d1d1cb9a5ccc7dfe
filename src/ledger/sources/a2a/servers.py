"""Identifies a server in the same way for its clients, for itself and in a capture. Task ids rest on that."""

from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from ledger.sources.records import Record, as_name


@dataclass(frozen=True)
class Server:
    """An A2A server: its normalised address, and the name and description on its card."""

    address: str
    name: str | None = None
    description: str | None = None

    def for_tenant(self, tenant: str | None) -> "Server":
        return replace(self, address=f"{self.address}/{tenant}") if tenant else self


def address_of(url: str) -> str:
    """A URL's host, port and path. A tap does not see the scheme, and the user or query may be a secret."""
    parts = urlsplit(url if "://" in url else f"//{url}")
    host = parts.netloc.rpartition("@")[2].lower().removesuffix(":80").removesuffix(":443")
    return host + parts.path.rstrip("/").removesuffix("/v1")  # 0.3 puts its routes below /v1.


def endpoints(card: Record) -> list[str]:
    interfaces = card.get("supportedInterfaces") or [card, *(card.get("additionalInterfaces") or ())]
    return [address_of(each["url"]) for each in interfaces if each.get("url")]


def server_of(card: Record) -> Server:
    """The server that a card describes. Its interfaces share their tasks, so the first stands for all."""
    name = as_name(card.get("name"))
    return Server(next(iter(endpoints(card)), name or ""), name, card.get("description") or None)
