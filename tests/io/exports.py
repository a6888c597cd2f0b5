"""Small files as labelling tools export them. All hold one text, with a person and a place."""

import json
import re

from tests.files import jsonl

TEXT = "Yesterday the young doctor met Maria Silva near the old mill in Oslo."
OTHER = "The teacher often writes to Ida from San Luis Obispo."
MENTIONS = {TEXT: [("Maria Silva", "PER"), ("Oslo", "LOC")], OTHER: [("Ida", "PER"), ("San Luis Obispo", "LOC")]}
CHANGE_ALL = {"rate": 1, "novelty": 1}


def spans(text):
    return [{"start": text.index(m), "end": text.index(m) + len(m), "label": label} for m, label in MENTIONS[text]]


def label_studio(text=TEXT, number=1, choice="visit"):
    def result(span):
        value = {"start": span["start"], "end": span["end"], "text": text[span["start"] : span["end"]]}
        about = {"id": span["label"], "from_name": "label", "to_name": "body", "type": "labels"}
        return about | {"value": value | {"labels": [span["label"]]}}

    relation = {"from_id": "PER", "to_id": "LOC", "type": "relation", "direction": "right"}
    chosen = {"from_name": "kind", "to_name": "body", "type": "choices", "value": {"choices": [choice]}}
    guess = result({"start": text.rindex(" ") + 1, "end": len(text) - 1, "label": "GUESS"})
    annotation = {"id": number, "result": [*map(result, spans(text)), relation, chosen], "was_cancelled": False}
    data = {"source": "mail", "body": text}
    return {"id": number, "annotations": [annotation], "predictions": [{"result": [guess]}], "data": data}


def prodigy(text=TEXT, answer="accept"):
    found = enumerate(re.finditer(r"\w+|\S", text))
    tokens = [
        {"text": m[0], "start": m.start(), "end": m.end(), "id": i, "ws": text[m.end() :][:1] == " "} for i, m in found
    ]
    starts, ends = [token["start"] for token in tokens], [token["end"] for token in tokens]
    own = [s | {"token_start": starts.index(s["start"]), "token_end": ends.index(s["end"])} for s in spans(text)]
    relation = {"head": own[0]["token_end"], "child": own[1]["token_end"], "head_span": own[0], "child_span": own[1]}
    hashes = {"_input_hash": -len(text), "_task_hash": len(text)}
    return {"text": text, **hashes, "tokens": tokens, "spans": own, "relations": [relation], "answer": answer}


def pair(text=TEXT):
    return [text, {"entities": [list(span.values()) for span in spans(text)]}]


def squad():
    def paragraph(text):
        answers = [{"text": text[s["start"] : s["end"]], "answer_start": s["start"]} for s in spans(text)]
        known = {"id": text[:3], "question": "Who was it?", "answers": answers[:1], "is_impossible": False}
        unknown = {"id": text[:5], "question": "Why there?", "answers": [], "plausible_answers": answers[1:]}
        return {"qas": [known, unknown], "context": text}

    articles = [
        {"title": "Visits", "paragraphs": [paragraph(TEXT)]},
        {"title": "Post", "paragraphs": [paragraph(OTHER)]},
    ]
    return {"version": "v2.0", "data": articles}


def chat(text=TEXT):
    turns = [("system", "The old friend is quiet."), ("user", text), ("assistant", "The river runs."), ("user", OTHER)]
    return {"messages": [{"role": role, "content": content} for role, content in turns]}


ANN = "T1\tPER 31 42\tMaria Silva\nR1\tIn Arg1:T1 Arg2:T2\nT2\tLOC 52 55;64 68\told Oslo\n#1\tAnnotatorNotes T1\tsure\n"
FASTTEXT = f"__label__lost-card {TEXT}\n{OTHER}\t__label__top-up\n"
RASA = """version: "3.1"
# what people write
nlu:
- intent: visit
  examples: |
    - the young doctor met [Maria Silva](PER) in [Oslo]{"entity": "LOC", "value": "OSL"}
    - the old mill runs
- synonym: OSL
  examples: |
    - Kristiania
- intent: post
  examples:
  - text: |
      the teacher writes to [Ida](PER) from [San Luis Obispo](LOC:SLO)
    metadata:
      mood: calm
"""
FILES = {
    "studio.json": json.dumps([label_studio(), label_studio(OTHER, 2, "post")], indent=1),
    "prodigy.jsonl": jsonl([prodigy(), prodigy(OTHER)]),
    "pairs.json": json.dumps([pair(), pair(OTHER)], indent=2),
    "pairs.jsonl": jsonl([pair(), pair(OTHER)]),
    "squad.json": json.dumps(squad()),
    "chats.jsonl": jsonl([chat(), chat(OTHER)]),
    "intents.train": FASTTEXT,
    "nlu.yml": RASA,
}
