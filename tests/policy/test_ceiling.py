import pytest

from syndscrapy.policy.ceiling import Ceiling, CeilingError

OPERATOR = {
    "allow_network": ["10.1.0.0/16"],
    "delay": 1,
    "max_pages": 100,
    "proxy": ["http://me:secret@gate.example:7000"],
}


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("allow_private_networks", "yes"),
        ("allow_network", "10.0.0.0/8"),
        ("allow_network", "::ffff:10.1.0.0/112"),
        ("insecure", True),
        ("ignore_robots", 1),
        ("browser_no_sandbox", True),
        ("delay", 0.99),
        ("max_pages", 101),
        ("max_pages", None),
        ("max_body_bytes", "11MiB"),
        ("cookies_file", "cookies.txt"),
        ("proxy_file", "proxies.txt"),
        ("browser_path", "program"),
        ("proxy", "http://169.254.169.254:80"),
        ("proxy", "socks5://[::1]:1080"),
        ("proxy", "http://inside.example:3128"),
        ("proxy", "http://gate.example:22"),
    ],
)
def test_more_than_the_operator_allows_is_refused(option, value):
    with pytest.raises(CeilingError) as caught:
        Ceiling(OPERATOR).apply({option: value})
    assert caught.value.option == option


@pytest.mark.parametrize(
    "asked",
    [
        {"allow_network": ["10.1.2.0/24"], "insecure": False},
        {"delay": 2, "max_pages": 100, "per_host_concurrency": 50},
        {"proxy": ["http://you:other@gate.example:7000", "http://10.1.0.9:3128", "http://93.184.216.34:80"]},
    ],
)
def test_a_request_within_it_gets_the_operators_defaults(asked):
    assert Ceiling(OPERATOR).apply(asked, {"delay": 0, "retries": 5}) == {"retries": 5} | OPERATOR | asked


@pytest.mark.parametrize("wider", [[], ["10.0.0.0/7"], ["10.0.0.0/9", "::1/128"]])
def test_only_network_can_be_narrowed_but_never_widened_or_lifted(wider):
    ceiling = Ceiling({"only_network": ["10.0.0.0/8"]})
    assert ceiling.apply({"only_network": "10.0.0.0/9"}) == {"only_network": ["10.0.0.0/9"]}
    with pytest.raises(CeilingError):
        ceiling.apply({"only_network": wider})
