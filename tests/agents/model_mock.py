"""A model on loopback. It speaks the streaming APIs of Anthropic, OpenAI and Google, and makes given calls."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Model:
    """`calls` are (tool, arguments), one for each turn. `turns` gathers the requests of the agent's main loop."""

    def __init__(self, calls):
        self.calls, self.turns, self.url = calls, [], ""

    def answer(self, path, request):
        """The events to stream, or None for a path that no model serves."""
        speak = next((each for part, each in _DIALECTS.items() if part in path.partition("?")[0]), None)
        if speak is None or "count_tokens" in path:
            return None
        number, call = len(self.turns), None
        if request.get("tools"):  # a host also asks for titles and the like
            self.turns.append(request)
            call = self.calls[number] if number < len(self.calls) else None
        return speak(f"call_{number}", call)


def _anthropic(call_id, call):
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{call_id}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": call_id, "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(call_id, call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call:
        namespace, _, name = call[0].rpartition(".")
        item = {"type": "function_call", "call_id": call_id, "name": name, "arguments": json.dumps(call[1])}
        item |= {"namespace": namespace} if namespace else {}
    return [
        {"type": "response.created", "response": {"id": call_id}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": call_id}},
    ]


def _google(_call_id, call):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


_DIALECTS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _google}


@contextmanager
def serving(calls):
    """It also stands as the proxy, and forwards nothing, so that no request of a host leaves the machine."""
    model = Model(calls)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            events = model.answer(self.path, json.loads(body)) if body.startswith(b"{") else None
            self.send_response(200 if events else 404)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events or ():
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()
