"""A Hugging Face text classifier. No code that comes with one is run, and no pickle is read."""

import logging
import os
from collections.abc import Iterator, Sequence

import numpy as np

from producers.errors import InputError
from worker.model.learner import Floats

MAX_TOKENS = 512  # Time grows faster than the length, so no more is read by a model that could.
BATCH_TOKENS = 512  # with the padding. More gains nothing on a processor.


class Classifier:
    def __init__(self, name: str) -> None:
        # Or transformers might fetch kernels, or have a service on the hub convert a pickle.
        os.environ.update(USE_HUB_KERNELS="NO", DISABLE_SAFETENSORS_CONVERSION="1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        for client in "httpx", "httpx2":  # They log each URL with its secrets.
            logging.getLogger(client).setLevel(logging.WARNING)
        try:
            import torch
            import transformers
        except ImportError:
            raise InputError(
                f"the encoder {name!r} needs PyTorch and transformers; install starcast with "
                "that extra, as in pip install '.[encoder]', or go without by --encoder none"
            ) from None
        torch.set_float32_matmul_precision("medium")  # On a processor, oneDNN: twice as fast.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self._model, loading = transformers.AutoModelForSequenceClassification.from_pretrained(
                name,
                trust_remote_code=False,
                use_safetensors=True,
                dtype=torch.float32,
                output_loading_info=True,
            )
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(
                name, trust_remote_code=False
            )
        except Exception as error:  # The hub, each format and each model have errors of their own.
            raise InputError(f"cannot load the encoder {name!r}: {_reason(error)}") from None
        if loading["missing_keys"]:  # which transformers would fill with random numbers
            raise InputError(f"the encoder {name!r} is not a trained text classifier")
        if self._tokenizer.vocab_size <= len(self._tokenizer.all_special_ids):
            raise InputError(f"the encoder {name!r} has no tokenizer's files")

        config = self._model.config
        self.labels: list[str] = [config.id2label[n] for n in range(config.num_labels)]
        positions = getattr(config, "max_position_embeddings", MAX_TOKENS)
        self._most_tokens = min(MAX_TOKENS, self._tokenizer.model_max_length, positions)
        self._pads = None not in (self._tokenizer.pad_token_id, config.pad_token_id)
        self._model.to("cuda" if torch.cuda.is_available() else "cpu").requires_grad_(False).eval()

    def logits(self, texts: Sequence[str]) -> Floats:
        """For each text and label."""
        tokens = self._tokenizer(list(texts), truncation=True, max_length=self._most_tokens)
        logits = np.empty((len(texts), len(self.labels)))
        for batch in self._batches(list(map(len, tokens["input_ids"]))):
            some = {name: [each[n] for n in batch] for name, each in tokens.items()}
            padded = self._tokenizer.pad(some, padding=self._pads, return_tensors="pt")
            logits[batch] = self._model(**padded.to(self._model.device)).logits.cpu().numpy()
        return logits

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        """Texts of like lengths go together, as padding costs as much as words."""
        rest = sorted(range(len(lengths)), key=lambda n: -lengths[n])
        while rest:
            size = max(BATCH_TOKENS // max(lengths[rest[0]], 1), 1) if self._pads else 1
            yield rest[:size]
            rest = rest[size:]


def _reason(error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "it comes with code of its own, which starcast never runs"
    return str(error).strip().partition("\n")[0] or type(error).__name__
