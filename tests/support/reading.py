"""Runs a reader without a ledger."""

from ledger.sources.reader import Bookmark


def read_folder(reader_type, folder):
    """All that a reader yields for the logs below a folder."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    reader = reader_type([path for path in files if reader_type.is_agent_file(path)])
    logs = reader.logs_among([path for path in files if reader_type.is_log(path)])
    return [item for log in logs for item in reader.read(log) if not isinstance(item, Bookmark)]
