"""Opens what a command works on. Each function loads only the libraries that it needs."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ledger.api.reading import ReadOnlyLedger
    from ledger.chain.engine import Engine
    from ledger.chain.warehouse import Warehouse
    from ledger.client import Client
    from ledger.exports.selection import Selection
    from ledger.integrity.bundles.bundle import Bundle
    from ledger.proofs.notes import Verifier
    from ledger.store import Log
    from ledger.store.tokens import Tokens


def folder_and_url(home: Path | None) -> tuple[Path, str | None]:
    from ledger.config.environment import ledger_home, ledger_url

    return ledger_home(home), ledger_url()


def log(home: Path | None) -> "closing[Log]":
    from ledger.store import Log

    return closing(Log(*folder_and_url(home)))


def reader(home: Path | None) -> "ReadOnlyLedger":
    from ledger.api.reading import ReadOnlyLedger

    return ReadOnlyLedger(*folder_and_url(home))


@contextmanager
def log_and_engine(home: Path | None) -> Iterator[tuple["Log", "Engine"]]:
    from ledger.chain.engine import Engine

    with log(home) as opened, closing(Engine()) as engine:
        yield opened, engine


def tokens(home: Path | None) -> "closing[Tokens]":
    from ledger.store.tokens import Tokens

    return closing(Tokens(*folder_and_url(home)))


@contextmanager
def warehouse(home: Path | None, policy: Path | None = None, **scope: Any) -> Iterator["Warehouse"]:
    from ledger.chain.scope import Scope
    from ledger.chain.warehouse import Warehouse
    from ledger.config.policy import Policy

    with log(home) as opened, Warehouse(opened, Scope(**scope), Policy.load(opened.home, policy)) as data:
        yield data


@contextmanager
def selection(home: Path | None, **scope: Any) -> Iterator["Selection"]:
    from ledger.chain.scope import Scope
    from ledger.exports.selection import Selection

    with log(home) as opened:
        yield Selection(opened, Scope(**scope))


def trusted_key(key: str | None) -> "Verifier | None":
    from ledger.proofs.notes import Verifier

    return None if key is None else Verifier.parse(key)


def bundle(path: Path, key: str | None) -> "Bundle":
    from ledger.integrity.bundles.verifying import open_bundle

    return open_bundle(path, trusted_key(key))


def client(url: str, token_file: Path | None) -> "closing[Client]":
    """A client for a server. No option takes the token itself, since other users can see arguments."""
    from ledger.client import Client
    from ledger.files import read_text

    return closing(Client(url, read_text(token_file) if token_file else os.environ.get("LEDGER_TOKEN")))
