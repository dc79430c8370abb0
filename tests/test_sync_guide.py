"""The guide to syncing an API, run as it is written against a small API."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from test_docs import ROOT, blocks, environment, run, shell

GUIDE = (ROOT / "docs/guides/sync.md").read_text()


def customer(number, plan, updated=1767362400):
    return {"id": f"cus_{number}", "name": f"Customer {number}", "plan": plan, "updated": updated}


def pages(first, second):
    return {
        "/customers": {"data": first, "next": "/customers?page=2"},
        "/customers?page=2": {"data": second, "next": None},
    }


FIRST_DAY = pages([customer(1, "pro"), customer(2, "free")], [customer(3, "free")])
NEXT_DAY = pages([customer(1, "pro"), customer(2, "pro", 1767432600)], [customer(4, "free")])


class Page(BaseHTTPRequestHandler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self.send_response(200 if page else 503)
        self.end_headers()
        self.wfile.write(json.dumps(page).encode())


@pytest.fixture
def api():
    with HTTPServer(("127.0.0.1", 0), Page) as api:
        threading.Thread(target=api.serve_forever).start()
        yield api
        api.shutdown()


def test_sync_guide(server, api):
    (server.home / "bin").mkdir()
    (server.home / "bin/groundhog").symlink_to(server.binary)
    env = environment(
        PATH=f"{server.home / 'bin'}{os.pathsep}{os.environ['PATH']}",
        API=f"http://127.0.0.1:{api.server_port}",
        no_proxy="127.0.0.1",
    )
    run(["groundhog", "init"], server.home, env)
    api.pages, printed = FIRST_DAY, None
    for language, text in blocks(GUIDE):
        if language == "sh":
            printed = run(shell(text), server.home, env).stdout
        elif language == "json":
            assert printed == text
            api.pages = NEXT_DAY
    assert api.pages is NEXT_DAY

    head = run(["groundhog", "head"], server.home, env).stdout
    api.pages = {"/customers": NEXT_DAY["/customers"]}
    run(["./sync-customers"], server.home, env, code=22)
    assert run(["groundhog", "head"], server.home, env).stdout == head
