"""A checkpoint's tokenizer, and the chat templates that are rendered with it."""

import itertools
import os
from datetime import datetime
from types import SimpleNamespace
from typing import Any

import transformers
from tokenizers.processors import ByteLevel
from transformers.utils import chat_template_utils

# These classes put rules of their own in place of tokenizer.json's, with which the model was trained.
OWN_RULES = ("GPT2Tokenizer", "Qwen2Tokenizer")


class Text:
    def __init__(self, folder: str, config: Any, remote_code: bool) -> None:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            folder, config=config, trust_remote_code=remote_code
        )
        if type(tokenizer).__name__ in OWN_RULES and os.path.exists(os.path.join(folder, "tokenizer.json")):
            ends = {"bos_token": tokenizer.bos_token, "eos_token": tokenizer.eos_token}
            tokenizer = transformers.TokenizersBackend.from_pretrained(folder, **ends)
        if not hasattr(tokenizer, "backend_tokenizer"):
            raise ValueError("the tokenizer gives no offsets: save it with a tokenizer.json")
        word = tokenizer("a", return_special_tokens_mask=True)
        self.start: list[int] = word["input_ids"][: word["special_tokens_mask"].index(0)]
        tokenizer.backend_tokenizer.post_processor = ByteLevel(trim_offsets=False)
        self.folder, self.tokenizer = folder, tokenizer

    def render(self, messages: list[dict[str, str]], think: bool, template: str, today: str) -> str:
        vars(chat_template_utils)["datetime"] = SimpleNamespace(now=lambda: datetime.fromisoformat(today))
        return self.tokenizer.apply_chat_template(
            messages,
            chat_template=template,
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=think,
        )

    def tokenize(self, text: str) -> dict[str, list[int]]:
        encoding = self.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True)
        byte_at = [0, *itertools.accumulate(len(letter.encode()) for letter in text)]
        spans = [*encoding["offset_mapping"], (len(text), len(text))]
        # Offsets count characters. Of the tokens that share one, only the last holds its last byte.
        ends = [byte_at[end] - (start < end) for (_, end), (start, _) in itertools.pairwise(spans)]
        return {"ids": encoding["input_ids"], "ends": ends}

    def detokenize(self, ids: list[int]) -> str:
        return self.tokenizer.decode(ids, skip_special_tokens=False, clean_up_tokenization_spaces=False)
