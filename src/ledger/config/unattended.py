"""The sections of `settings.toml` for outside proof, retention and the webhook. Each is off until written."""

import os
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, ValidationInfo

from ledger.config.policy import Severity
from ledger.errors import InvalidProof
from ledger.events.fields import Model


def _as_url(typed: str) -> str:
    """Validate a URL. No error repeats it, since it may contain a secret."""
    url = typed.strip()
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or " " in url or not url.isprintable():
        raise ValueError("should be a URL that begins with https:// or http://")
    return url


def _as_witness_key(typed: str) -> str:
    from ledger.proofs.cosignatures import WitnessKey  # Every write loads the settings, and few have a key.

    try:
        return str(WitnessKey.parse(typed))
    except InvalidProof as error:
        raise ValueError(error) from None


def _beside_the_settings(path: Path, info: ValidationInfo) -> Path:
    folder = (info.context or {}).get("folder", "")
    return Path(folder, os.path.expanduser(str(path).strip()))  # noqa: PTH111 (Path raises on an unknown user.)


def _in_lower_case(typed: object) -> object:
    return typed.strip().lower() if isinstance(typed, str) else typed


_File = Annotated[Path, AfterValidator(_beside_the_settings)]
TypedSeverity = Annotated[Severity, BeforeValidator(_in_lower_case)]


class _Server(Model):
    """A section that names a server to post to."""

    url: Annotated[str, AfterValidator(_as_url), Field(repr=False)]

    @property
    def host(self) -> str:
        """The part of the URL that may be shown. Its user, path and query can hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]


class Witness(_Server):
    """A `[[witnesses]]` section: a C2SP witness that is asked to cosign checkpoints."""

    key: Annotated[str, AfterValidator(_as_witness_key)]

    @property
    def title(self) -> str:
        return f"cosignature from {self.key.partition('+')[0]} at {self.host}"


class Timestamps(_Server):
    """The `[timestamps]` section: an RFC 3161 authority, and the root certificate that it signs under."""

    certificate: _File

    @property
    def title(self) -> str:
        return f"timestamp from {self.host}"


class Retention(Model):
    """The `[retention]` section: after how many days content is erased."""

    days: Annotated[int, Field(strict=True, ge=1, le=36_500)]


class Webhook(_Server):
    """The `[webhook]` section: where new findings are posted."""

    secret_file: _File
    """The secret has a file of its own, since backups hold the settings."""
    severity: TypedSeverity = "high"
    content: StrictBool = False
