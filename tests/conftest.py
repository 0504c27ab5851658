import sys
from dataclasses import dataclass

import pytest

from mosaic_ir.cli.main import main


@dataclass(frozen=True)
class Run:
    status: int
    stdout: str
    stderr: str

    @property
    def error(self):
        """The one line of a refusal."""
        assert self.status == 2, self
        (line,) = [line for line in self.stderr.splitlines() if line.startswith("error: ")]
        return line


@pytest.fixture
def mosaic(monkeypatch, capfd):
    """Run the real command in this process: `mosaic("predict", folder, "-o", out).status`."""

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["mosaic", *map(str, words)])
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main()
        return Run(stop.value.code or 0, *capfd.readouterr())

    return run
