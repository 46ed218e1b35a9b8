import os
import pty
from pathlib import Path

from syndscrapy.reports.exports.output import Output


def test_an_export_to_a_terminal_cannot_steer_it():
    screen, terminal = pty.openpty()
    with Output(Path(f"/dev/fd/{terminal}")).open() as file:
        file.write("é\x1b[2J\x9b\x07\rover\tend".encode())
    assert os.read(screen, 100).decode() == "é\\u001b[2J\\u009b\\u0007\\u000dover\tend"
    os.close(terminal)
    os.close(screen)
