"""aiohttp's errors, as the causes that page records name."""

import os
import socket
import ssl

import aiohttp

from syndscrapy.core.failures import (
    BadResponseError,
    CannotConnectError,
    ConnectionFailedError,
    DnsError,
    EgressDeniedError,
    TimedOutError,
    TlsError,
    TruncatedError,
)
from syndscrapy.errors import FetchError
from syndscrapy.transport.guard import RefusedAddressError

#: OpenSSL's codes for a certificate whose issuer is neither sent nor trusted.
_UNKNOWN_ISSUER = (20, 21)


def brief(text: object) -> str:
    return ascii(" ".join(str(text).split())[:200])[1:-1]


def reason_of(error: OSError) -> str:
    is_systems = error.errno and error.errno > 0 and not isinstance(error, ssl.SSLError | RefusedAddressError)
    reason = os.strerror(error.errno or 0) if is_systems else brief(error.strerror or error)
    return reason or ("it did not answer" if isinstance(error, TimeoutError) else "it closed the connection")


def explain_failure(error: Exception, host: str, timeout: float, *, answered: bool) -> FetchError:
    """`answered` says that the response's headers had arrived."""
    cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        problem = getattr(error.certificate_error, "verify_message", error.certificate_error)
        message = f"the certificate of {host} is not trusted ({brief(problem)}); --insecure skips this check"
        if getattr(error.certificate_error, "verify_code", None) in _UNKNOWN_ISSUER:
            message += (
                ". If browsers accept the site, it leaves out an intermediate certificate that they fetch themselves: "
                "add that to the bundle that SSL_CERT_FILE names"
            )
        return TlsError(message, unanswered=True)
    if isinstance(cause, RefusedAddressError):
        return EgressDeniedError(str(cause.strerror))
    if isinstance(cause, ssl.SSLError) and isinstance(error, aiohttp.ClientConnectorError):
        hint = "; if it does not speak TLS, use http://" if not answered else ""
        return TlsError(f"the TLS handshake with {host} failed ({brief(cause.reason)}){hint}", unanswered=True)
    if isinstance(cause, socket.gaierror):
        passing = cause.errno == socket.EAI_AGAIN
        return DnsError(f"cannot find {host}: {cause.strerror}", retryable=passing, unanswered=True)
    if isinstance(cause, TimeoutError):
        what = "did not finish its response" if answered else "did not answer"
        return TimedOutError(f"{host} {what} within {timeout:g} s; --timeout allows longer", unanswered=not answered)
    if isinstance(error, aiohttp.ClientConnectorError):
        return CannotConnectError(f"cannot connect to {host}: {reason_of(error.os_error)}", unanswered=True)
    if answered:
        return TruncatedError(f"the response of {host} broke off before its end")
    if isinstance(error, aiohttp.ClientResponseError):
        return BadResponseError(f"{host} did not answer in valid HTTP: {brief(error.message)}")
    if isinstance(error, ValueError):
        return BadResponseError(f"the request cannot be sent: {brief(error)}")
    return ConnectionFailedError(f"{host} closed the connection without an answer", unanswered=True)
