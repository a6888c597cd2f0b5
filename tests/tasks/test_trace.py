import json

import pytest

from tests.decode.scripts import SEARCHES


@pytest.mark.parametrize(
    ("family", "options"),
    [
        *(("roberta", options) for options in ({}, {"policy": "mask-predict"}, *SEARCHES)),
        *((family, {"refine": 1, "top": 3}) for family in ("bert", "roberta", "xlm-roberta")),
    ],
)
def test_a_trace_leads_to_the_result(writer_of, family, options):
    writer = writer_of(family)
    text = "The [MASK:4] runs \\[x] past [MASK:old mill|river], and [MASK:1-2] too."
    result = writer.fill(text, trace=True, **options)
    assert result.text == writer.fill(text, **options).text
    for each in (result, *result.alternatives):
        assert each.trace[-1].text == each.text
        assert all(step.text.startswith("The ") and step.text.endswith(" too.") for step in each.trace)
        for step in each.trace:
            assert all(step.text[span.start : span.end] == "[MASK]" for span in step.remasked)
            assert all("[MASK]" not in step.text[span.start : span.end] for span in step.committed)
    assert any(step.remasked for step in result.trace) <= bool(options)


def test_a_trace_shows_each_pass_also_across_windows(writer):
    result = writer.fill("[MASK:2] " + "the old mill " * 100 + "[MASK:2] runs.", policy="left-to-right", trace=True)
    assert [step.text.count("[MASK]") for step in result.trace] == [3, 2, 1, 0]
    assert [len(step.committed) for step in result.trace] == [1] * result.passes


def test_the_command_shows_the_trace(command):
    flags = "The [MASK:3] runs.", "--trace", "--policy", "left-to-right"
    _, out, shown = command("fill", *flags)
    assert [(line.count("{+"), line.count("[MASK]")) for line in shown.splitlines()] == [(1, 2), (1, 1), (1, 0)]
    trace = json.loads(command("fill", *flags, "--json")[1])["trace"]
    assert (trace[-1]["text"], trace[0]["committed"][0][0]) == (out.rstrip("\n"), 4)
