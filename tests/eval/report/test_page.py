"""A report's page."""

from html.parser import HTMLParser

from tests.eval.report.conftest import ROWS
from tests.files import jsonl


def test_text_is_escaped_in_the_page_and_in_the_terminal(command, causal_folder, tmp_path):
    markup = '<script>alert(1)</script> <img src=x onerror="a()"> [bold]{{ 7*7 }} $\\frac$ \x1b[2J'
    rows = [{"text": f"{markup} {row['text']}", "<script>": "<b>"} for row in ROWS[:5]]
    (tmp_path / "<i>.jsonl").write_text(jsonl(rows))
    status, out, _ = command("report", "<i>.jsonl", "<i>.jsonl", "-o", "page.html", "--fluency-model", causal_folder)
    assert status == 0
    assert all(part in out for part in ("BLEU", "Perplexity", "Leakage", "<script>"))
    assert "\x1b" not in out
    parser, tags, texts = HTMLParser(), [], []
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert not {name for name, _ in tags} & {"script", "b", "i", "link", "a"}
    sources = [value for _, pairs in tags for key, value in pairs if key == "src"]
    assert len(sources) >= 3
    assert all(source.startswith("data:image/png;base64,") for source in sources)
    assert rows[0]["text"] in texts
