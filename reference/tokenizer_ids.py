"""Stores Hugging Face's token ids for recorder/internal/tokenizer's tests.

Run from the repository root: python reference/tokenizer_ids.py
"""

import gzip
import json
import random
from pathlib import Path
from typing import Any

from huggingface_hub import hf_hub_download
from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CONTRACTION = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
LEAD = r"[^\r\n\p{L}\p{N}]?"
PATTERNS = {
    "llama3": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "qwen": rf"{CONTRACTION}|{LEAD}\p{{L}}+|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "gpt-oss": rf"{LEAD}{UPPER}*{LOWER}+{CONTRACTION}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTION}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}",
}
PIECES = [
    *"the opponent played cooperate defect Round payoff You I A B J F believe probability Answer".split(),
    *"don't I'LL she's WE'RE it’s 'Tis o'clock 'ſ x'd camelCaseWord HTTPServer snake_case ǅungla".split(),
    *"0 7 42 007 1234567 3.14159 1,000,000 -5 1e-7 50% ½ ² Ⅷ ٣٤٥ ๑๒๓ ①".split(),
    *"café cafe\u0301 naïve A\u030a \u212b q\u0323\u0307 q\u0307\u0323".split(),
    *"İstanbul straße ﬁn ΟΔΟΣ привет".split(),
    *"世界 日本語のテキスト 한국어 \u1112\u1161\u11ab مرحبا שָׁלוֹם हिन्दी \u0958 ภาษาไทย \uf900".split(),
    *"🙂 👍🏽 👩\u200d👩\u200d👧 🇫🇷 ❤\ufe0f 𝔘𝔫𝔦 € → ∑ \ufffd \ufeff \u200b \u00ad".split(),
    *'. , ... ?! " ( ) {"a":1} </div> a/b// x+=1; #tag http://example.com/a?b=c \\n `q` --'.split(),
    *"<|im_start|> <|im_end|> <|endoftext|> <think> </think> <|im_ <think <<think>> <tool> <tool>s".split(),
    *["\x00", "\x04", "\x1b[0m", "\x1c", "\x7f", "\x85", "\u180e", "a" * 40, "=" * 33],
]
GAPS = [" "] * 12 + [""] * 6 + ["  ", "    ", "\n", "\n\n", "\r\n", "\t", " \n ", "\xa0", "\u3000", "\u2028"]


def varied_strings(count: int, seed: int) -> list[str]:
    rng = random.Random(seed)

    def piece() -> str:
        if rng.random() < 0.05:
            low, high = rng.choice([(0x20, 0x24F), (0x370, 0x52F), (0x2000, 0x2064), (0x4E00, 0x9FA5)])
            return "".join(chr(rng.randint(low, high)) for _ in range(rng.randint(1, 5)))
        return rng.choice(PIECES)

    strings = dict.fromkeys(["", *GAPS])
    while len(strings) < count:
        words = [piece() + rng.choice(GAPS) for _ in range(rng.randint(1, 10))]
        strings[rng.choice(GAPS) + "".join(words)] = None
    return list(strings)


def train(rules: str, corpus: list[str], size: int) -> Tokenizer:
    """Trains a vocabulary across word boundaries, so that a wrong split changes the ids."""
    tokenizer = Tokenizer(models.BPE(ignore_merges=rules in ("llama3", "gpt-oss")))
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=pre.ByteLevel.alphabet(), max_token_length=8, show_progress=False
    )
    tokenizer.train_from_iterator(corpus, trainer)
    first = pre.Split(Regex(PATTERNS[rules]), "isolated") if rules in PATTERNS else pre.Digits(True)
    last = pre.ByteLevel(add_prefix_space=False, use_regex=rules not in PATTERNS)
    tokenizer.pre_tokenizer = pre.Sequence([first, last])
    tokenizer.decoder = decoders.ByteLevel()
    if rules == "qwen":
        tokenizer.normalizer = normalizers.NFC()
    return tokenizer


def expected(tokenizer: Tokenizer, strings: list[str]) -> dict[str, Any]:
    ids = [tokenizer.encode(text, add_special_tokens=False).ids for text in strings]
    rng = random.Random(2)
    noise = [[rng.randrange(17, 400) for _ in range(8)] for _ in range(200)]
    decoded = [tokenizer.decode(row, skip_special_tokens=False) for row in noise]
    return {"ids": ids, "noise": noise, "decoded": decoded}


def main() -> None:
    strings = varied_strings(1000, seed=0)
    cases: dict[str, Any] = {}
    for rules in [*PATTERNS, "smollm2"]:
        tokenizer = train(rules, varied_strings(2000, seed=1), 1200)
        tokenizer.add_special_tokens(["<|im_start|>", "<|im_end|>", "<|endoftext|>"])
        tokenizer.add_tokens([AddedToken(text, normalized=False) for text in ["<think>", "</think>"]])
        tokenizer.add_tokens([AddedToken(text, normalized=True) for text in ["<tool>", "<tool>s"]])
        cases[rules] = {"tokenizer": json.loads(tokenizer.to_str()), **expected(tokenizer, strings)}
    real = expected(Tokenizer.from_file(hf_hub_download(SMOL, "tokenizer.json")), strings)
    text = json.dumps({"strings": strings, "trained": cases, "real": real}, separators=(",", ":"))
    stored = Path("recorder/internal/tokenizer/testdata/ids.json.gz")
    stored.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
