"""Every error that syndscrapy raises on purpose. Those in `__all__` can reach a caller of the Python API."""

__all__ = [
    "BrowserError",
    "FetchError",
    "OptionError",
    "StateError",
    "StoreError",
    "SyndscrapyError",
    "UnknownCrawlError",
    "UsageError",
]


class SyndscrapyError(Exception):
    """The base of them all. The message is written for the user."""


class UsageError(SyndscrapyError):
    """The job was asked for wrongly. Raised before any request."""


class OptionError(UsageError):
    """An option is unknown or has a bad value."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(option, problem)
        self.option = option
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.option}: {self.problem}"


class UnknownCrawlError(SyndscrapyError):
    """No crawl has this ID."""


class StateError(SyndscrapyError):
    """The crawl's state forbids the operation."""


class BusyError(SyndscrapyError):
    """A server is doing as much of this at once as it may."""


class StoreError(SyndscrapyError):
    """The crawl's storage cannot be read or written."""


class OutputError(SyndscrapyError):
    """Results cannot be written where they were asked for."""


class BrowserError(SyndscrapyError):
    """No page can be rendered, as the browser is missing or does not start."""


class FetchError(SyndscrapyError):
    """One URL could not be fetched or read. `code` is the page record's error code."""

    code = "failed"
    retryable = False
    #: The server sent nothing at all, so the fault may be the whole host's.
    unanswered = False

    def __init__(self, message: str, *, retryable: bool | None = None, unanswered: bool = False) -> None:
        super().__init__(message)
        self.unanswered = unanswered
        if retryable is not None:
            self.retryable = retryable


class TooLargeError(FetchError):
    code = "too_large"


class TooDeepError(FetchError):
    code = "too_deep"


class TooCostlyError(FetchError):
    code = "too_costly"


class BadEncodingError(FetchError):
    code = "bad_encoding"


class BadRedirectError(FetchError):
    code = "bad_redirect"


class RedirectLoopError(FetchError):
    code = "redirect_loop"


class OutOfScopeError(FetchError):
    code = "out_of_scope"


class RenderError(FetchError):
    code = "render_failed"


class WorkerKilledError(FetchError):
    code = "worker_killed"
