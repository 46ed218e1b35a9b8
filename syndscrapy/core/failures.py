"""Fetch errors that are also Scrapy's own, so that existing errbacks and middlewares recognise them."""

from scrapy import exceptions

from syndscrapy.errors import FetchError


class RefusedError(FetchError, exceptions.IgnoreRequest):
    """A rule forbids the request, which was not sent."""


class EgressDeniedError(RefusedError):
    code = "egress_denied"


class RobotsDeniedError(RefusedError):
    code = "robots_denied"


class DuplicateError(exceptions.IgnoreRequest):
    """A redirect leads to a page that the crawl already has."""


class TimedOutError(FetchError, exceptions.DownloadTimeoutError):
    code, retryable = "timeout", True


class DnsError(FetchError, exceptions.CannotResolveHostError):
    code = "dns"


class TlsError(FetchError, exceptions.DownloadFailedError):
    code = "tls"


class ConnectionFailedError(FetchError, exceptions.DownloadFailedError):
    code, retryable = "connection", True


class CannotConnectError(ConnectionFailedError, exceptions.DownloadConnectionRefusedError):
    pass


class TruncatedError(ConnectionFailedError, exceptions.ResponseDataLossError):
    pass


class ProxyError(FetchError, exceptions.DownloadFailedError):
    """The proxy itself is at fault, and the site was not asked."""

    code, retryable = "proxy", True


class ProxyLoginError(ProxyError):
    pass


class BadResponseError(FetchError, exceptions.DownloadFailedError):
    code = "bad_response"


class UnavailableError(FetchError):
    code, retryable = "unavailable", True


class DroppedError(FetchError):
    code = "dropped"


class InternalError(FetchError):
    code = "internal_error"


_FROM_SCRAPY: dict[type[Exception], type[FetchError]] = {
    exceptions.DownloadTimeoutError: TimedOutError,
    exceptions.CannotResolveHostError: DnsError,
    exceptions.DownloadConnectionRefusedError: CannotConnectError,
    exceptions.DownloadFailedError: ConnectionFailedError,
    exceptions.ResponseDataLossError: TruncatedError,
    exceptions.IgnoreRequest: DroppedError,
}


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")[:500]


def as_fetch_error(error: BaseException) -> FetchError:
    """For errors from components that are not syndscrapy's."""
    if isinstance(error, FetchError):
        return error
    kind = next((ours for theirs, ours in _FROM_SCRAPY.items() if isinstance(error, theirs)), InternalError)
    return kind(describe(error))
