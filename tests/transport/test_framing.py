import random

import pytest

from syndscrapy.transport.framing import ResponseReader

CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
SIZED = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nab"


def fed(data, chance, **options):
    reader, cuts = ResponseReader(**options), sorted(chance.choices(range(len(data) + 1), k=chance.randrange(12)))
    return b"".join(reader.feed(data[start:end]) for start, end in zip([0, *cuts], [*cuts, None], strict=True))


@pytest.mark.parametrize("seed", range(20))
def test_chunks_come_out_the_same_however_they_are_ended_and_split(seed):
    chance = random.Random(seed)
    chunks = [bytes(chance.choices(b"a0\r\n", k=chance.randrange(1, 40))) for _ in range(chance.randrange(5))]

    def written(line_end):
        return CHUNKED + b"".join(b"%x" % len(chunk) + line_end() + chunk + line_end() for chunk in [*chunks, b""])

    sent, proper = written(lambda: chance.choice([b"\n", b"\r\n"])), written(lambda: b"\r\n")
    assert fed(sent + b"excess", chance) == proper
    cut = fed(sent[: chance.randrange(len(sent))], chance)
    assert proper.startswith(cut) and cut != proper


@pytest.mark.parametrize("seed", range(10))
def test_late_bytes_of_the_last_response_are_passed_over(seed):
    assert fed(b"\n<!-- HTML cached -->" + SIZED, random.Random(seed), is_reused=True) == SIZED


def test_an_answer_to_head_has_no_body():
    assert fed(SIZED, random.Random(0), expects_body=False) == SIZED[:-2]
