"""Records a tool call around a block or a function, sync or async."""

import asyncio
import functools
import inspect
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from types import TracebackType
from typing import Any, Literal, ParamSpec, Self, TypeVar, cast

from ledger.errors import InvalidEvent
from ledger.events import Effect, Evidence, Outcome, ToolCalled, ToolReturned
from ledger.events.parsing import validating
from ledger.sdk import span_links
from ledger.sdk.backend import Backend
from ledger.sdk.recorder import Recorder, as_bytes, cited
from ledger.sdk.values import as_json, size_of

P = ParamSpec("P")
R = TypeVar("R")

LONG_OUTPUT = 64 * 1024


@dataclass(frozen=True)
class CallSpec:
    """The description of a tool call that is about to be recorded."""

    tool: str | None
    arguments: object
    effect: Effect
    targets: Iterable[str | os.PathLike[str]] | None
    connector: bool | None


class ToolCall:
    """One call. It is recorded before the block runs, and its outcome when the block ends."""

    output: Any
    """Set this to what the tool returned. Text or bytes longer than 64 KiB go to the evidence store."""
    error: str | None
    """Set this if the tool failed without raising."""

    def __init__(self, recorder: Recorder, task: str, revision: Callable[[], str], spec: CallSpec) -> None:
        self.output = self.error = None
        self._recorder, self._task, self._revision, self._spec = recorder, task, revision, spec
        self._id = ""
        self._denied = False
        self._decided_by: Literal["human", "policy", "hook"] | None = None

    def approve(self, *, by: Literal["human", "policy", "hook"]) -> None:
        """Note who allowed the call."""
        self._decided_by = by

    def deny(self, reason: str, *, by: Literal["human", "policy", "hook"] = "policy") -> None:
        """Note that the call was refused. The ledger observes; refusing is up to the caller."""
        self._denied, self._decided_by, self.error = True, by, reason

    def cite(self, locator: str | None = None) -> Evidence:
        """Keep the output in the evidence store, and refer to a passage of it."""
        return self._recorder.keep(self._task, self.output, name=self._spec.tool, locator=locator)

    def __enter__(self) -> Self:
        spec = self._spec
        with self._recorder.recording(self._task):
            if spec.tool is None:
                raise InvalidEvent("tool: is missing; only a decorator can take it from the function")
            targets = [spec.targets] if isinstance(spec.targets, str | os.PathLike) else spec.targets
            called = ToolCalled(
                task=self._task,
                revision=self._revision(),
                tool=spec.tool,
                effect=spec.effect,
                connector=spec.connector,
                arguments=as_json(spec.arguments, self._recorder.max_parts),
                targets=None if targets is None else tuple(map(str, targets)),
            )
            self._recorder.write(called)
            self._id = called.id
            span_links.mark_call(called.id, spec.tool)
        return self

    def __exit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, _: TracebackType | None
    ) -> None:
        with self._recorder.recording(self._task):
            returned = functools.partial(
                ToolReturned,
                task=self._task,
                call=self._id,
                outcome=self._outcome(raised),
                decided_by=self._decided_by,
            )
            try:
                with validating():
                    self._record(returned, self.error if raised is None or self._denied else describe(raised))
            except InvalidEvent as refusal:
                # The call did end, so say that much before refusing its output.
                self._recorder.write(returned(error=f"The output was not recorded: {refusal}"))
                self._recorder.report_violation(refusal)

    async def __aenter__(self) -> Self:
        if not self._recorder.waits:
            return self.__enter__()
        entering = asyncio.ensure_future(asyncio.to_thread(self.__enter__))
        try:
            return await asyncio.shield(entering)
        except asyncio.CancelledError as cancelled:
            await entering  # The thread cannot be stopped, so the call is recorded and needs an end.
            await self.__aexit__(type(cancelled), cancelled, None)
            raise

    async def __aexit__(
        self, kind: type[BaseException] | None, raised: BaseException | None, traceback: TracebackType | None
    ) -> None:
        await self._recorder.run_off_loop(lambda: self.__exit__(kind, raised, traceback))

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        """As a decorator: record each call of the function, with its arguments and what it returns."""
        return recording(
            function, self._spec, lambda spec: ToolCall(self._recorder, self._task, self._revision, spec)
        )

    def _outcome(self, raised: BaseException | None) -> Outcome:
        if self._denied:
            return "denied"
        if raised is not None and not isinstance(raised, Exception):
            return "interrupted"
        return "ok" if raised is None and self.error is None else "error"

    def _record(self, returned: Callable[..., ToolReturned], error: str | None) -> None:
        output = self.output
        if not (isinstance(output, str | bytes) and len(output) > LONG_OUTPUT):
            self._recorder.write(returned(error=error, output=as_json(output, self._recorder.max_parts)))
            return
        bare = returned(error=error)

        def with_evidence(backend: Backend) -> None:
            kept = cited(backend.keep(self._task, as_bytes(output)), self._spec.tool, None)
            backend.append([bare.model_copy(update={"output_evidence": kept})])

        self._recorder.work(self._task, with_evidence, size=size_of(output), is_detail=True)


def recording(
    function: Callable[P, R],
    spec: CallSpec,
    open_call: Callable[[CallSpec], ToolCall | None],
    target_parameters: Sequence[str] = (),
) -> Callable[P, R]:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise TypeError("a generator returns before it has run; record it with `with task.tool(...)` inside")
    signature = _signature(function)
    if unknown := [name for name in target_parameters if name not in signature.parameters]:
        raise TypeError(f"targets: the function has no parameter {unknown[0]!r}")
    name = spec.tool or getattr(function, "__name__", None)

    def call_for(*args: P.args, **kwargs: P.kwargs) -> ToolCall | None:
        arguments, targets = _bound(signature, args, kwargs, target_parameters)
        return open_call(CallSpec(name, arguments, spec.effect, targets or spec.targets, spec.connector))

    @functools.wraps(function)
    def recorded(*args: P.args, **kwargs: P.kwargs) -> R:
        if not (call := call_for(*args, **kwargs)):
            return function(*args, **kwargs)
        with call:
            call.output = output = function(*args, **kwargs)
        return output

    @functools.wraps(function)
    async def recorded_async(*args: P.args, **kwargs: P.kwargs) -> Any:
        if not (call := call_for(*args, **kwargs)):
            return await cast(Any, function)(*args, **kwargs)
        async with call:
            call.output = await cast(Any, function)(*args, **kwargs)
        return call.output

    is_async = any(map(inspect.iscoroutinefunction, (function, type(function).__call__)))
    return cast(Callable[P, R], recorded_async) if is_async else recorded


def _signature(function: Callable[..., object]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:  # A built-in may have none.
        return inspect.Signature()


def _bound(
    signature: inspect.Signature, args: tuple[object, ...], kwargs: dict[str, object], targets: Sequence[str]
) -> tuple[object, list[str]]:
    """A call's arguments by their parameters' names, and the paths or addresses in those named as targets."""
    try:
        arguments = signature.bind(*args, **kwargs).arguments
    except TypeError:  # A wrapper's signature may not fit.
        return {"args": args, "kwargs": kwargs}, []
    arguments.pop("self", None)
    values = (arguments.get(name, signature.parameters[name].default) for name in targets)
    listed = (
        each for value in values for each in (value if isinstance(value, list | tuple | set) else [value])
    )
    return arguments, [os.fsdecode(each) for each in listed if isinstance(each, str | bytes | os.PathLike)]


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:  # Its __str__ is broken.
        return type(error).__name__
