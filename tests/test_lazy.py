import re

import pytest

from syndscrapy.lazy import lazy_pattern


def test_a_lazy_pattern_behaves_as_a_compiled_one():
    pattern = lazy_pattern(r"lamps?", re.IGNORECASE)
    assert pattern.findall("Lamp, lamps, lam") == ["Lamp", "lamps"]
    assert (pattern.pattern, pattern.sub("-", "a LAMP")) == ("lamps?", "a -")


def test_it_is_compiled_only_when_it_is_used():
    pattern = lazy_pattern("(")
    with pytest.raises(re.error):
        pattern.search("")
