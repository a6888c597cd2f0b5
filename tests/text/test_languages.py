import pytest
import simplemma

from maskwright.text.languages import detect_language


@pytest.mark.parametrize(
    ("text", "expected", "found"),
    [
        ("Der Zug fährt heute nicht, weil es in der Nacht stark geschneit hat.", "en", "de"),
        ("El tren no sale hoy porque ha nevado mucho durante la noche.", "en", "es"),
        ("Le train ne part pas parce que la neige est tombée pendant la nuit.", "en", "fr"),
        ("The train is not running today because it snowed in the night.", "de", "en"),
        ("因为夜里下了大雪，今天火车不开。", "en", "zh"),
        ("Поезд сегодня не идёт, потому что ночью выпал снег.", "en", "other"),
        ("Maria de la Cruz met Ludwig von der Leyen in Los Angeles.", "en", "en"),
        ("danke", "fr", "fr"),
    ],
)
def test_only_a_clear_case_overrides_the_expected_language(text, expected, found):
    assert detect_language(text, expected) == found


def test_english_text_needs_no_other_dictionary(monkeypatch):
    asked = set()
    monkeypatch.setattr(simplemma, "is_known", lambda word, code: asked.add(code) or True)
    assert detect_language("the old mill by the river has not ground any corn for many years", "en") == "en"
    assert asked == {"en"}
