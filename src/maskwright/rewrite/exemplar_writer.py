"""The option `exemplar` with a model from `train generator --exemplar`, which writes the whole sentence."""

from collections.abc import Sequence
from dataclasses import replace

from maskwright.config.decoding import DecodeSettings, GenerateSettings
from maskwright.decode.decoder import Decoder
from maskwright.model.generators import Generator
from maskwright.rewrite.document import Document
from maskwright.rewrite.pipeline import Context
from maskwright.tasks.generate import TargetWriter
from maskwright.text.alignment import word_edits


class ExemplarWriter:
    def __init__(self, context: Context, generator: Generator, decoding: DecodeSettings, exemplar: str) -> None:
        self._context, self._generator, self._exemplar = context, generator, exemplar
        self._settings = GenerateSettings(**DecodeSettings.split(vars(decoding))[0])
        self._avoided = context.resources.replacements.tokens_of(context.avoided.key_words)

    def __call__(self, documents: Sequence[Document], decoder: Decoder) -> None:
        """Offers a new sentence for each text. There is none for a text that is too long, or with an avoided phrase."""
        context, columns = self._context, self._generator.layout.columns
        settings = replace(self._settings, temperature=decoder.picker.temperature, top_p=decoder.picker.top_p)
        writer = TargetWriter(self._generator, context.resources.vocabulary, settings, self._avoided)
        prompts = {}
        for document in documents:
            texts = document.text, document.exemplar or self._exemplar
            prompt = writer.prepare(dict(zip(columns, texts, strict=True)), document.variant)
            if document.candidates and not prompt.cut:
                prompts[document] = prompt
        for document, result in zip(prompts, writer.generate(list(prompts.values())), strict=True):
            if result.text and not any(context.avoided.find(result.text)):
                (candidates,) = document.candidates.values()
                candidates.append(word_edits(document.text, document.text.replace(document.text.strip(), result.text)))
                document.score, document.passes = result.score, result.passes
