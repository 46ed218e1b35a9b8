"""Telling from its headers whether a file has changed, when its body was not read, this time or last."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from syndscrapy.policy.urls import split

_VERSION = re.compile(r"\d\.\d|^v\d+$")
_CHECKSUMS = ("repr-digest", "content-digest", "digest", "content-md5", "x-goog-hash", "x-checksum-sha256")


class Sighting(NamedTuple):
    """What is known of one version of a file without its body."""

    url: str
    #: By their names in lower case.
    headers: Mapping[str, str]

    @property
    def name(self) -> str:
        """With any folder that is a version number. Mirrors and signed links differ in all else."""
        given = self.headers.get("content-disposition", "").partition("filename")[2]
        *folders, last = split(self.url)[2].split("/")
        return "/".join([*filter(_VERSION.search, folders), given.lstrip("*= ").partition(";")[0].strip('" ') or last])

    def validator(self, name: str) -> str | None:
        value = self.headers.get(name)
        if name == "last-modified" and value == self.headers.get("date"):
            return None  # it is only the time of the answer
        return value and value.removeprefix("W/")


def sign_of_change(old: Sighting, new: Sighting) -> str | None:
    """Why the file seems to be another, if it does."""
    before, after = (side.headers.get("content-length") for side in (old, new))
    is_coded_alike = old.headers.get("content-encoding") == new.headers.get("content-encoding")
    if before and after and before != after and is_coded_alike:
        return f"it has {after} bytes, not {before}"
    if checksums := [name for name in _CHECKSUMS if name in old.headers and name in new.headers]:
        return "its checksum changed" if old.headers[checksums[0]] != new.headers[checksums[0]] else None
    validators = [(old.validator(name), new.validator(name)) for name in ("etag", "last-modified")]
    differences = [before != after for before, after in validators if before and after]
    if old.name != new.name and all(differences):
        return f"it is now {new.name[:200]}, not {old.name[:200]}"
    # Two servers may give one file different tags, and a new deployment may give it a new date, so both must move.
    if differences and all(differences) and split(old.url)[1] == split(new.url)[1]:
        return "the server says that it was modified; its body is not read"
    return None
