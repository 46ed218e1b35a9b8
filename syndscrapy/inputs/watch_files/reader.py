"""Reading a file of watches whole, within limits, before anything is stored."""

import json
import lzma
import os
import zipfile
import zlib
from typing import IO, Any

from syndscrapy.errors import UsageError
from syndscrapy.inputs.text_file import pasted_text
from syndscrapy.inputs.watch_files.changedetection import read_watch
from syndscrapy.inputs.watch_files.draft import MAX_WATCHES, Draft
from syndscrapy.inputs.watch_files.urlwatch import read_jobs

#: A backup holds every page's history too, which is not read.
MAX_BACKUP_BYTES, MAX_YAML_BYTES = 4 * 2**30, 8 * 2**20
#: Unpacked: one watch's or tag's settings, and all the settings together.
MAX_WATCH_BYTES, MAX_SETTINGS_BYTES = 2**20, 128 * 2**20

#: The global settings. In the older of the two files they are followed by the watches themselves.
_SETTINGS = ("changedetection.json", "url-watches.json")
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, RuntimeError, OSError, ValueError)


def _settings_files(file: IO[bytes]) -> dict[tuple[str, str], dict[str, Any]]:
    """By folder and name."""
    files, room = {}, MAX_SETTINGS_BYTES
    with zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            *_, folder, name = f"/{member.filename}".replace("\\", "/").split("/")
            if name not in (*_SETTINGS, "watch.json", "tag.json", "restock_diff.json"):
                continue
            most = MAX_SETTINGS_BYTES if name in _SETTINGS else MAX_WATCH_BYTES
            if member.file_size > most or (room := room - member.file_size) < 0:
                limit = most if member.file_size > most else MAX_SETTINGS_BYTES
                raise UsageError(f"it is too large: with {member.filename[:100]} its settings exceed {limit >> 20} MiB")
            with archive.open(member) as stream:
                data = stream.read(member.file_size + 1)
            try:
                value = json.loads(data)
            except (ValueError, RecursionError):
                value = None
            if not isinstance(value, dict):
                raise UsageError(f"it is damaged: {member.filename[:100]} is not a JSON object")
            files["" if name in _SETTINGS else folder, name] = value
    return files


def _read_backup(file: IO[bytes]) -> list[Draft]:
    try:
        files = _settings_files(file)
    except _DAMAGE as error:
        raise UsageError(f"it is a damaged or encrypted zip archive ({str(error)[:100]})") from None
    if not files:
        raise UsageError("it is a zip archive, but no backup of changedetection.io: it has no watch.json")
    main = next((files["", name] for name in _SETTINGS if ("", name) in files), {})
    watches = {
        key: watch | files.get((key, "restock_diff.json"), {})
        for (key, name), watch in files.items()
        if name == "watch.json"
    }
    key = "its settings"
    try:
        settings = main.get("settings") or {}
        tags = dict(settings.get("application", {}).get("tags") or {})
        tags |= {uuid: tag for (uuid, name), tag in files.items() if name == "tag.json"}
        watches, drafts = watches or main.get("watching") or {}, []
        _check_count(len(watches))
        for key, watch in watches.items():
            drafts.append(read_watch(key, watch, tags, settings))
    except (AttributeError, TypeError, ValueError, OverflowError):
        raise UsageError(f"it is damaged: a value in {key[:100]} has the wrong type") from None
    return drafts


def _check_count(count: int) -> None:
    if count > MAX_WATCHES:
        raise UsageError(f"it is too large: it has {count:,} watches, and the limit is {MAX_WATCHES:,}")


def read_watch_file(file: IO[bytes]) -> list[Draft]:
    """Raises `UsageError`, whose message starts with "it"."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    is_backup = file.read(2) == b"PK"
    file.seek(0)
    if size > (most := MAX_BACKUP_BYTES if is_backup else MAX_YAML_BYTES):
        raise UsageError(f"it is too large: the limit for {'a backup' if is_backup else 'YAML'} is {most >> 20:,} MiB")
    drafts = _read_backup(file) if is_backup else read_jobs(pasted_text(file.read()))
    if not drafts:
        raise UsageError("it has no watches")
    _check_count(len(drafts))
    return drafts
