import time


def eventually(look, seconds=60):
    """Wait for another process to get somewhere, and return what was seen."""
    deadline = (last := time.monotonic()) + seconds
    while not (seen := look()):
        now = time.monotonic()
        assert now < deadline, "it never happened"
        time.sleep(min(max(now - last, 0.02), 0.5))  # A costly look leaves the other process time to work.
        last = time.monotonic()
    return seen
