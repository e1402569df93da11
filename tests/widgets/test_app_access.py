import os
import stat
import urllib.request
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit

import pytest
from browser import running

APP = """
import pathlib, webbrowser, omicsbnp
webbrowser.open = lambda url, new: pathlib.Path("opened.txt").write_text(url)
omicsbnp.widgets.serve(port=0)
"""


def test_the_app_answers_only_at_its_secret_address(tmp_path):
    fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    with running(["-c", APP], tmp_path, TMPDIR=str(tmp_path)) as address:
        secret = urlsplit(address).path.strip("/")
        assert len(secret) >= 32
        for path in ("/", "/ws", "/autoload.js", "/metadata", f"/{secret[:-1]}/"):
            with pytest.raises(HTTPError, match="403") as refusal:
                fetch(urljoin(address, path))
            assert b"Open the whole address" in refusal.value.read()
        assert b"<title>omicsbnp" in fetch(address).read()

        opened = (tmp_path / "opened.txt").read_text()
        assert secret not in opened
        page = Path(urllib.request.url2pathname(urlsplit(opened).path))
        assert address in page.read_text()
        assert os.name == "nt" or stat.S_IMODE(page.parent.stat().st_mode) == 0o700
