import resource
import signal

import pytest

from ledger import StorageError
from ledger_cli.saving import save_document


def test_a_document_that_cannot_be_written_whole_leaves_the_old_one(tmp_path, home):
    (report := tmp_path / "report.html").write_text("old")
    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(StorageError, match="File too large"):
            save_document("new" * 1000, report, ledger_home=home)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("report.html", "old")]
