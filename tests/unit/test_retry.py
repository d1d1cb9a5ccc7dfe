import pytest

from ledger.retry import retrying


def failing(times, error=KeyError):
    left = iter(range(times))

    def attempt():
        if next(left, None) is not None:
            raise error
        return "done"

    return attempt


def test_pauses_grow_up_to_their_limit_and_differ():
    pauses = []
    assert retrying(KeyError, first_pause=1, longest_pause=8, sleep=pauses.append)(failing(20)) == "done"
    assert len(pauses) == 20
    assert all(1 <= pause <= min(2**attempt, 8) for attempt, pause in enumerate(pauses))
    assert len(set(pauses[3:])) > 1


def test_another_error_is_raised_at_once():
    with pytest.raises(ValueError):
        retrying(KeyError)(failing(1, ValueError))


def test_after_the_timeout_the_error_itself_is_raised():
    with pytest.raises(KeyError):
        retrying(KeyError, timeout=0)(failing(1))
