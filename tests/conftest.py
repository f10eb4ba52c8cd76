import logging
import sys
from types import SimpleNamespace

import pytest

from crybook.commands import main


@pytest.fixture
def crybook(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["crybook", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(error=ended.value.code, out=out, err=err)

    yield run
    log = logging.getLogger("crybook")  # the command points it at a stream that is now closed
    log.handlers, log.propagate = [], True
    log.setLevel(logging.NOTSET)
