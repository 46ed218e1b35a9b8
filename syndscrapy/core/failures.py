"""Fetch errors that are also Scrapy's own, so that existing errbacks and middlewares recognise them."""

from scrapy import exceptions

from syndscrapy.errors import FetchError


class RefusedError(FetchError, exceptions.IgnoreRequest):
    """A rule forbids the request, which was not sent."""


class EgressDeniedError(RefusedError):
    """The address is one that the crawl may not connect to."""

    code = "egress_denied"


class RobotsDeniedError(RefusedError):
    """robots.txt forbids the URL, or cannot be read."""

    code = "robots_denied"


class DuplicateError(exceptions.IgnoreRequest):
    """A redirect leads to a page that the crawl already has."""


class TimedOutError(FetchError, exceptions.DownloadTimeoutError):
    """No whole answer came in time."""

    code, retryable = "timeout", True


class DnsError(FetchError, exceptions.CannotResolveHostError):
    """The host name has no address."""

    code = "dns"


class TlsError(FetchError, exceptions.DownloadFailedError):
    """The TLS handshake or the certificate failed."""

    code = "tls"


class ConnectionFailedError(FetchError, exceptions.DownloadFailedError):
    """The connection broke."""

    code, retryable = "connection", True


class CannotConnectError(ConnectionFailedError, exceptions.DownloadConnectionRefusedError):
    """No connection could be made."""


class TruncatedError(ConnectionFailedError, exceptions.ResponseDataLossError):
    """The body was cut off."""


class ProxyError(FetchError, exceptions.DownloadFailedError):
    """The proxy itself is at fault, and the site was not asked."""

    code, retryable = "proxy", True


class ProxyLoginError(ProxyError):
    """The proxy refused its login."""


class BadResponseError(FetchError, exceptions.DownloadFailedError):
    """The answer is not HTTP."""

    code = "bad_response"


class UnavailableError(FetchError):
    """The whole site answers with errors."""

    code, retryable = "unavailable", True


class DroppedError(FetchError):
    """A middleware dropped the request or its response."""

    code = "dropped"


class InternalError(FetchError):
    """An exception that no other class stands for."""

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
