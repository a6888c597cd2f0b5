"""The playground in a real Chromium, and a result in a notebook."""

import html
import http.client
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect, sync_playwright

import maskwright
from maskwright import Edit, Result, Span
from maskwright.playground.guessing import guess_columns
from tests.files import jsonl, labelled_rows, read_jsonl

HTML = "<img src=x onerror=\"document.title='ran'\"> <b>$x$ &amp; it's</b>"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


@given(st.lists(st.tuples(*[st.text("ab <>&\"'\n$", max_size=4)] * 3), max_size=4), st.data())
def test_a_notebook_shows_both_texts_as_text(pieces, data):
    old, new, edits = "", "", []
    for kept, was, now in pieces:
        edits.append(Edit(len(old + kept), len(old + kept + was), was, now))
        old, new = old + kept + was, new + kept + now
    ends = st.lists(st.integers(0, len(new)), min_size=2, max_size=2).map(sorted)
    spans = [Span(*pair, HTML) for pair in data.draw(st.lists(ends, max_size=3))]
    shown = Result(new, tuple(edits), tuple(spans))._repr_html_()
    assert set(re.findall(r"</?(\w*)", shown)) <= {"div", "ins", "del", "span", "sup"}
    assert shown.count(html.escape(HTML)) == len(spans)
    for text, other in ((new, "del"), (old, "ins")):
        assert html.unescape(re.sub(rf"<({other}|sup) [^>]*>[^<]*</\1>|<[^>]*>", "", shown)) == text


def test_a_port_in_use_is_named(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert f"Port {taken.getsockname()[1]} is in use" in refusal("play", "--port", taken.getsockname()[1])


@pytest.fixture(scope="module")
def server(generator_of, causal_folder, tmp_path_factory):
    home, model = tmp_path_factory.mktemp("play"), generator_of("roberta")
    (home / "secret.txt").write_text("mine")
    (home / "temporary").mkdir()
    command = [sys.executable, "-m", "maskwright", "play", "--port", "0", "--no-browser", "--model", model]
    given = {"TMPDIR": str(home / "temporary"), "GRADIO_ALLOWED_PATHS": str(home)}
    (home / "modules").mkdir()
    given["PYTHONPATH"] = str(home / "modules")  # a test puts a module there that fails to import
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


@pytest.fixture(scope="module")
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
    assert not page.locator("img[src=x], .shown b").count()
    assert [url for url in asked if not url.startswith((server.address, "data:", "blob:"))] == []
    page.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def written(locator):
    """Without the words that are struck out."""
    return locator.evaluate_all(
        "all => all.map(e => { e = e.cloneNode(true); e.querySelectorAll('del').forEach(d => d.remove()); "
        "return e.textContent })"
    )


def in_shell(page, folder):
    line = page.locator("textarea:disabled").filter(visible=True).input_value()
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["sh", "-c", line], cwd=folder, env=os.environ | path, capture_output=True, check=True).stdout


@pytest.mark.slow
def test_fill(tab, command, server):
    page = tab("Fill")
    page.get_by_label("Text with blanks").fill("No blank.")
    press(page, "Fill the blanks")
    expect(page.get_by_role("alert")).to_have_text(command("fill", "No blank.")[2].strip())
    page.get_by_label("Text with blanks").fill(text := f"{HTML} The [MASK:3] runs.")
    press(page, "Fill the blanks")
    expect(rows := page.locator(".shown td div")).to_have_count(3)
    expect(page.get_by_role("alert")).to_have_count(0)
    lines = command("fill", text, "--top", 3, "--model", server.model)[1].splitlines()
    assert written(rows) == [line.partition("\t")[2] for line in lines]
    expect(step := page.locator(".pass .tex2jax_ignore")).to_contain_text("[MASK]")
    page.get_by_label("range slider for Pass").filter(visible=True).press("End")
    expect(step).not_to_contain_text("[MASK]")


@pytest.mark.slow
def test_rewrite_and_its_command(tab, command, tmp_path):
    page = tab("Rewrite")
    page.get_by_label("Text", exact=True).fill(f"{HTML}\nThe old mill in [Oslo](city) runs past the river.")
    page.get_by_role("button", name="More options").click()
    page.get_by_label("A pattern whose matches stay").fill("(<b>")
    press(page, "Rewrite the text")
    refused = command("synth", "in.jsonl", "-o", "out.jsonl", "--protect-regex", "(<b>")[2]
    expect(page.get_by_role("alert")).to_have_text(refused.strip())
    page.get_by_label("A pattern whose matches stay").fill("riv.r")
    press(page, "Rewrite the text")
    expect(page.get_by_text("fewer different rewrites")).to_be_visible()  # by default, a paraphrase
    expect(page.get_by_text("Unchanged: no word").first).to_be_visible()
    page.get_by_label("Phrases that stay").fill("old  MILL\nwindmill")
    page.get_by_label("free", exact=True).check()
    expect(page.get_by_label("number input for Most words to change").first).to_have_value("0.3")
    press(page, "Rewrite the text")
    expect(page.locator(".shown span", has_text="[Oslo](city)")).to_have_count(3)
    expect(page.locator(".shown ins").nth(2)).to_be_visible()
    (tmp_path / "out.jsonl").write_bytes(in_shell(page, tmp_path))
    texts = [row["text"] for row in read_jsonl(tmp_path / "out.jsonl")]
    assert written(page.locator(".shown div:has(> ins)")) == page.locator(".plain").all_text_contents() == texts
    expect(page.locator(".notice")).to_have_text("Not found in the text, so nothing stays for it: 'windmill'.")
    page.get_by_role("button", name="Copy", exact=True).first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == texts[0]
    page.get_by_label("Text", exact=True).fill(" ")
    press(page, "Rewrite the text")
    expect(page.locator(".notice")).to_contain_text("The text is empty")


@pytest.mark.slow
def test_corpus(tab, server, tmp_path):
    page, rows = tab("Corpus"), [row | {HTML: 1, "text": f"{row['text']} {HTML}"} for row in labelled_rows(8)]
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": 5}\n')
    (tmp_path / "my rows.jsonl").write_text(jsonl(rows))
    page.locator("input[type=file]").first.set_input_files(tmp_path / "bad.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("got 5. To leave out such rows, set “Leave out bad rows”.")
    page.get_by_role("button", name="Clear").first.click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "my rows.jsonl")
    expect(page.locator(".token", has_text="entities")).to_be_visible()
    page.get_by_label("Class to keep").click()
    page.get_by_role("option", name="label").click()
    page.keyboard.press("Tab")
    press(page, "Preview")
    expect(page.locator(".shown sup", has_text="LOC")).to_have_count(3)
    press(page, "Run")
    expect(page.locator(".notice").first).to_contain_text("Wrote 8 rows from 8 to synthetic-my rows.jsonl")
    page.get_by_label("number input for Most words to change").filter(visible=True).fill("0")
    press(page, "Preview")
    expect(page.locator(".notice").first).to_contain_text("--rate 0")
    page.get_by_label("New rows for each row").fill("0")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_be_visible()
    with page.expect_download() as download:  # the download and its command are still those of the first run
        page.locator("a[download^=synthetic]").click()
    in_shell(page, tmp_path)
    assert '"rate": 0.0' not in (tmp_path / "synthetic-my rows.jsonl.meta.json").read_text()
    assert download.value.path().read_bytes() == (tmp_path / "synthetic-my rows.jsonl").read_bytes()
    assert '"label_column": "label"' in (tmp_path / "synthetic-my rows.jsonl.meta.json").read_text()
    (missing := server.home / "modules" / "rouge_score.py").write_text("raise ImportError")
    press(page, "Make a report")
    expect(page.get_by_role("alert").last).to_contain_text('pip install "maskwright[eval]"')
    missing.unlink()
    away = (server.home / "fluency").rename(server.home / "away")
    press(page, "Make a report")
    expect(page.get_by_role("alert").last).to_contain_text("fluency' is not a folder")
    away.rename(server.home / "fluency")
    press(page, "Make a report")
    expect(link := page.locator("a[download^=report]")).to_be_visible(timeout=120_000)
    with page.expect_download() as download:
        link.press("Enter")
    assert "8 synthetic rows against" in download.value.path().read_text()
    expect(page.frame_locator("iframe[title=Report]").locator("body")).to_contain_text(
        "8 synthetic rows against 8 of my rows.jsonl"
    )


REVIEWS = "Review\nGood, but late\nThe lamp broke\nCheap, and it shows\n"


@pytest.mark.parametrize(
    ("content", "columns", "text"),
    [
        (REVIEWS, ["Review"], "Review"),
        (f"Customer reviews\n{REVIEWS}", ["Review"], "Review"),
        ("Opinion\nGood, but late\nCheap, and slow\n", ["Opinion"], "Opinion"),
        ("Export,,\nid,Opinion,stars\n1,The lamp broke,2\n", ["id", "Opinion", "stars"], "Opinion"),
    ],
)
def test_the_header_of_an_upload_is_found(tmp_path, content, columns, text):
    (tmp_path / "in.csv").write_text(content)
    found = guess_columns(str(tmp_path / "in.csv"))
    assert (found.columns, found.text) == (columns, [text])


@pytest.mark.slow
def test_a_table_is_read_as_the_command_reads_it_and_a_run_can_be_stopped(tab, tmp_path):
    page = tab("Corpus")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "reviews.csv").write_text(f"Customer reviews\n{REVIEWS}")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv is empty")
    page.get_by_role("button", name="Clear").first.click()
    page.locator("input[type=file]").first.set_input_files(tmp_path / "reviews.csv")
    expect(page.locator(".token", has_text="Review")).to_be_visible()
    press(page, "Run")
    expect(page.locator(".notice").first).to_contain_text("Wrote 3 rows from 3")
    page.get_by_label("free", exact=True).filter(visible=True).check()
    page.get_by_label("New rows for each row").fill("1000")
    press(page, "Run")
    expect(page.get_by_text(re.compile("Writing")).first).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".notice").first).to_contain_text("Stopped")
    expect(page.locator("a[download^=synthetic]")).to_be_visible()


@pytest.mark.slow
def test_sharing_a_file(tab, tmp_path):
    page, row = tab("Corpus"), {"who": "Marguerite Ellery", "text": "Mrs. Ellery came on 14 March 2019."}
    (tmp_path / "notes.jsonl").write_text(jsonl([row]))
    page.locator("input[type=file]").first.set_input_files(tmp_path / "notes.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    for choice in ("share", "label"):
        page.get_by_label(choice, exact=True).filter(visible=True).check()
    page.get_by_label("number input for Most words to change").filter(visible=True).fill("0")  # no checker is needed
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("Column 'who' at line 1 of notes.jsonl holds an identifier")
    page.get_by_label("For share: whom a row is about").click()
    page.get_by_role("option", name="who").click()
    page.keyboard.press("Tab")
    press(page, "Run")
    expect(page.locator(".notice").first).to_contain_text("Hid 2 identifiers")
    with page.expect_download() as download:
        page.locator("a[download^=synthetic]").click()
    (made,) = read_jsonl(download.value.path())
    assert (made["who"][:8], made["text"]) == ("subject-", "Mrs. [PERSON_1] came on [DATE_TIME_1].")


@pytest.mark.slow
def test_an_upload_is_balanced(tab, tmp_path):
    page, rows = tab("Corpus"), [{"text": row["text"], "label": row["label"]} for row in labelled_rows(7)]
    (tmp_path / "few.jsonl").write_text(jsonl(rows))
    page.locator("input[type=file]").first.set_input_files(tmp_path / "few.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    page.get_by_label("Or balance").fill("6")
    press(page, "Run")
    expect(page.locator(".notice").first).to_contain_text("Wrote 12 rows from 7")
    with page.expect_download() as download:
        page.locator("a[download^=synthetic]").click()
    assert download.value.path().read_text().count('"label": "warm"') == 6
    in_shell(page, tmp_path)
    assert download.value.path().read_bytes() == (tmp_path / "synthetic-few.jsonl").read_bytes()


@pytest.mark.slow
def test_an_upload_past_the_limit_is_refused(tab, tmp_path):
    page = tab("Corpus")
    with (tmp_path / "large.txt").open("wb") as file:
        file.truncate((50 << 20) + 1)
    page.locator("input[type=file]").first.set_input_files(tmp_path / "large.txt")
    expect(page.get_by_text(re.compile("exceed", re.IGNORECASE)).first).to_be_visible()


@pytest.mark.slow
def test_generate(tab, server):
    page, source = tab("Generate"), {"title": "The mill", "body": f"{HTML} It runs past the river."}
    for column, text in source.items():
        page.get_by_label(column, exact=True).fill(text)
    press(page, "Write")
    expect(page.locator(".shown .tex2jax_ignore").first).to_have_text(
        maskwright.load(server.model).generate(source).text
    )


@pytest.mark.slow
def test_it_serves_only_local_requests_and_its_own_files(server):
    def status(path, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    (stray := next((server.home / "temporary").glob("maskwright-play-*")) / "stray.txt").write_text("mine")
    assert status("/") == status("/", Host=f"localhost:{server.port}", Origin=server.address) == 200
    assert status("/", Host="elsewhere.invalid") == status("/config", Origin="http://elsewhere.invalid") == 403
    for path in ("secret.txt", server.home / "secret.txt", stray):
        assert status(f"/gradio_api/file={path}") == status(f"/gradio_api/file/{path}") == 403
    assert status(f"/assets/{'../' * 20}{server.home}/secret.txt") in (403, 404)
    ends = [
        end.ip for found in psutil.Process(server.pid).net_connections() for end in (found.laddr, found.raddr) if end
    ]
    assert set(ends) == {"127.0.0.1"}
