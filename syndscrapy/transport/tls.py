"""TLS settings that accept what browsers accept. Python's defaults refuse some servers that people visit daily."""

import ssl
from functools import cache

#: For TLS 1.2, strongest first. It ends with the older suites that browsers still offer.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES:{dhe}!aNULL:!eNULL:!aDSS:!AESCCM:"
    "AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA"
)
_OP_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it only from Python 3.12


@cache
def tls_context(*, verify: bool, dhe: bool = True) -> ssl.SSLContext:
    """Loading the certificates takes a moment, so ask only when there is an https URL.

    Browsers offer no DHE, and so never learn that a server's DHE key is weak. `dhe=False` is for such a server.
    """
    context = ssl.create_default_context() if verify else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if not verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    context.set_ciphers(_CIPHERS.format(dhe="DHE+AES:" if dhe else ""))
    context.options |= _OP_LEGACY_SERVER_CONNECT
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.set_alpn_protocols(["http/1.1"])
    return context
