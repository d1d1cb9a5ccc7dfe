"""The one retry policy: exponential backoff with jitter, so that competing writers do not collide again."""

import time
from collections.abc import Callable

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, stop_never, wait_random_exponential


def retrying(
    errors: type[Exception] | tuple[type[Exception], ...],
    *,
    first_pause: float = 0.001,
    longest_pause: float = 0.1,
    timeout: float | None = None,
    sleep: Callable[[float], object] = time.sleep,
) -> Retrying:
    """Repeats an attempt while it raises one of these errors. After `timeout` seconds, the last is raised.

    Call the result with the attempt and its arguments. `sleep` can be an event's `wait`, to wake early.
    """
    return Retrying(
        retry=retry_if_exception_type(errors),
        wait=wait_random_exponential(first_pause, min=first_pause, max=max(first_pause, longest_pause)),
        stop=stop_never if timeout is None else stop_after_delay(timeout),
        sleep=sleep,  # type: ignore[arg-type]
        reraise=True,
    )
