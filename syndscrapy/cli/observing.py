"""The flags with which an operator watches a long-running command: JSON logs, traces and a worker's metrics."""

import json
import logging
import os
from collections.abc import Callable
from typing import Any

from syndscrapy.cli.options import switch
from syndscrapy.cli.terminal import say
from syndscrapy.errors import OptionError
from syndscrapy.records import timestamp
from syndscrapy.settings.extras import needing

_FACTS = ("crawl", "worker", "host", "attempt", "status")


def observing_switches(function: Callable[..., Any]) -> Callable[..., Any]:
    tracing = switch("trace", "Send OpenTelemetry spans to OTEL_EXPORTER_OTLP_ENDPOINT.")
    return switch("log-json", "Write the log as one JSON object a line.")(tracing(function))


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {"time": timestamp(record.created), "level": record.levelname.lower(), "message": record.getMessage()}
        entry |= {name: getattr(record, name) for name in _FACTS if hasattr(record, name)}
        if record.exc_info:
            entry["exception"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def observe(*, log_json: bool, trace: bool) -> Callable[[str], object]:
    """Returns how to tell the operator something without breaking the log's format."""
    if log_json:
        for handler in logging.getLogger().handlers:
            handler.setFormatter(_JsonFormatter())
    if trace:
        with needing("otel"):
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
            from opentelemetry.trace import set_tracer_provider
        name = os.environ.get("OTEL_SERVICE_NAME") or "syndscrapy"
        provider = TracerProvider(resource=Resource.create({"service.name": name}))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        set_tracer_provider(provider)
    return logging.getLogger("syndscrapy").warning if log_json else say


def serve_metrics(host: str, port: int) -> None:
    """From a thread, until the process ends."""
    with needing("server"):
        from prometheus_client import start_http_server

        from syndscrapy.runtime.daemon.metrics import REGISTRY
    try:
        start_http_server(port, host, REGISTRY)
    except OSError as error:
        raise OptionError("metrics_port", f"cannot listen on {host}:{port}: {error.strerror}") from None
