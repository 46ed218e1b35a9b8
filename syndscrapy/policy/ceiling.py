"""An operator's options: defaults for the crawls that others ask for, and in part a ceiling on them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from ipaddress import ip_network
from typing import Any
from urllib.parse import parse_qsl

from syndscrapy.errors import OptionError
from syndscrapy.policy.egress import EgressPolicy, parse_address
from syndscrapy.settings.config import CrawlConfig
from syndscrapy.settings.login import login_values
from syndscrapy.settings.proxies import parse_proxy
from syndscrapy.settings.receivers import by_name, receiver_host, receiver_name, service_of
from syndscrapy.settings.secrets import is_reference
from syndscrapy.settings.steps import read_steps

#: A request may turn these on only if the operator has.
_PRIVILEGES = ("allow_private_networks", "insecure", "ignore_robots", "browser_no_sandbox")
#: Options that name something on the operator's machine.
_LOCAL = ("cookies_file", "proxy_file", "browser_path")
#: The parameters that callers may give a receiver. Some of Apprise's others name files on the operator's machine.
_RECEIVER_PARAMETERS = ("to", "priority", "sound", "tags", "format", "topic", "thread", "silent", "botname", "preview")


class CeilingError(OptionError):
    """The error for a request that asks for more than the operator allows."""


def _flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _outside(cidrs: Iterable[str], allowed: Iterable[str]) -> list[str]:
    outer = [ip_network(cidr) for cidr in allowed]
    return [
        str(inner)
        for inner in map(ip_network, cidrs)
        if not any(inner[0] in each and inner[-1] in each for each in outer)
    ]


def _reads_environment(config: CrawlConfig) -> bool:
    return any(is_reference(step.text) for step in read_steps(config.steps))


class Ceiling:
    """An operator's options, as defaults for callers' crawls and as limits on them."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._own = CrawlConfig(**options)
        self._defaults = {name: value for name, value in self._own.given().items() if name != "allow_notify"}
        allowed = [entry.removesuffix("://") for entry in self._own.allow_notify]
        #: The operator's receivers, and the services of which callers may bring their own.
        self.receivers = list(dict.fromkeys([*self._own.notify, *(entry for entry in allowed if "://" in entry)]))
        self.services = [name.strip().lower() for entry in allowed if "://" not in entry for name in entry.split(",")]
        self._egress = EgressPolicy(self._own)
        if _reads_environment(self._own):
            raise OptionError("steps", "may not use env: as a default, as it would be typed into any caller's page")

    def apply(self, requested: Mapping[str, Any], defaults: Mapping[str, Any] | None = None) -> dict[str, Any]:
        """The options to run with. Raises `CeilingError`, or `OptionError` for a bad value.

        The operator's options fill the request's gaps, and `defaults`, which are trusted, the gaps that remain.
        """
        if "notify" in requested:
            requested = {**requested, "notify": by_name(requested["notify"], self.receivers)}
        asked = CrawlConfig(**requested)
        for option, problem in self._excesses(asked):
            raise CeilingError(option, problem)
        return {**(defaults or {}), **self._defaults, **asked.given()}

    def _excesses(self, asked: CrawlConfig) -> Iterator[tuple[str, str]]:
        own, given = self._own, asked.model_fields_set
        for option in given.intersection(_PRIVILEGES):
            if getattr(asked, option) and not getattr(own, option):
                yield option, f"is not allowed, as the operator has not given {_flag(option)}"
        for option in given.intersection(_LOCAL):
            if getattr(asked, option) not in (None, getattr(own, option)):
                yield option, "names a local file or program, which only the operator may do"
        if not own.allow_private_networks and (extra := _outside(asked.allow_network, own.allow_network)):
            yield "allow_network", f"{extra[0]} is outside the operator's --allow-network"
        is_narrower = asked.only_network and not _outside(asked.only_network, own.only_network)
        if own.only_network and "only_network" in given and not is_narrower:
            yield "only_network", f"must lie within the operator's {','.join(own.only_network)}"
        if "delay" in given & own.model_fields_set and asked.delay < own.delay:
            yield "delay", f"must be at least the operator's {own.delay:g}"
        for option in given & ({"max_body_bytes"} | {"per_host_concurrency", "max_pages"} & own.model_fields_set):
            most, value = getattr(own, option), getattr(asked, option)
            if most is not None and (value is None or value > most):
                yield option, f"must be at most the operator's {most:,}"
        if _reads_environment(asked):
            yield "steps", "may not use env:, which would read the operator's environment"
        if (asked.login_url, asked.login) != (own.login_url, own.login):
            if any(map(is_reference, login_values(asked.login).values())):
                yield "login", "may not use env:, which would read the operator's environment"
            if asked.login_url and not asked.login:
                yield "login_url", "must come with login, so that no one else's password is sent there"
        if "proxy" in given:
            self.check_proxies(asked.proxy)
        if asked.allow_notify:
            yield "allow_notify", "is for the operator alone to give"
        for url in asked.notify:
            if "://" not in url:
                yield "notify", f"no receiver is named {url}"
            if url not in self.receivers and (problem := self._receiver_refusal(url)):
                yield "notify", f"the receiver {receiver_name(url)} {problem}"

    def _receiver_refusal(self, url: str) -> str | None:
        """Apprise makes its own connections, past the egress policy, so only the operator can open a service."""
        if service_of(url) not in self.services:
            return f"is not allowed, as the operator has not given it, or {service_of(url)}, to --allow-notify"
        parameters = parse_qsl(url.partition("?")[2].replace(";", "&"), keep_blank_values=True)
        if any(name.lower() not in _RECEIVER_PARAMETERS for name, _ in parameters):
            return f"may have only these parameters: {', '.join(_RECEIVER_PARAMETERS)}"
        if (host := receiver_host(url, port=False)) and self._egress.refusal(host):
            return "is outside the networks that the operator allows"
        return None

    def check_proxies(self, urls: Sequence[str]) -> None:
        """Connections to a proxy may be private, so a name, which could resolve to anything, must be the operator's."""
        listed = {str(parse_proxy(url)) for url in self._own.proxy}
        for proxy in map(parse_proxy, urls):
            if str(proxy) in listed:
                continue
            if self._egress.refusal(proxy.host):
                raise CeilingError("proxy", f"{proxy} is outside the networks that the operator allows")
            if parse_address(proxy.host) is None and not self._own.allow_private_networks:
                raise CeilingError("proxy", f"{proxy} is not one of the operator's proxies; give its IP address")
