"""The playground in a real Chromium, and a result in a notebook."""

import html
import http.client
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import openpyxl
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

import maskwright
from maskwright import Edit, Result, Span
from maskwright.playground.guessing import guess_columns
from tests.files import jsonl, labelled_rows, read_jsonl
from tests.playground.pages import HTML, choose, downloaded, files_on_disk, press, upload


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
    page.get_by_label("Alternatives").fill("2")
    expect(page.locator(".shown .tex2jax_ignore")).to_have_count(0)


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
def test_share_hides_what_is_marked_in_the_text(tab, tmp_path):
    page = tab("Rewrite")
    page.get_by_label("Text", exact=True).fill("We sent [rose baker](person) the [lamp](product), and rose baker paid.")
    choose(page, "share")
    page.get_by_label("number input for Most words to change").first.fill("0")  # no checker is needed
    page.get_by_role("button", name="More options").click()
    choose(page, "label")
    press(page, "Rewrite the text")
    hidden = "We sent [[PERSON_1]](person) the [lamp](product), and [PERSON_1] paid."
    expect(page.locator(".plain").first).to_have_text(hidden)
    assert "rose" not in page.locator(".shown").first.text_content()
    assert b"rose" not in in_shell(page, tmp_path)
    choose(page, "realistic")
    expect(page.locator(".plain")).to_have_count(0)
    expect(page.locator("textarea:disabled").filter(visible=True)).to_have_value("")


@pytest.mark.slow
def test_corpus(tab, server, tmp_path):
    page, rows = tab("Corpus"), [row | {HTML: 1, "text": f"{row['text']} {HTML}"} for row in labelled_rows(8)]
    (tmp_path / "bad.jsonl").write_text('{"text": "fine"}\n{"text": 5}\n')
    (tmp_path / "my rows.jsonl").write_text(jsonl(rows))
    upload(page, tmp_path / "bad.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    press(page, "Run")
    expect(page.get_by_role("alert")).to_contain_text("got 5. To leave out such rows, set “Leave out bad rows”.")
    page.get_by_role("button", name="Clear").first.click()
    upload(page, tmp_path / "my rows.jsonl")
    expect(page.locator(".token", has_text="entities")).to_be_visible()
    page.get_by_label("Class to keep").click()
    page.get_by_role("option", name="label").click()
    page.keyboard.press("Tab")
    press(page, "Preview")
    expect(page.locator(".shown sup", has_text="LOC")).to_have_count(3)
    press(page, "Run")
    expect(page.locator(".shown .notice").first).to_contain_text("Wrote 8 rows from 8 to synthetic-my rows.jsonl")
    press(page, "Preview")  # nothing has changed, so the download stays
    expect(page.locator(".shown .notice").first).to_contain_text("To run it in a shell")
    made = downloaded(page, "synthetic-my rows.jsonl")
    in_shell(page, tmp_path)
    assert made.read_bytes() == (tmp_path / "synthetic-my rows.jsonl").read_bytes()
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
    choose(page, "share")
    expect(page.locator("a[download^=synthetic], a[download^=report], iframe[title=Report]")).to_have_count(0)
    expect(page.get_by_role("button", name="Make a report")).to_be_hidden()
    assert not files_on_disk(server, "synthetic-my rows*") + files_on_disk(server, "report.html")


REVIEWS = "Review\nGood, but late\nThe lamp broke\nCheap, and it shows\n"


@pytest.mark.parametrize(
    ("content", "columns", "text"),
    [
        (REVIEWS, ["Review"], "Review"),
        (f"Customer reviews\n{REVIEWS}", ["Review"], "Review"),
        ("Opinion\nGood, but late\nCheap, and slow\n", ["Opinion"], "Opinion"),
        ("Zendesk ID,Description\n1,The lamp broke\n", ["Zendesk ID", "Description"], "Description"),
        ("mrn,Clinical note\n1,Seen again today\n", ["mrn", "Clinical note"], "Clinical note"),
        ("Export,,\nid,Opinion,stars\n1,The lamp broke,2\n", ["id", "Opinion", "stars"], "Opinion"),
    ],
)
def test_the_header_of_an_upload_is_found(tmp_path, content, columns, text):
    (tmp_path / "in.csv").write_text(content)
    found = guess_columns(str(tmp_path / "in.csv"))
    assert (found.columns, found.text) == (columns, [text])


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@pytest.mark.parametrize(
    "content",
    [
        "1,Marta Quillfeather called on 14 March 2021\n2,Tomas Okafor wrote twice\n3,Marta rang again\n",
        "Marta rang again\nTomas wrote twice\n",
        "billing,rose baker rang\nrefund,Tomas wrote twice\n",
        "Marta Quillfeather,Thanks\nTomas Okafor,It came very late again\n",
        "marta@quill.org,late\ntomas@okafor.org,The parcel came late\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_a_header(tmp_path, content, suffix):
    if suffix == ".csv":
        (tmp_path / "notes.csv").write_text(content)
    else:
        book = openpyxl.Workbook()
        for line in content.splitlines():
            book.active.append(line.split(","))
        book.save(tmp_path / "notes.xlsx")
    found = guess_columns(str(tmp_path / f"notes{suffix}"))
    assert found.text == []
    assert "add a line of names" in found.notes[0]


@pytest.mark.slow
def test_a_table_is_read_as_the_command_reads_it_and_a_run_can_be_stopped(tab, server, tmp_path):
    page = tab("Corpus")
    (tmp_path / "empty.csv").touch()
    (tmp_path / "reviews.csv").write_text(f"Customer reviews\n{REVIEWS}")
    upload(page, tmp_path / "empty.csv")
    expect(page.get_by_role("alert")).to_contain_text("empty.csv is empty")
    page.get_by_role("button", name="Clear").first.click()
    upload(page, tmp_path / "reviews.csv")
    expect(page.locator(".token", has_text="Review")).to_be_visible()
    press(page, "Run")
    expect(page.locator(".shown .notice").first).to_contain_text("Wrote 3 rows from 3")
    page.get_by_label("free", exact=True).filter(visible=True).check()
    page.get_by_label("New rows for each row").fill("1000")
    press(page, "Run")
    expect(page.get_by_text(re.compile("Writing")).first).to_be_visible()
    press(page, "Stop")
    expect(page.locator(".shown .notice").first).to_contain_text("Stopped")
    expect(page.locator("a[download^=synthetic]")).to_have_count(0)
    press(page, "Run")
    expect(page.get_by_text(re.compile("Writing")).first).to_be_visible()
    page.get_by_label("New rows for each row").fill("2")
    page.get_by_role("tab", name="Fill").click()
    press(page, "Fill the blanks")  # one job runs at a time, so this result shows that the other run is over
    expect(page.locator(".shown td div").first).to_be_visible()
    page.get_by_role("tab", name="Corpus").click()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    expect(page.locator(".shown .notice, a[download^=synthetic]")).to_have_count(0)
    assert not files_on_disk(server, "*synthetic-reviews*")


@pytest.mark.slow
def test_sharing_a_file(tab, tmp_path):
    page, row = tab("Corpus"), {"who": "Marguerite Ellery", "text": "Mrs. Ellery came on 14 March 2019."}
    (tmp_path / "notes.jsonl").write_text(jsonl([row]))
    upload(page, tmp_path / "notes.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    for choice in ("share", "label"):
        page.get_by_label(choice, exact=True).filter(visible=True).check()
    page.get_by_label("number input for Most words to change").filter(visible=True).fill("0")  # no checker is needed
    page.get_by_label("For share: whom a row is about").click()
    page.get_by_role("option", name="who").click()
    page.keyboard.press("Tab")
    press(page, "Run")
    expect(page.locator(".shown .notice").first).to_contain_text("Hid 2 identifiers")
    (made,) = read_jsonl(downloaded(page, "synthetic.jsonl"))
    assert (made["who"][:8], made["text"]) == ("subject-", "Mrs. [PERSON_1] came on [DATE_TIME_1].")


@pytest.mark.slow
@pytest.mark.parametrize("server", ["left-to-right"], indirect=True)
def test_new_rows_from_an_upload(tab, tmp_path):
    page, rows = tab("Corpus"), [{"text": row["text"]} for row in labelled_rows(200)]
    (tmp_path / "real.jsonl").write_text(jsonl(rows))
    upload(page, tmp_path / "real.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    choose(page, "new")
    page.get_by_label("For new: rows").fill("3")
    press(page, "Preview")
    expect(page.get_by_role("alert")).to_contain_text("For a trial, set “For new: most minutes to train”")
    press(page, "Run")
    expect(page.locator(".shown .notice").first).to_contain_text("all are new", timeout=120_000)
    made = read_jsonl(downloaded(page, "synthetic.jsonl"))
    assert len({row["text"] for row in made} - {row["text"] for row in rows}) == 3
    expect(page.locator(".shown table")).to_contain_text(made[0]["text"])
    in_shell(page, tmp_path)
    assert read_jsonl(tmp_path / "synthetic.jsonl") == made


@pytest.mark.slow
def test_an_upload_is_balanced(tab, tmp_path):
    page, rows = tab("Corpus"), [{"text": row["text"], "label": row["label"]} for row in labelled_rows(7)]
    (tmp_path / "few.jsonl").write_text(jsonl(rows))
    upload(page, tmp_path / "few.jsonl")
    expect(page.locator(".token", has_text="text")).to_be_visible()
    page.get_by_label("Or balance").fill("6")
    press(page, "Run")
    expect(page.locator(".shown .notice").first).to_contain_text("Wrote 12 rows from 7")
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
    upload(page, tmp_path / "large.txt")
    expect(page.get_by_text(re.compile("exceed", re.IGNORECASE)).first).to_be_visible()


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


@pytest.mark.slow
@pytest.mark.parametrize("server", ["any", "left-to-right"], indirect=True)
def test_generate(tab, server):
    page, source = tab("Generate"), {"title": "The mill", "body": f"{HTML} It runs past the river."}
    for column, text in source.items():
        page.get_by_label(column, exact=True).fill(text)
    press(page, "Write")
    expect(page.locator(".shown .tex2jax_ignore").first).to_have_text(
        maskwright.load(server.model).generate(source).text
    )
    page.get_by_label("title", exact=True).press("x")
    expect(page.locator(".shown .tex2jax_ignore")).to_have_count(0)
