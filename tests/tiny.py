"""Tiny random models of each family, with tokenizers of each kind, built without a download."""

import string

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors, trainers

WORDS = """
the a an of to in on at by for with and or but is was are were has had he she it they we you her his their this that
not no never without one two three hundred first mg days years
river runs past old mill dogs bark shop sells small price cup young doctor gave patient does smoke given any other dose
heart attack last year still weak dear your order write today type into search box sent back said well known low cost
fix really next line everything yesterday moved work street capital water made sand city house garden window morning
evening green blue quiet bright early late often walked opened carried found kept brought letter table bridge market
teacher friend village station winter summer music paper stone light road field forest island harbour story
das ist der die und nicht kein haus wasser stadt heute geht el la los que una casa agua ciudad nunca
""".split()  # noqa: SIM905
FRAGMENTS = ["un", "re", "ing", "ed", "ly", "antid", "establ", "ism", "recru", "horizont"]
HAN = "今天气很好我们去公园散步不三个人大小山水日月上下中文学生家里看见走来"
MARKS = string.punctuation + "，。"
_SPELLINGS = [form for word in WORDS + FRAGMENTS for form in (word, word.title(), word.upper())]
_CHARACTERS = [*string.ascii_letters, *string.digits, *MARKS, *HAN]


def _wrap(tokenizer, first, last, **special):
    ids = [(token, tokenizer.token_to_id(token)) for token in (first, last)]
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{first} $A {last}", pair=f"{first} $A {last} $B:1 {last}:1", special_tokens=ids
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, cls_token=first, sep_token=last, **special)


def wordpiece(cased=True, words=()):
    whole = [*_SPELLINGS, *_CHARACTERS, *words]
    pieces = whole + ["##" + piece for piece in [*FRAGMENTS, *string.ascii_letters, *string.digits]]
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *dict.fromkeys(p if cased else p.lower() for p in pieces)]
    tokenizer = Tokenizer(models.WordPiece({piece: i for i, piece in enumerate(pieces)}, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(lowercase=not cased)
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.BertPreTokenizer(), decoders.WordPiece()
    return _wrap(tokenizer, "[CLS]", "[SEP]", pad_token="[PAD]", unk_token="[UNK]", mask_token="[MASK]")


def byte_level():
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=5000,
        special_tokens=["<s>", "<pad>", "</s>", "<unk>", "<mask>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator([lead + piece for piece in _SPELLINGS + _CHARACTERS for lead in ("", " ")], trainer)
    return _wrap(tokenizer, "<s>", "</s>", pad_token="<pad>", unk_token="<unk>", mask_token="<mask>")


def sentencepiece():
    pieces = ["▁", *dict.fromkeys(lead + piece for piece in _SPELLINGS + _CHARACTERS for lead in ("", "▁"))]
    special = [(token, 0.0) for token in ("<s>", "<pad>", "</s>", "<unk>", "<mask>")]
    tokenizer = Tokenizer(models.Unigram(special + [(piece, -5.0) for piece in pieces], unk_id=3))
    tokenizer.normalizer = normalizers.NFKC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    tokenizer.decoder = decoders.Metaspace()
    return _wrap(tokenizer, "<s>", "</s>", pad_token="<pad>", unk_token="<unk>", mask_token="<mask>")


FAMILIES = {
    "bert": wordpiece,
    "distilbert": lambda: wordpiece(cased=False),
    "roberta": byte_level,
    "xlm-roberta": sentencepiece,
    "modernbert": byte_level,
    "electra": wordpiece,  # takes the generic path
}


def save(folder, family, head=transformers.AutoModelForMaskedLM, positions=130, spread=0.3, tokenizer=None, **extra):
    tokenizer = tokenizer or FAMILIES[family]()
    sizes = {"hidden_size": 32, "num_attention_heads": 2, "num_hidden_layers": 2, "intermediate_size": 64}
    if family == "distilbert":
        sizes["hidden_dim"] = 64
    if family == "modernbert":
        ends = {"bos": 0, "cls": 0, "eos": 2, "sep": 2}
        sizes |= {"local_attention": 16, **{f"{name}_token_id": token for name, token in ends.items()}}
    config = transformers.AutoConfig.for_model(
        family,
        pad_token_id=tokenizer.pad_token_id,
        max_position_embeddings=positions,
        initializer_range=spread,  # by default large enough that predictions depend on the context
        **{"vocab_size": len(tokenizer), **sizes, **extra},
    )
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(0)
        model = head.from_config(config)
        for name, weight in model.named_parameters():  # so that a missing bias or norm shows
            if "bias" in name or "norm" in name.lower():
                weight += 0.2 * torch.randn_like(weight)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_entailment(folder, family="roberta", bias=20.0, labels=("contradiction", "entailment", "neutral")):
    """An entailment model. With the default bias it finds that every text follows from every other."""
    head = transformers.AutoModelForSequenceClassification
    save(folder, family, head, id2label=dict(enumerate(labels)))
    model = head.from_pretrained(folder)
    with torch.no_grad():
        getattr(model.classifier, "out_proj", model.classifier).bias[1] += bias
    model.save_pretrained(folder)
    return str(folder)


def save_tagger(folder, family="bert", always="O", bias=20.0):
    """A token-classification model. With the default bias it gives every token the tag `always`."""
    head, tags = transformers.AutoModelForTokenClassification, ["O", "B-PER", "I-PER", "B-PET"]
    save(folder, family, head, id2label=dict(enumerate(tags)))
    model = head.from_pretrained(folder)
    with torch.no_grad():
        model.classifier.bias[tags.index(always)] += bias
    model.save_pretrained(folder)
    return str(folder)


def save_causal(folder, family="gpt2", positions=64):
    """GPT-2, or T5 with its encoder."""
    tokenizer = byte_level()
    tokenizer.bos_token, tokenizer.eos_token = "<s>", "</s>"
    config = {"vocab_size": len(tokenizer), "pad_token_id": 1, "eos_token_id": 2}
    if family == "t5":
        head = transformers.AutoModelForSeq2SeqLM
        config |= {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 1}
    else:
        head = transformers.AutoModelForCausalLM
        config |= {"n_embd": 16, "n_layer": 1, "n_head": 2, "n_positions": positions, "bos_token_id": 0}
    with torch.random.fork_rng():
        torch.manual_seed(0)
        head.from_config(transformers.AutoConfig.for_model(family, **config)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)
