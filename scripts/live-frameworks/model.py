"""A scripted model behind OpenAI's chat API and Gemini's, so that frameworks use their real clients."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

from story import COLLECT, REVIEW, SCRIPT, TOKENS, Call


class Model(ThreadingHTTPServer):
    """Gives each agent the next step of its script."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.remaining = {agent: list(steps) for agent, steps in SCRIPT.items()}
        self._collecting = threading.Event()

    @property
    def variables(self) -> dict[str, str]:
        url = f"http://127.0.0.1:{self.server_port}"
        keys = {"OPENAI_API_KEY": "none", "GOOGLE_API_KEY": "none"}
        return keys | {"OPENAI_BASE_URL": url, "GOOGLE_GEMINI_BASE_URL": url}

    def next_step(self, agent: str) -> Call | str:
        step = self.remaining[agent].pop(0)
        if step == COLLECT:
            self._collecting.set()
        elif step == REVIEW:  # This makes it late, however fast the machine is.
            self._collecting.wait()
        return step


class _Handler(BaseHTTPRequestHandler):
    server: Model

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        is_gemini = "contents" in request
        agent = self.path.rpartition("/")[2].partition(":")[0] if is_gemini else request["model"]
        step = self.server.next_step(agent)
        reply = json.dumps(_gemini(agent, step) if is_gemini else _openai(agent, step, request))
        streams = request.get("stream")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        self.wfile.write((f"data: {reply}\n\ndata: [DONE]\n\n" if streams else reply).encode())


def _openai(agent: str, step: Call | str, request: dict) -> dict:
    offered = [tool["function"]["name"] for tool in request.get("tools") or ()]
    if isinstance(step, str) and "final_answer" in offered:  # The only way to answer in smolagents.
        step = Call("final_answer", {"answer": step})
    if isinstance(step, str):
        message, reason = {"content": step}, "stop"
    else:
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        call = {"index": 0, "id": uuid4().hex, "type": "function", "function": function}
        message, reason = {"content": None, "tool_calls": [call]}, "tool_calls"
    kind, key = (
        ("chat.completion.chunk", "delta") if request.get("stream") else ("chat.completion", "message")
    )
    given, said = TOKENS[agent]
    return {
        "id": uuid4().hex,
        "object": kind,
        "created": 1,
        "model": agent,
        "choices": [{"index": 0, key: {"role": "assistant", **message}, "finish_reason": reason}],
        "usage": {"prompt_tokens": given, "completion_tokens": said, "total_tokens": given + said},
    }


def _gemini(agent: str, step: Call | str) -> dict:
    is_text = isinstance(step, str)
    part = {"text": step} if is_text else {"functionCall": {"name": step.tool, "args": step.arguments}}
    given, said = TOKENS[agent]
    return {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": given, "candidatesTokenCount": said},
    }
