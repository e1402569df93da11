import os
import stat
import sys
import urllib.request
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urljoin, urlsplit

import pytest
from browser import running

NOBODY = 65534
APP = """
import pathlib, webbrowser, omicsbnp
webbrowser.open = lambda url, new: pathlib.Path("opened.txt").write_text(url)
omicsbnp.widgets.serve(port=0)
"""
WITHOUT_SOCKET_OWNERS = """
import pathlib, omicsbnp.widgets.access as access
access._SOCKET_TABLES = [pathlib.Path("absent")]
"""
fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open


def assert_refused(request):
    with pytest.raises(HTTPError, match="403") as refusal:
        fetch(request)
    assert b"Open the whole address" in refusal.value.read()


def test_the_app_answers_only_at_its_secret_address(tmp_path):
    with running(["-c", WITHOUT_SOCKET_OWNERS + APP], tmp_path, TMPDIR=str(tmp_path)) as address:
        secret = urlsplit(address).path.strip("/")
        assert len(secret) >= 32
        for path in ("/", "/ws", "/autoload.js", "/metadata", f"/{secret[:-1]}/"):
            assert_refused(urljoin(address, path))
        assert b"<title>omicsbnp" in fetch(address).read()

        opened = (tmp_path / "opened.txt").read_text()
        assert secret not in opened
        page = Path(urllib.request.url2pathname(urlsplit(opened).path))
        assert address in page.read_text()
        assert os.name == "nt" or stat.S_IMODE(page.parent.stat().st_mode) == 0o700


@pytest.mark.skipif(
    sys.platform != "linux" or os.geteuid() != 0, reason="needs root on Linux, to be another user"
)
def test_the_plain_address_leads_in_its_owner_and_no_other_user(tmp_path):
    with running(["-c", APP], tmp_path) as address:
        plain = urljoin(address, "/")
        assert fetch(plain).url == address
        assert (tmp_path / "opened.txt").read_text() == plain
        assert_refused(urllib.request.Request(plain, headers={"Host": "other.example"}))
        os.seteuid(NOBODY)
        try:
            assert_refused(plain)
        finally:
            os.seteuid(0)
