"""Every error that syndscrapy raises on purpose. Those in `__all__` can reach a caller of the Python API."""

__all__ = [
    "BrowserError",
    "FetchError",
    "OptionError",
    "SignInError",
    "StateError",
    "StoreError",
    "SyndscrapyError",
    "UnknownCrawlError",
    "UsageError",
]


class SyndscrapyError(Exception):
    """The base class of every error that syndscrapy raises on purpose. The message is written for the user."""


class UsageError(SyndscrapyError):
    """The error for a job that was asked for wrongly. Raised before any request."""


class OptionError(UsageError):
    """The error for an option that is unknown or has a bad value."""

    def __init__(self, option: str, problem: str) -> None:
        super().__init__(option, problem)
        self.option = option
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.option}: {self.problem}"


class UnknownCrawlError(SyndscrapyError):
    """The error for an ID that no crawl has."""


class StateError(SyndscrapyError):
    """The error for an operation that the crawl's state forbids."""


class BusyError(SyndscrapyError):
    """The error of a server that is already doing as much of something as it may."""


class StoreError(SyndscrapyError):
    """The error for storage that cannot be read or written."""


class UnreachableError(StoreError):
    """The error for a storage server that is down for now, which says nothing of any one crawl."""


class OutputError(SyndscrapyError):
    """The error for results that cannot be written where they were asked for."""


class BrowserError(SyndscrapyError):
    """The error for a browser that is missing or does not start."""


class SignInError(SyndscrapyError):
    """The error for a crawl that cannot sign in. It `is_final` if the site has judged the password."""

    def __init__(self, message: str, *, is_final: bool = False) -> None:
        super().__init__(message)
        self.is_final = is_final


class FetchError(SyndscrapyError):
    """The error for one URL that could not be fetched or read. `code` is the page record's error code."""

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
    """The error for a response that is over the size limit."""

    code = "too_large"


class TooDeepError(FetchError):
    """The error for markup that is nested too deeply to parse."""

    code = "too_deep"


class TooCostlyError(FetchError):
    """The error for a page that takes too long to read, or on which selectors do."""

    code = "too_costly"


class BadEncodingError(FetchError):
    """The error for a body whose Content-Encoding cannot be undone."""

    code = "bad_encoding"


class BadRedirectError(FetchError):
    """The error for a redirect that leads to no usable URL."""

    code = "bad_redirect"


class RedirectLoopError(FetchError):
    """The error for redirects that go in a circle, or on for too long."""

    code = "redirect_loop"


class OutOfScopeError(FetchError):
    """The error for a redirect that leaves the crawl's scope."""

    code = "out_of_scope"


class RenderError(FetchError):
    """The error for a page that the browser could not render."""

    code = "render_failed"


class StepError(FetchError):
    """The error for a page on which one of the crawl's steps could not be done."""

    code = "step_failed"


class WorkerKilledError(FetchError):
    """The error for a page on which the process died four times in a row."""

    code = "worker_killed"
