"""The one error that users see, at every door."""


class StilltrueError(Exception):
    """A refusal or failure with a stable `code`. The message names the cause and never quotes a note."""

    def __init__(self, code: str, message: str, *, status: int = 422, retryable: bool = False) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.status = status
        self.retryable = retryable
