"""Checkpoints from a hub or a folder, with every way to fail turned into one clear message."""

import hashlib
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import errors as hub_errors
from huggingface_hub import hf_hub_download, is_offline_mode, try_to_load_from_cache
from huggingface_hub import utils as hub_utils
from safetensors.torch import load_file

from maskwright.config.model import DEFAULT_CHECKERS, DEFAULT_ENTITY_MODEL, DEFAULT_MODELS
from maskwright.config.revisions import SHIPPED_PREFIX, is_folder, source_of
from maskwright.errors import ModelError
from maskwright.model.adapters import ADAPTER_CONFIG, ADAPTER_WEIGHTS, Adapter
from maskwright.model.metadata import LENGTH_HEAD, TARGET_MARKER, VGVAE_HEADS, VGVAE_KEY, WITHOUT_MASKS, objective_of

_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"


def load_masked_model(name: str, trust_remote_code: bool = False, any_objective: bool = False) -> tuple[Any, Any]:
    """Returns the model in fp32, and its tokenizer."""
    if not any_objective and (objective := objective_of(name, load_config(name, trust_remote_code))) in WITHOUT_MASKS:
        raise ModelError(
            f"{name!r} was pretrained with {objective!r}, so it cannot fill masks. Use it with `train task`, or "
            "continue with `train pretrain --objective gemlm`."
        )
    unsuitable = (
        f"{name!r} is not a masked language model: it has no trained head for masked tokens. "
        f"Use one that has, such as {DEFAULT_MODELS['en']}."
    )
    model, tokenizer = _load(name, _transformers().AutoModelForMaskedLM, unsuitable, trust_remote_code)
    has_decoder = getattr(model.config, "is_encoder_decoder", False) or getattr(model.config, "is_decoder", False)
    if has_decoder or tokenizer.mask_token_id is None:
        raise ModelError(unsuitable)
    return model, tokenizer


def load_tagger(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Returns a token-classification model in fp32, and its tokenizer."""
    unsuitable = (
        f"{name!r} cannot find entities: it is not a token-classification model with an 'O' label. "
        f"Use one that is, such as {DEFAULT_ENTITY_MODEL}."
    )
    model, tokenizer = _load(name, _transformers().AutoModelForTokenClassification, unsuitable, trust_remote_code)
    if "O" not in model.config.id2label.values():
        raise ModelError(unsuitable)
    return model, tokenizer


def load_classifier(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Returns a model that classifies a text or a pair of texts, in fp32, and its tokenizer."""
    unsuitable = f"{name!r} is not an entailment model: it has no trained classifier. Try {DEFAULT_CHECKERS['en']}."
    return _load(name, _transformers().AutoModelForSequenceClassification, unsuitable, trust_remote_code)


def load_encoder(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Returns the encoder under any head, in fp32, and its tokenizer."""
    unsuitable = f"{name!r} is not a BERT-family encoder. Use one that is, such as {DEFAULT_MODELS['en']}."
    model, tokenizer = _load(name, _transformers().AutoModel, unsuitable, trust_remote_code)
    if getattr(model.config, "is_encoder_decoder", False) or tokenizer.mask_token is None:
        raise ModelError(unsuitable)
    return model, tokenizer


def load_causal_model(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Returns a model that predicts each token from those before it, in fp32, and its tokenizer."""
    unsuitable = f"{name!r} is not a causal language model. Use one that is, such as openai-community/gpt2."
    model, tokenizer = _load(name, _transformers().AutoModelForCausalLM, unsuitable, trust_remote_code)
    if is_masked(model.config):  # an encoder loads as one too, and would see the token that it is to predict
        raise ModelError(unsuitable)
    return model, tokenizer


def load_sequence_model(name: str, trust_remote_code: bool = False) -> tuple[Any, Any]:
    """Returns an encoder with a decoder, in fp32, and its tokenizer."""
    unsuitable = f"{name!r} is not a sequence-to-sequence model. Use one that is, such as google-t5/t5-small."
    return _load(name, _transformers().AutoModelForSeq2SeqLM, unsuitable, trust_remote_code)


def load_tokenizer(name: str, trust_remote_code: bool = False) -> Any:
    name = _own_or_base(name, "tokenizer_config.json")
    with _load_errors(name, "tokenizer_config.json", "tokenizer.json"):
        return _pretrained(_transformers().AutoTokenizer, name, trust_remote_code=trust_remote_code)


def load_config(name: str, trust_remote_code: bool = False) -> Any:
    name = _own_or_base(name, "config.json")
    with _load_errors(name):
        return _pretrained(_transformers().AutoConfig, name, trust_remote_code=trust_remote_code)


def _own_or_base(name: str, file: str) -> str:
    """Returns the name as it is or, for an adapter that lacks this file, that of its base model."""
    adapter = Adapter.at(name)
    return adapter.base if adapter and not (adapter.folder / file).exists() else name


def is_masked(config: Any) -> bool:
    return type(config) in _transformers().MODEL_FOR_MASKED_LM_MAPPING and not getattr(config, "is_decoder", False)


def load_vgvae_heads(name: str, heads: torch.nn.Module) -> None:
    weights = load_extra_tensors(name, VGVAE_HEADS)
    with _load_errors(name):
        heads.load_state_dict(weights)


def load_extra_tensors(name: str, file: str) -> dict[str, torch.Tensor]:
    """Returns the weights of layers that transformers' class lacks, which have a file of their own."""
    source, commit = source_of(name)
    with _load_errors(name):
        return load_file(Path(source, file) if is_folder(name) else hf_hub_download(source, file, revision=commit))


def revision(name: str) -> str | None:
    """Returns the version of a model that has been loaded: its hub commit, or a hash of its folder's files."""
    name, commit = source_of(name)
    if not os.path.isdir(name):
        config = try_to_load_from_cache(name, "config.json", revision=commit)
        return Path(config).parent.name if isinstance(config, str) else None
    digest, added = hashlib.sha256(), (LENGTH_HEAD, VGVAE_HEADS, TARGET_MARKER, ADAPTER_CONFIG, ADAPTER_WEIGHTS)
    if adapter := Adapter.at(name):
        digest.update(str(revision(adapter.base)).encode())
    for pattern in ("config.json", "tokenizer.json", "model*.safetensors", "pytorch_model*.bin", *added):
        for path in sorted(Path(name).glob(pattern)):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _transformers() -> Any:
    """Imports transformers on first use, since that takes seconds, and a prepared model loads without it."""
    return import_module("transformers")


def _pretrained(auto_class: Any, name: str, **options: Any) -> Any:
    source, commit = source_of(name)
    return auto_class.from_pretrained(source, revision=commit or "main", **options)


def _load(name: str, auto_class: Any, unsuitable: str, trust_remote_code: bool) -> tuple[Any, Any]:
    config = load_config(name, trust_remote_code)
    if type(config) not in auto_class._model_mapping and not trust_remote_code:
        raise ModelError(unsuitable)
    adapter = Adapter.at(name)
    if adapter and str(adapter.base_revision).startswith("sha256:") and revision(adapter.base) != adapter.base_revision:
        raise ModelError(f"The model in {adapter.base} has changed since the adapter {name!r} was trained on it.")
    with _load_errors(weights := adapter.base if adapter else name):
        model, info = _pretrained(
            auto_class,
            weights,
            config=config,
            dtype=torch.float32,
            output_loading_info=True,
            trust_remote_code=trust_remote_code,
            ignore_mismatched_sizes=bool(adapter),  # its head may replace one with other labels
        )
    missing = {*info["missing_keys"], *(key for key, *_ in info["mismatched_keys"])}
    if adapter:
        with _load_errors(name, ADAPTER_CONFIG):
            missing -= adapter.merge_into(model)
    tokenizer = load_tokenizer(name, trust_remote_code)
    # transformers would fill missing weights with random numbers
    if any(not key.startswith("pooler.") for key in missing):
        raise ModelError(unsuitable)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError(f"{name!r} has no tokenizer files. Save the tokenizer into the same folder as the model.")
    return model.eval().requires_grad_(False), tokenizer


@contextmanager
def _load_errors(name: str, *other_files: str) -> Iterator[None]:
    """Turn any failure to load into a `ModelError`. A folder must have a config.json, or one of `other_files`."""
    source = source_of(name)[0]
    is_path = os.path.isabs(source) or source.startswith(".")
    if name.startswith(SHIPPED_PREFIX) and not os.path.isdir(source):
        raise ModelError(f"This version of maskwright has no adapter {name!r}.")
    if is_path and not any(os.path.isfile(os.path.join(source, file)) for file in ("config.json", *other_files)):
        raise ModelError(f"{name!r} is not a folder with a config.json. Give a model's folder, or its hub name.")
    with quiet_transformers():
        try:
            yield
        except Exception as error:  # the hub, the file formats and each architecture raise their own kinds
            raise ModelError(_explain(name, error)) from error


def _explain(name: str, error: BaseException) -> str:
    causes: list[BaseException] = []
    cause: BaseException | None = error
    while cause is not None and cause not in causes:
        causes.append(cause)
        cause = cause.__cause__ or cause.__context__

    def caused_by(*kinds: type) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    statuses = {getattr(getattr(cause, "response", None), "status_code", None) for cause in causes}
    if "trust_remote_code" in str(error):
        return f"{name!r} needs code from its own repository. If you trust it, pass --trust-remote-code."
    if caused_by(hub_errors.GatedRepoError):
        return (
            f"{name!r} is a gated model. Accept its terms on its page of the Hugging Face hub, and run `hf auth login`."
        )
    if caused_by(hub_errors.RevisionNotFoundError):
        repository, commit = source_of(name)
        return f"The model {repository!r} has no revision {commit!r}. Name one of its branches, tags or commits."
    if status := next((code for code in statuses if code and (code == 429 or code >= 500)), None):
        state = "is limiting requests from here" if status == 429 else "is having trouble"
        return f"The Hugging Face hub {state} (HTTP {status}), and {name!r} is not cached. Try again in a few minutes."
    if re.search("(?i)sentencepiece|tiktoken", str(error)) and not _can_read_sentencepiece():
        return (
            f"The tokenizer of {name!r} needs two more libraries. Install them with: pip install sentencepiece protobuf"
        )
    if statuses & {401, 403, 404} or caused_by(hub_errors.HFValidationError):
        return (
            f"No model {name!r} was found: it is not a folder here, and the Hugging Face hub does not offer it. "
            "Check the spelling; for a private model, run `hf auth login`."
        )
    if caused_by(hub_errors.LocalEntryNotFoundError, hub_errors.OfflineModeIsEnabled):
        reason = "offline mode is on (HF_HUB_OFFLINE)" if is_offline_mode() else "the network cannot be reached"
        return f"The model {name!r} is not cached, and {reason}. Connect once to download it, or give a local folder."
    detail = str(error).strip().partition("\n")[0] or type(error).__name__
    return f"The model {name!r} cannot be loaded: {detail.rstrip('.')}. Check that its files are complete."


def _can_read_sentencepiece() -> bool:
    return bool(_transformers().utils.is_sentencepiece_available() and _transformers().utils.is_protobuf_available())


@contextmanager
def quiet_hub() -> Iterator[None]:
    """Keep the hub's library from printing, and put its settings back afterwards."""
    had_bars = not hub_utils.are_progress_bars_disabled()
    with warnings.catch_warnings(action="ignore"), ExitStack() as restore:
        _silence(logging.getLogger("huggingface_hub"), restore)
        restore.callback(hub_utils.enable_progress_bars if had_bars else hub_utils.disable_progress_bars)
        hub_utils.disable_progress_bars()
        yield


def _silence(logger: logging.Logger, restore: ExitStack) -> None:
    restore.callback(logger.setLevel, logger.level)
    logger.setLevel(logging.CRITICAL)


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """Keep the libraries from printing or drawing random numbers, and put their settings back afterwards."""
    logs = _transformers().logging  # importing it sets the level of its logger, and reads the state of the hub's bars
    with quiet_hub(), torch.random.fork_rng(devices=[]), ExitStack() as restore:
        _silence(logging.getLogger("transformers"), restore)
        if logs.is_progress_bar_enabled():
            restore.callback(logs.enable_progress_bar)
        logs.disable_progress_bar()
        # For a checkpoint without safetensors, transformers would ask a service on the hub to convert it.
        if _NO_CONVERSION not in os.environ:
            os.environ[_NO_CONVERSION] = "true"
            restore.callback(os.environ.pop, _NO_CONVERSION, None)
        yield


def with_head(source: Any, auto_class: Any, keep_weights: bool = True, **changes: Any) -> Any:
    """Returns a new model with these changes to the source's config. `keep_weights` copies the encoder's weights."""
    stale = ("id2label", "label2id", "problem_type", "architectures", "_name_or_path", VGVAE_KEY)
    config = {name: value for name, value in source.config.to_dict().items() if name not in stale} | changes
    if type(source.config) not in auto_class._model_mapping:
        raise ModelError(f"transformers has no {auto_class.__name__} for models of type {config['model_type']!r}.")
    model = auto_class.from_config(type(source.config).from_dict(config), dtype=torch.float32)
    if keep_weights:
        model.base_model.load_state_dict(source.base_model.state_dict(), strict=False)
    return model
