"""A playground on tiny models, and a real Chromium."""

import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@pytest.fixture(scope="package")
def server(request, generator_of, causal_folder, tmp_path_factory):
    """A test can give the generator's order as the fixture's parameter."""
    home, model = tmp_path_factory.mktemp("play"), generator_of("roberta", getattr(request, "param", "any"))
    (home / "secret.txt").write_text("mine")
    (home / "temporary").mkdir()
    command = [sys.executable, "-m", "maskwright", "play", "--port", "0", "--no-browser", "--model", model]
    given = {"TMPDIR": str(home / "temporary"), "GRADIO_ALLOWED_PATHS": str(home)}
    (home / "modules").mkdir()
    # A test puts a module there that fails to import.
    given["PYTHONPATH"] = os.pathsep.join(filter(None, [str(home / "modules"), os.environ.get("PYTHONPATH")]))
    given["HF_HUB_OFFLINE"] = "1"  # or it would download the checker
    options = {"cwd": home, "env": os.environ | given, "stderr": subprocess.PIPE, "text": True}
    command += [
        "--fluency-model",
        shutil.copytree(causal_folder, home / "fluency"),
        "--judge",
        "none",
        "--detector",
        "none",
    ]
    with subprocess.Popen(command, **options) as process:
        try:
            port = int(re.search(r"http://127.0.0.1:(\d+)", process.stderr.readline())[1])
            yield SimpleNamespace(
                port=port, address=f"http://127.0.0.1:{port}", home=home, model=model, pid=process.pid
            )
        finally:
            process.terminate()
    assert not list((home / "temporary").glob("maskwright-play-*"))


@pytest.fixture(scope="package")
def browser():
    expect.set_options(timeout=60_000)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=[*QUIET, ONLY_LOOPBACK])


@pytest.fixture
def tab(browser, server):
    """Opens a tab of the page. Afterwards, nothing was asked of another address, and no user's HTML has run."""
    page, asked = browser.new_page(permissions=["clipboard-read", "clipboard-write"]), []
    page.on("request", lambda request: asked.append(request.url))

    def opened(name):
        page.goto(server.address)
        page.get_by_role("tab", name=name).click()
        return page

    yield opened
    assert page.title() == "maskwright"
    assert not page.locator("img[src=x], .shown b, .review b, .message b").count()
    assert [url for url in asked if not url.startswith((server.address, "data:", "blob:"))] == []
    page.close()
