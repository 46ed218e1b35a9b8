"""Which rows of a crawl's grouped changes nobody has read. All of a server's callers share the marks."""

from collections.abc import Collection
from typing import NamedTuple

from syndscrapy.store.base import Store
from syndscrapy.store.notes import NoteKind


class ReadMarks(NamedTuple):
    """The rows up to the cursor `through` are read, except for those in `unread`."""

    through: int = 0
    unread: tuple[int, ...] = ()

    def is_unread(self, cursor: int) -> bool:
        return cursor > self.through or cursor in self.unread

    def marked(self, rows: Collection[int], chosen: Collection[int], *, read: bool) -> "ReadMarks":
        """`rows` are the cursors of all the crawl's rows, and `chosen` those to mark."""
        unread = set(filter(self.is_unread, rows))
        unread = unread.difference(chosen) if read else unread | set(chosen).intersection(rows)
        through = max(set(rows) - unread, default=0)
        return ReadMarks(through, tuple(sorted(cursor for cursor in unread if cursor < through)))


_MARKS = NoteKind[ReadMarks]("read", lambda stored: ReadMarks(stored[0], tuple(stored[1])))


async def read_marks(store: Store) -> ReadMarks:
    return await _MARKS.get(store, "changes") or ReadMarks()


async def set_marks(store: Store, rows: Collection[int], chosen: Collection[int], *, read: bool) -> None:
    def change(stored: object) -> ReadMarks:
        return (_MARKS.load(stored) if stored else ReadMarks()).marked(rows, chosen, read=read)

    await store.change_note(_MARKS.kind, "changes", change)
