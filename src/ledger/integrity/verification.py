"""Recomputes everything that an answer rests on. Each check has one consistent view of the ledger."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Literal

from ledger.audit.report.integrity import Attestation
from ledger.errors import InvalidProof, NewerFormat, NotFound, StorageError
from ledger.integrity import cache_check, checkpoint_checks, index_checks, log_checks, model_check
from ledger.integrity.attestations import Attester, examine
from ledger.integrity.damage import Damage, Kind, NothingToCheck
from ledger.integrity.erasure import UNFINISHED
from ledger.proofs.merkle import Frontier
from ledger.proofs.notes import Verifier, to_base64
from ledger.store.inspection import Inspection, inspecting, is_environment_error, translating_sqlite_errors
from ledger.store.opening import open_database
from ledger.workers import in_parallel

Check = Callable[[Inspection], str]

_ENTRIES_WORTH_A_FORK = 20_000
_SLOWEST_CHECKS = ("entries", "read model", "cache")


@dataclass(frozen=True)
class CheckOutcome:
    """The result of one check. `position` to `through` are the entries at fault, if known."""

    check: str
    state: Literal["verified", "damaged", "not checked"]
    detail: str
    damage: Kind | None = None
    position: int | None = None
    through: int | None = None


@dataclass
class Verification:
    """The results of all checks of a ledger."""

    home: Path
    database: str | None
    """Where the log is, if not in the folder."""
    trusted: Literal["given key", "ledger's keys"]
    checkpoints: dict[str, int]
    """The size of each kept one, by its file."""
    erasure_unfinished: bool = False
    size: int | None = None
    root: str | None = None
    """Size and root are known only of an intact ledger."""
    checks: list[CheckOutcome] = field(default_factory=list)
    attestations: list[Attestation] = field(default_factory=list)
    """Empty if the ledger is damaged, since they would not be of its entries."""

    @property
    def place(self) -> str:
        return self.database or str(self.home)

    @property
    def intact(self) -> bool:
        return self.first_damage is None

    @property
    def first_damage(self) -> CheckOutcome | None:
        """The damage at the earliest entry. A range counts by its end, so the narrowest wins."""
        damaged = [outcome for outcome in self.checks if outcome.damage]
        return min(damaged, key=lambda outcome: (outcome.through is None, outcome.through), default=None)


def verify(
    home: Path,
    checkpoints: Iterable[Path] = (),
    key: Verifier | None = None,
    *,
    url: str | None = None,
    attesters: Sequence[Attester] = (),
) -> Verification:
    """Run all checks. Damage is reported; it raises only if the ledger or a checkpoint cannot be examined."""
    kept, last = checkpoint_checks.read_kept(checkpoints), checkpoint_checks.read_last(home)
    if key and not (kept or attesters):
        raise InvalidProof("a key verifies only checkpoints that you kept: give one with --checkpoint")
    checks: dict[str, Check] = {
        "entries": log_checks.entries,
        "tree": log_checks.tree,
        "numbering": log_checks.numbering,
        "payloads": log_checks.payloads,
        "evidence": log_checks.evidence,
        "originals": log_checks.originals,
        "tasks": index_checks.tasks,
        "pseudonyms": index_checks.pseudonyms,
        "database": index_checks.database,
        "cache": partial(cache_check.cache, cache_check.list_segments(home)),
        "read model": partial(model_check.read_model, home, model_check.copy_models(home)),
        "last checkpoint": partial(checkpoint_checks.last_checkpoint, home, last),
        "kept checkpoints": partial(checkpoint_checks.kept_checkpoints, home, kept, key),
    }
    attested = kept or checkpoint_checks.read_attested(home)
    if attestations := examine((each.note for each in attested), attesters):
        checks["outside proof"] = partial(checkpoint_checks.outside_proof, home, attested, attestations, key)
    sizes = {str(each.path): each.checkpoint.size for each in kept}
    with closing(open_database(home, url)) as database:
        is_there = database.exists()
    report = Verification(
        home, database.name if url else None, "given key" if key else "ledger's keys", sizes
    )
    if is_there:
        _examine(report, url, checks)
    elif attested or last:
        report.checks.append(CheckOutcome("database", "damaged", f"{database.name} is gone", "missing"))
    else:
        raise NotFound(f"there is no ledger in {report.place}, so nothing was verified")
    report.erasure_unfinished = (home / UNFINISHED).exists()
    if report.intact or lacks_only_proof(report):
        report.attestations = attestations
    return report


def lacks_only_proof(report: Verification) -> bool:
    """Whether all that failed is outside proof that the verifier asked for."""
    return {outcome.damage for outcome in report.checks if outcome.damage} == {"unattested"}


def attested_size(report: Verification) -> int | None:
    """How many entries all of the verified attestations cover. None if there is none."""
    return min((each.size or 0 for each in report.attestations if each.state == "verified"), default=None)


def _examine(report: Verification, url: str | None, checks: dict[str, Check]) -> None:
    try:
        with inspecting(report.home, url) as log:
            # PostgreSQL is checked in a copy, which is not worth making twice.
            if url or not (tree := _tree_if_large(log)):
                _report(report, checks, (_outcome(name, check, log) for name, check in checks.items()))
                if report.intact:
                    _report_root(report, log.frontier())
                return
        _report(report, checks, _each_in_its_own_view(report.home, checks))
        if report.intact:
            _report_root(report, tree)
    except StorageError as error:
        if isinstance(error, NewerFormat) or is_environment_error(error):
            raise
        if not report.first_damage:  # Else this is the same damage, raised again on closing.
            report.checks.append(CheckOutcome("database", "damaged", str(error), "unreadable"))


def _tree_if_large(log: Inspection) -> Frontier | None:
    with (
        suppress(StorageError, TypeError, AttributeError),
        translating_sqlite_errors(),
    ):  # The checks will name the damage.
        if (tree := log.frontier()).size >= _ENTRIES_WORTH_A_FORK:
            return tree
    return None


def _each_in_its_own_view(home: Path, checks: dict[str, Check]) -> Iterator[CheckOutcome]:
    """Run the checks side by side. Each view has at least the entries that the log has now."""

    def run(name: str) -> CheckOutcome:
        with inspecting(home) as log:
            return _outcome(name, checks[name], log)

    return in_parallel(run, list(dict.fromkeys([*_SLOWEST_CHECKS, *checks])))


def _report(report: Verification, names: Iterable[str], outcomes: Iterator[CheckOutcome]) -> None:
    """If the first check finds damage, the others are skipped, as they rely on it."""
    basis = next(outcomes)
    found = {outcome.check: outcome for outcome in (basis, *(() if basis.damage else outcomes))}
    report.checks.extend(found.get(name, CheckOutcome(name, "not checked", "")) for name in names)


def _report_root(report: Verification, tree: Frontier) -> None:
    report.size, report.root = tree.size, to_base64(tree.root())


def _outcome(name: str, check: Check, log: Inspection) -> CheckOutcome:
    try:
        with translating_sqlite_errors():
            return CheckOutcome(name, "verified", check(log))
    except NothingToCheck as reason:
        return CheckOutcome(name, "not checked", str(reason))
    except Damage as damage:
        return CheckOutcome(name, "damaged", str(damage), damage.kind, damage.position, damage.through)
    except StorageError as error:
        if is_environment_error(error):
            raise
        return CheckOutcome(name, "damaged", str(error), "unreadable")
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        # A forged entry can match its hash and hold anything.
        return CheckOutcome(name, "damaged", f"an entry is malformed: {error!r:.200}", "unreadable")
