"""A host's hook event, and the answer to it. Claude Code, Codex and Gemini CLI agree on the shape of both."""

import os
import select
import sys
from typing import Any

import msgspec

START = "SessionStart"
# The other events whose answer can add to the model's context.
LATER = ("PostToolUse", "PostToolUseFailure", "UserPromptSubmit", "AfterTool", "BeforeAgent")

_MAX_BYTES = 64 << 20
_PATIENCE_SECONDS = 1.0


class HookEvent(msgspec.Struct, frozen=True):
    hook_event_name: str
    session_id: str | None = None
    cwd: str | None = None
    transcript_path: str | None = None
    tool_input: Any = None

    @property
    def file(self) -> str | None:
        """The one that the tool edited, if it names one."""
        given = self.tool_input if isinstance(self.tool_input, dict) else {}
        path = given.get("file_path") or given.get("notebook_path")
        return path if isinstance(path, str) and "\0" not in path else None

    @property
    def host(self) -> str:
        """For a hook that was set up without --host."""
        if self.hook_event_name in ("AfterTool", "BeforeAgent") or "GEMINI_SESSION_ID" in os.environ:
            return "gemini"
        return "codex" if (self.transcript_path or "").rpartition("/")[2].startswith("rollout-") else "claude"

    def answer(self, to_agent: str, to_user: str) -> dict[str, Any]:
        context = {"hookEventName": self.hook_event_name, "additionalContext": to_agent}
        return ({"hookSpecificOutput": context} if to_agent else {}) | ({"systemMessage": to_user} if to_user else {})


def read_event() -> HookEvent | None:
    """None when a person runs the hook, or a host that sends no event. An input that is never closed is not awaited."""
    if sys.stdin is None or sys.stdin.isatty():
        return None
    content = bytearray()
    try:
        while len(content) < _MAX_BYTES and select.select([sys.stdin], [], [], _PATIENCE_SECONDS)[0]:
            if not (part := os.read(sys.stdin.fileno(), 1 << 20)):
                break
            content += part
        return msgspec.json.decode(content, type=HookEvent)
    except (OSError, ValueError, RecursionError):
        return None
