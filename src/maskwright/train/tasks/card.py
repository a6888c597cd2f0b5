"""The part of a task model's card that shows how to use it."""

from maskwright.train.tasks.rows import TaskRow

PIPELINES = {
    "classify": "text-classification",
    "regress": "text-classification",
    "tag": "token-classification",
    "span": "question-answering",
}


def usage(kind: str, row: TaskRow, is_adapter: bool) -> list[str]:
    """Returns the card's lines on use. Only the shape of `row` counts, since the card holds no user's text."""
    if kind in ("span", "choice"):
        return []
    is_pair, options, caveat = len(row.texts) > 1, "", []
    if kind == "tag":
        options = ', aggregation_strategy="first"'
        caveat = ["", "This tags each word alone, so it makes more mistakes. maskwright also weighs the order of tags."]
    elif kind == "regress":
        options = ', function_to_apply="none"'
    elif isinstance(row.label, tuple):
        options = ", top_k=None"
    ours = '("A text.", "Another.")' if is_pair else '"A text."'
    stock = '{"text": "A text.", "text_pair": "Another."}' if is_pair else '"A text."'
    lines = [
        *["", "## Use", "", "FOLDER is the folder that holds this file.", ""],
        *["```sh", "maskwright predict new.csv -o predicted.csv --model FOLDER", "```", ""],
        *["```python", "import maskwright", "", f'print(maskwright.predict([{ours}], model="FOLDER"))', "```"],
    ]
    if is_adapter:
        return lines
    return [
        *lines,
        *["", "With transformers alone, for a text that fits the model:", ""],
        *["```python", "from transformers import pipeline", ""],
        *[f'print(pipeline("{PIPELINES[kind]}", "FOLDER"{options})({stock}))', "```"],
        *caveat,
    ]
