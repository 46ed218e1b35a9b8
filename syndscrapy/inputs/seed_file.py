"""Seed files as people save them: a list with comments, or a table from a spreadsheet."""

import csv
import io
import re
from collections import Counter

from syndscrapy.errors import UsageError
from syndscrapy.inputs.text_file import PADDING, file_text
from syndscrapy.lazy import lazy_pattern
from syndscrapy.policy.seeds import seed_url

MAX_SEED_FILE_BYTES = 256 * 2**20

Row = tuple[int, list[str]]  # with its line number

_DELIMITERS = "\t;,|"
_PADDING = PADDING + "\n"
_WITH_SCHEME = lazy_pattern(r"[a-z]\w*://", re.IGNORECASE)
_BARE_HOST = lazy_pattern(
    r"(?:(?:[\w-]+\.)+[^\W\d_][\w-]+|localhost|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]\S*)?$", re.IGNORECASE
)
_COMMENT = lazy_pattern(r'[ \t]*"?#(?![,;|\t"])')  # a lone "#" heads a column of row numbers
_HEADING = lazy_pattern(r"(?:seed|start|page|web)?[ _-]?(?:url|uri|link|site|address|domain|homepage|loc|seed)s?", re.I)


def _is_url(cell: str) -> bool:
    return bool(_WITH_SCHEME.match(cell) or _BARE_HOST.match(cell))


def _table(lines: list[str], delimiter: str) -> list[Row]:
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip(_PADDING) for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise UsageError(f"line {reader.line_num}: {error}") from None
    return [row for row in rows if any(row[1])]


def _is_table(lines: list[str], delimiter: str) -> bool:
    """Commas and semicolons also occur inside URLs, so they separate columns only on evidence."""
    filled = [line for line in lines if line.strip(_PADDING)]
    splits = [line.partition(delimiter) for line in filled if delimiter in line]
    if not splits:
        return False
    for first, _, rest in splits:
        first = first.strip(_PADDING)
        if first.startswith('"') and first.count('"') % 2:
            continue  # inside a quoted cell
        if not _is_url(first):  # a name before the URL, or a row of headings, but not a title with a comma in it
            if any(
                _is_url(cell) or _HEADING.fullmatch(cell) for _, row in _table([first, rest], delimiter) for cell in row
            ):
                return True
            if first.startswith('"') or len(splits) == len(filled):
                return True
        elif (
            delimiter == "\t"
            or first.endswith("/")
            or "/" not in first.replace("://", "", 1)
            or not rest.strip(delimiter)
            or rest[0] in ' "'
        ) or (_WITH_SCHEME.match(rest) and "?" not in first):
            return True
    if len(splits) < len(filled) or all("?" in first or re.match(r"\w+=", rest) for first, _, rest in splits):
        return False
    if delimiter != "," or all(rest[:1].isupper() or " " in rest for _, _, rest in splits):
        return True
    if len(splits) > 1:
        raise UsageError(
            "every line has a comma, which may be part of its URL or start another column; "
            "add a first line that names the columns, such as 'url' or 'url,name'"
        )
    return False


def _evidence(lines: list[str], delimiter: str) -> tuple[bool, int]:
    """Whether it sets a heading such as "url" apart, and how many lines have it outside quotes."""
    cells = (cell.strip(_PADDING + '"') for line in lines[:10] if delimiter in line for cell in line.split(delimiter))
    return any(map(_HEADING.fullmatch, cells)), sum(delimiter in re.sub('"[^"]*"', "", line) for line in lines)


def _has_clean_url(rows: list[Row]) -> bool:
    """Split at the wrong delimiter, a quoted table leaves quotes in its cells."""
    return any(_is_url(cell) and '"' not in cell for _, cells in rows for cell in cells)


def _rows(text: str) -> list[Row]:
    lines = ["" if _COMMENT.match(line) else line for line in text.split("\n")]
    if re.fullmatch("sep=.", lines[0]):  # Excel's hint
        return _table(["", *lines[1:]], lines[0][-1])
    plain = [line if '"' in line else re.sub(r"(?<!\s)\s++#(?![,;|\t]).*", "", line) for line in lines]
    for delimiter in sorted(_DELIMITERS, key=lambda delimiter: _evidence(plain[:1000], delimiter), reverse=True):
        if _is_table(plain[:1000], delimiter) and _has_clean_url(table := _table(lines, delimiter)):
            return table
    rows = []
    for number, line in enumerate(plain, 1):
        if line := line.strip(_PADDING + "\"'<>“”"):
            rows.append((number, re.split(r"(?<!\s)\s++(?=https?://)", line) if _is_url(line) else [line]))
    return rows


def _url_column(headings: list[Row], rows: list[Row]) -> int | None:
    """None when there are no headings and every cell is a URL."""
    if not headings and all(_WITH_SCHEME.match(cell) for _, cells in rows for cell in cells if cell):
        return None
    scores = Counter[int]()
    for _, cells in rows[:1000]:
        for column, cell in enumerate(cells):
            scores[column] += 2 if _WITH_SCHEME.match(cell) else _is_url(cell)
    names = headings[-1][1] if headings else []
    named = [column for column, name in enumerate(names) if _HEADING.fullmatch(name) and scores[column]]
    return max(named or sorted(scores), key=lambda column: scores[column])


def read_seed_file(data: bytes) -> list[str]:
    if len(data) > MAX_SEED_FILE_BYTES:
        raise UsageError(f"it is larger than {MAX_SEED_FILE_BYTES // 2**20} MiB")
    rows = _rows(file_text(data))
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(_is_url, cells))), None)
    if first is None:
        raise UsageError("it holds no URL")
    headings, rows = rows[:first], rows[first:]
    for number, cells in headings:
        if len(cells) == 1 and re.search(r"//|:/", cells[0]):  # a mistyped URL is no heading
            raise UsageError(f"line {number}: {cells[0][:100]!r} is not an http or https URL")
    column = _url_column(headings, rows)
    seeds = []
    for number, cells in rows:
        if headings and cells == headings[-1][1]:  # files joined end to end
            continue
        wanted = [cell for cell in (cells if column is None else cells[column : column + 1]) if cell]
        for cell in wanted or filter(_WITH_SCHEME.match, cells[:1]):
            try:
                if not _is_url(cell):
                    raise UsageError(f"{cell[:100]!r} is not an http or https URL")
                seeds.append(seed_url(cell))
            except UsageError as error:
                raise UsageError(f"line {number}: {error}") from None
    return seeds
