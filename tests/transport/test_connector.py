"""The parts of aiohttp that are no public interface, and that the connector relies on."""

import inspect
import ssl

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.client_reqrep import ConnectionKey

from syndscrapy.transport.tls import tls_context


async def test_what_the_connector_overrides_and_reads_is_there():
    def parameters(method):
        return list(inspect.signature(method).parameters)

    assert parameters(aiohttp.TCPConnector._release) == ["self", "key", "protocol", "should_close"]
    assert parameters(aiohttp.TCPConnector._create_connection)[:2] == ["self", "req"]
    assert parameters(ResponseHandler.data_received) == ["self", "data"]
    assert "read_until_eof" in parameters(ResponseHandler.set_response_params)
    assert "proxy" in ConnectionKey._fields
    async with aiohttp.TCPConnector() as connector:
        assert (type(connector._factory()), dict(connector._conns)) == (ResponseHandler, {})


def test_the_tls_contexts_verify_as_asked():
    verified, unverified = tls_context(verify=True), tls_context(verify=False)
    assert (verified.verify_mode, verified.check_hostname) == (ssl.CERT_REQUIRED, True)
    assert unverified.verify_mode == ssl.CERT_NONE
