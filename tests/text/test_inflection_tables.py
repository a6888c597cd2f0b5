"""The tables that are parsed row by row give what lemminflect's own give."""

from maskwright.text.inflection_tables import lemminflect


def test_every_word_has_the_forms_that_the_library_loads():
    module = lemminflect()
    lemmatizer, inflector = module.Lemmatizer(), module.Inflections()
    for table, whole in [
        (lemmatizer._getLemmaDict(), module.codecs.LemmaLUCodec.LemmaLUCodec.load(lemmatizer.lemma_lu_fn)),
        (inflector._getInflDict(), module.codecs.InflectionLUCodec.InflectionLUCodec.load(inflector.infl_lu_fn)),
    ]:
        assert not isinstance(table, dict)
        words = [*whole, "", "zqzq", "cat,noun", "\U0010ffff"]
        assert [word for word in words if list(table.get(word, {}).items()) != list(whole.get(word, {}).items())] == []
