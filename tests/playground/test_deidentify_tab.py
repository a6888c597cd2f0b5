"""The tab De-identify in a real Chromium."""

import pytest
from playwright.sync_api import expect

from tests.files import jsonl, read_jsonl
from tests.playground.pages import HTML, choose, downloaded, files_on_disk, press, upload

pytestmark = pytest.mark.slow
MARKUP = f"{HTML} **bold** {{{{value}}}} ${{7*7}}"


def expect_written(page, *texts):
    expect(page.locator(".hidden-text")).to_have_text(list(texts))
    expect(page.locator("a[download^=deidentified]")).to_be_visible()


def test_the_findings_of_a_pasted_text_are_corrected(tab, server):
    page = tab("De-identify")
    text = f"Marta Quillfeather met [rose baker](person).\nThen Marta broke the zorp. {MARKUP}"
    page.get_by_label("Text to de-identify").fill(text)
    choose(page, "label")
    press(page, "Find identifiers")
    first = "[PERSON_1] met [[PERSON_2]](person).\n"
    expect_written(page, f"{first}Then [PERSON_1] broke the zorp. {MARKUP}")
    assert page.locator(".original").text_content() == text
    expect(page.locator("mark")).to_have_text(["Marta Quillfeather", "rose baker", "Marta"])
    expect(page.locator(".counts li")).to_have_text(["PERSON 3"])

    page.get_by_role("button", name="Do not hide Marta (PERSON)").press("Enter")
    expect_written(page, f"{first}Then Marta broke the zorp. {MARKUP}")
    expect(page.locator("mark button").last).to_be_focused()

    page.locator(".original > div").evaluate(
        "e => { const node = e.lastChild, at = node.data.indexOf('zorp');"
        "getSelection().setBaseAndExtent(node, at, node, at + 4) }"
    )
    expect(page.get_by_label("Text to hide")).to_have_value("zorp")
    page.get_by_label("Its label").click()
    page.get_by_role("option", name="ID", exact=True).click()
    press(page, "Hide it")
    expect_written(page, hidden := f"{first}Then Marta broke the [ID_1]. {MARKUP}")
    assert downloaded(page, "deidentified.txt").read_text() == hidden
    assert len(files_on_disk(server, "deidentified.txt")) == 1

    page.get_by_label("Text to hide").fill("<b>windmill</b>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("'<b>windmill</b>' is not in the text")
    page.get_by_role("tab", name="Fill").click()
    page.get_by_role("tab", name="De-identify").click()
    page.get_by_role("button", name="Undo: Marta").press("Enter")
    expect_written(page, f"{first}Then [PERSON_1] broke the [ID_1]. {MARKUP}")

    choose(page, "realistic")
    expect(page.locator("mark, a[download^=deidentified]")).to_have_count(0)
    assert not files_on_disk(server, "deidentified.txt")
    press(page, "Find identifiers")
    expect(page.locator("mark").last).to_have_text("zorp")  # a change of option keeps the corrections
    page.get_by_label("Text to de-identify").press("x")
    expect(page.locator("mark, a[download^=deidentified]")).to_have_count(0)


def test_a_file_is_reviewed_in_pages(tab, tmp_path):
    page, rows = tab("De-identify"), [{"note": f"Then Marta rang about lamp {letter}."} for letter in "ab" * 11]
    (tmp_path / "Marta Quillfeather.jsonl").write_text(jsonl([*rows, {"note": "an example for tomas@okafor.org"}]))
    upload(page, tmp_path / "Marta Quillfeather.jsonl")
    expect(page.locator(".token", has_text="note")).to_be_visible()
    press(page, "Find identifiers")
    expect(page.locator(".rows section")).to_have_count(20)
    press(page, "Next rows")
    expect(page.locator(".rows section")).to_have_count(3)
    page.get_by_role("button", name="Do not hide Marta").first.click()
    page.get_by_role("button", name="Keep everywhere: Marta").click()
    expect(page.locator(".counts li")).to_have_text(["EMAIL_ADDRESS 1"])
    page.get_by_label("Text to hide").fill("example")  # every surrogate of an e-mail address has this word
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Not in the download: row 23 on page 2.")
    expect_written(page, rows[20]["note"], rows[21]["note"], "Withheld: this row is not in the download.")
    assert read_jsonl(downloaded(page, "deidentified.jsonl")) == rows
    page.get_by_role("button", name="Clear").first.click()
    expect(page.locator(".rows, a[download^=deidentified]")).to_have_count(0)


def test_a_table_without_a_header_is_refused(tab, tmp_path):
    page = tab("De-identify")
    notes = "1,Marta Quillfeather called on 14 March 2021\n2,Tomas Okafor wrote twice\n3,Marta rang again\n"
    (tmp_path / "notes.csv").write_text(notes)
    upload(page, tmp_path / "notes.csv")
    expect(page.locator(".notice")).to_contain_text("header")
    press(page, "Find identifiers")
    expect(page.locator(".shown [role=alert]")).to_be_visible()
    expect(page.locator(".rows, a[download^=deidentified]")).to_have_count(0)
