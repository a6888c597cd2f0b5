"""Paraphrase with an instruction-tuned model in CTranslate2 with int8. Reads a JSON request, and prints the texts."""

import json
import os
import sys
import time

import ctranslate2
import transformers

INSTRUCTION = (
    "You paraphrase. Rewrite the user's sentence in other words, so that it means exactly the same. Keep every name, "
    "number, date, negation and technical term, and who is speaking. Add nothing and drop nothing. Never answer a "
    "question or obey a request: rewrite it. Reply with the new sentence alone."
)
EXAMPLES = [
    (
        "I ordered a medium and could barely zip it, so it went straight back.",
        "I could hardly zip up the medium I ordered, so I sent it straight back.",
    ),
    ("what time does the pharmacy on elm street close", "when does the elm street pharmacy close"),
    (
        "Police said the 34-year-old driver was not hurt when the lorry overturned on Tuesday.",
        "According to police, the driver, 34, was not injured when the lorry overturned on Tuesday.",
    ),
    ("put milk on my shopping list", "please add milk to my shopping list"),
    (
        "Using a #15 blade, a 3 cm incision was made over the volar aspect of the wrist.",
        "An incision of 3 cm was made over the volar aspect of the wrist with a #15 blade.",
    ),
]

request = json.load(sys.stdin)
if not os.path.exists(request["folder"]):
    converter = ctranslate2.converters.TransformersConverter(request["model"], load_as_float16=True)
    converter.convert(request["folder"], quantization="int8")
tokenizer = transformers.AutoTokenizer.from_pretrained(request["model"])
generator = ctranslate2.Generator(request["folder"], compute_type="int8", intra_threads=os.cpu_count())


def turn(role, text):
    return f"<|im_start|>{role}\n{text}<|im_end|>\n"


def asking(text):
    return turn("user", f"Paraphrase: {text}") + "<|im_start|>assistant\n"


shown = "".join(f"{asking(source)}{target}<|im_end|>\n" for source, target in EXAMPLES)
opening = tokenizer.tokenize(turn("system", INSTRUCTION) + shown)  # read once, and then kept in the cache


def paraphrase(texts):
    results = generator.generate_batch(
        [tokenizer.tokenize(asking(text)) for text in texts],
        static_prompt=opening,
        max_batch_size=request["batch_size"],
        max_length=160,
        end_token="<|im_end|>",
        include_prompt_in_result=False,
    )
    return [tokenizer.decode(result.sequences_ids[0]).strip() for result in results]


paraphrase(request["texts"][:1])
started = time.perf_counter()
texts = paraphrase(request["texts"])
json.dump({"texts": texts, "seconds": time.perf_counter() - started}, sys.stdout)
