import time


def eventually(look, seconds=60):
    """Wait for another process to get somewhere, and return what was seen."""
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return seen
