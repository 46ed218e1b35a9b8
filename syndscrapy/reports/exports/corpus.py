"""A crawl as Markdown files with front matter, and the llms.txt that lists them."""

import json
import os
import re
import shutil
import unicodedata
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from syndscrapy.policy.urls import split
from syndscrapy.records import Page, to_json
from syndscrapy.reports.exports.formats import FOLDER_INDEX, FOLDER_SIGNATURE, ExportCounts
from syndscrapy.reports.exports.output import exchange
from syndscrapy.reports.exports.partial import partial_of
from syndscrapy.reports.exports.records import with_site_extras
from syndscrapy.reports.walk import pages_of, scratch
from syndscrapy.store.base import Store

MAX_NAME_BYTES, MAX_FOLDERS = 80, 8

_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)", re.IGNORECASE)  # names that Windows keeps to itself
_PAGE_SUFFIX = re.compile(r"\.(?:[sx]?html?|php|aspx?|jsp|md)$", re.IGNORECASE)
_LISTED = re.compile(r"- \[(?:\\.|[^\\\]])*\]\(([^\s()]+\.md)\)")
_NOT_IN_YAML = re.compile(r"[\x7f-\x9f\ufffe\uffff]")


def _safe(text: str) -> str:
    """Never holds `~`, which is kept for telling apart names that would collide."""
    text = unicodedata.normalize("NFC", unquote(text))
    text = "".join(char if char in "._-" or unicodedata.category(char)[0] in "LMN" else " " for char in text)
    text = "_".join(text.split()).encode()[:MAX_NAME_BYTES].decode(errors="ignore").strip(".-") or "_"
    return f"_{text}" if _DEVICE.match(text) else text


def stem_of(url: str) -> str:
    """Folders are in lower case and never end as a file does, so only file names can collide."""
    _, host, path, query = split(url)
    *folders, name = path.split("/")[1:] or [""]
    name = (_PAGE_SUFFIX.sub("", name) or "index") + (f"?{query}" if query else "")
    folders = [re.sub(r"\.(md|txt)$", r"_\1", _safe(part).casefold()) for part in (host, *folders[:MAX_FOLDERS])]
    return "/".join([*folders, _safe(name)])


def _front_matter(page: Page) -> str:
    """JSON values are YAML too, whatever a title holds."""
    facts = {"url": page.final_url, "title": page.title, "fetched_at": page.fetched_at, "fields": page.fields}
    lines = "".join(f"{name}: {to_json(value)}\n" for name, value in facts.items() if value is not None)
    return "---\n" + _NOT_IN_YAML.sub(lambda match: f"\\u{ord(match[0]):04x}", lines) + "---\n"


def document_text(page: Page) -> str:
    text = (page.markdown or "").strip("\n")
    return f"{_front_matter(page)}\n{text}\n".encode(errors="replace").decode()


def url_in(text: str) -> str | None:
    """The URL in a file's front matter, if `document_text` could have written that."""
    match = re.match(r'---\nurl: ("(?:[^"\\\n]|\\["\\]|\\u[0-9a-f]{4})*")\n', text)
    return json.loads(match[1], strict=False) if match else None


def without_time(text: str) -> str:
    """What two files share if only the time of the fetch tells them apart."""
    return re.sub(r"(?m)^fetched_at: .*", "", text.replace("\r\n", "\n").replace("\r", "\n"), count=1)


def folded_name(name: str) -> str:
    """Equal for names that some file system takes for one."""
    return unicodedata.normalize("NFKD", name.removesuffix(".md").upper().casefold())


def escaped(text: str) -> str:
    """One short line of Markdown that shows as this text."""
    return re.sub(r"[\\\[\]<>`*_]", r"\\\g<0>", " ".join(text.encode(errors="replace").decode().split())[:300])


def index_entry(name: str, page: Page) -> str:
    return f"- [{escaped(page.title or name)}]({name}): <{page.final_url}>\n"


def index_lines(crawl_id: str, entries: Iterable[tuple[str, str]]) -> Iterator[str]:
    """A folder's llms.txt, from each file's URL and entry."""
    yield f"# {crawl_id}\n\n{FOLDER_SIGNATURE}\n"
    section = None
    for url, entry in entries:
        if section != (section := url.split("/", 3)[2]):
            yield f"\n## {split(url)[1]}\n\n"
        yield entry


async def documents(store: Store, counts: ExportCounts) -> AsyncIterator[tuple[str, Page, bytes]]:
    """A file for each `ok` page, in the order of their names. These do not depend on the order of the crawl."""
    with scratch("CREATE TABLE files (folded, stem, url, cursor)") as files:
        async for cursor, page in pages_of(store):
            if page.outcome == "ok":
                stem = stem_of(page.final_url)
                folded = folded_name(f"{stem}.md")
                files.execute("INSERT INTO files VALUES (?, ?, ?, ?)", (folded, stem, page.final_url, cursor))
        ranked = "row_number() OVER (PARTITION BY folded ORDER BY length(url), url DESC, cursor)"
        for stem, cursor, rank in files.execute(f"SELECT stem, cursor, {ranked} FROM files ORDER BY folded, 3"):
            page = await with_site_extras(store, await store.capture(cursor), ("markdown",))
            if not (page.markdown or "").strip("\n"):
                counts.remarks["pages with front matter only, having no text to convert"] += 1
            counts.count += 1
            name = f"{stem}~{rank}.md" if rank > 1 else f"{stem}.md"
            yield name, page, document_text(page).encode()


def listed_in(folder: Path) -> Iterator[str]:
    with suppress(FileNotFoundError), (folder / FOLDER_INDEX).open(encoding="utf-8", errors="replace") as index:
        names = (match[1] for match in map(_LISTED.match, index) if match)
        yield from (name for name in names if not re.search(r"^/|[\\:\0]|(?:^|/)\.", name))  # none leads out


def _merge(made: Path, folder: Path) -> None:
    """Files that the last export did not list, such as a repository's, stay."""
    for name in listed_in(folder):
        if not (made / name).exists() and (old := folder / name).resolve().is_relative_to(folder):
            old.unlink(missing_ok=True)
    shutil.move(made / FOLDER_INDEX, folder / FOLDER_INDEX)  # not a plain rename: `folder` may be a bind mount
    for name in listed_in(folder):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(made / name, folder / name)


def _is_all_exported(folder: Path) -> bool:
    """It holds an index, the files that this lists, and nothing else."""
    if not (folder / FOLDER_INDEX).is_file() or any(folder.glob(".*")):
        return False
    files = 0
    for parent, folders, names in os.walk(folder):
        if not (folders or names) or any(Path(parent, name).is_symlink() for name in folders):
            return False
        files += len(names)
    return files == 1 + sum((folder / name).is_file() for name in listed_in(folder))


def _swap(made: Path, folder: Path) -> bool:
    """In one step, where that takes nobody's files or working directory away. Then `made` is the old folder."""
    if made.parent == folder or not _is_all_exported(folder):
        return False
    shutil.copymode(folder, made)
    return exchange(made, folder)


def _can_work_beside(folder: Path) -> bool:
    is_free = not (folder.is_mount() or Path.cwd().is_relative_to(folder))
    return is_free and os.access(folder.parent, os.W_OK) and _is_all_exported(folder)


async def write_folder(store: Store, folder: Path, counts: ExportCounts) -> None:
    """Nothing in `folder` changes until every file has been written."""
    exists = folder.is_dir()
    with (
        partial_of(folder / "export" if exists and not _can_work_beside(folder) else folder) as made,
        scratch("CREATE TABLE entries (url, entry)") as listed,
    ):
        made.mkdir(parents=True)
        async for name, page, text in documents(store, counts):
            (made / name).parent.mkdir(parents=True, exist_ok=True)
            (made / name).write_bytes(text)
            listed.execute("INSERT INTO entries VALUES (?, ?)", (page.final_url, index_entry(name, page)))
        with (made / FOLDER_INDEX).open("w", encoding="utf-8", newline="\n") as index:
            index.writelines(index_lines(store.crawl_id, listed.execute("SELECT * FROM entries ORDER BY rowid")))
        if not exists:
            made.rename(folder)
        elif not _swap(made, folder):
            _merge(made, folder)
