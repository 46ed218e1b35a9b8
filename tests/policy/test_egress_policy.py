"""These addresses are only judged. No socket is opened."""

import random
from ipaddress import IPv4Address, IPv6Address

import pytest

from syndscrapy.policy.egress import EgressPolicy
from syndscrapy.settings.config import CrawlConfig

NOT_GLOBAL = [
    "0.0.0.0",
    "10.9.8.7",
    "100.100.100.200",
    "127.9.9.9",
    "168.63.129.16",
    "169.254.169.254",
    "172.31.0.1",
    "192.0.0.192",
    "192.168.0.1",
    "198.18.0.1",
    "203.0.113.5",
    "224.0.0.1",
    "240.0.0.1",
    "255.255.255.255",
    "::",
    "::1",
    "::8.8.8.8",
    "::ffff:0:808:808",
    "64:ff9b:1::1",
    "100::1",
    "2001::1",
    "2001:db8::1",
    "fd00:ec2::254",
    "fe80::1%eth0",
    "fec0::1",
    "ff02::1",
]


def allows(host, **options):
    return EgressPolicy(CrawlConfig(**options)).refusal(host) is None


@pytest.mark.parametrize("address", NOT_GLOBAL)
def test_only_the_flag_opens_a_special_address(address):
    assert "--allow-private-networks" in EgressPolicy(CrawlConfig()).refusal(address)
    assert allows(address, allow_private_networks=True)


def test_global_addresses_and_names_pass():
    assert all(map(allows, ["8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1111", "example.com"]))


def test_an_ipv6_address_is_judged_by_the_ipv4_address_inside_it():
    chance, policy = random.Random(3), EgressPolicy(CrawlConfig())
    verdicts = set()
    for _ in range(2000):
        inner = chance.choice([8, 10, 100, 127, 169, 172, 192]) << 24 | chance.getrandbits(24)
        mapped, nat64, six_to_four = 0xFFFF << 32 | inner, 0x64FF9B << 96 | inner, 0x2002 << 112 | inner << 80
        isatap = 0x2606 << 112 | 0x5EFE << 32 | inner
        expected = policy.refusal(str(IPv4Address(inner))) is None
        verdicts.add(expected)
        for outer in (mapped, nat64, six_to_four, isatap):
            assert (policy.refusal(str(IPv6Address(outer))) is None) == expected, IPv6Address(outer)
    assert verdicts == {True, False}


def test_an_allowed_network_opens_itself_alone():
    hosts = ["10.0.0.5", "::ffff:10.0.0.5", "10.0.1.5", "64:ff9b::10.0.0.5"]
    assert [allows(host, allow_network="10.0.0.0/24") for host in hosts] == [True, True, False, False]


def test_only_network_refuses_and_never_allows():
    assert not allows("127.0.0.1", only_network="127.0.0.0/8")
    options = {"only_network": "127.0.0.0/8", "allow_private_networks": True}
    hosts = ["127.0.0.1", "localhost", "8.8.8.8", "10.0.0.1", "example.com", "a.localhost"]
    assert [allows(host, **options) for host in hosts] == [True, True, False, False, False, False]
    assert allows("example.com", only_network="8.8.8.0/24")
