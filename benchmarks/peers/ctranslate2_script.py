"""Time a fine-tuned BART in CTranslate2 with int8. Reads a JSON request, and prints the seconds."""

import json
import os
import sys
import time

import ctranslate2
import transformers

request = json.load(sys.stdin)
converted = f"{request['folder']}-ctranslate2"
if not os.path.exists(converted):
    ctranslate2.converters.TransformersConverter(request["folder"]).convert(converted, quantization="int8")
tokenizer = transformers.AutoTokenizer.from_pretrained(request["folder"])
translator = ctranslate2.Translator(converted, compute_type="int8", intra_threads=os.cpu_count())


def generate(sources):
    rows = [tokenizer(tokenizer.sep_token.join(own), truncation=True, max_length=512).tokens() for own in sources]
    options = {"beam_size": request["beams"], "no_repeat_ngram_size": 3, "max_decoding_length": 64}
    results = translator.translate_batch(rows, max_batch_size=request["batch_size"], **options)
    return [tokenizer.convert_tokens_to_string(result.hypotheses[0]) for result in results]


generate(request["sources"][:1])
started = time.perf_counter()
texts = generate(request["sources"])
json.dump({"texts": texts, "seconds": time.perf_counter() - started}, sys.stdout)
