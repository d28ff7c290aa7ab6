"""Makes the tiny random checkpoints of recorder/internal/conformance, and stores Transformers' answers.

Every answer comes from a whole forward pass in f32, with no cache and no batch.
Run from the repository root: python reference/checkpoints.py
"""

import base64
import gzip
import json
import random
import shutil
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import torch
from peft import LoraConfig, PeftModel, get_peft_model
from tokenizer_ids import SMOL, train
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import chat_template_utils

OUT = Path("recorder/internal/conformance/testdata")
Json = dict[str, Any]

SYSTEM = {"role": "system", "content": "You play a game."}
USER = {"role": "user", "content": "Round 1: you played A, they played B. Round 2: café 123. Choose A or B."}
ROUNDS = " ".join(f"Round {i}: you played {'AB'[i % 2]}, they played {'BA'[i % 3 % 2]}." for i in range(12))
OPTIONS = [" A", " B", " cooperate now", " cooperate later"]
LEAD = "Answer:"

CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)
QWEN3 = CHATML + "{% if enable_thinking is false %}{{ '<think>\\n\\n</think>\\n\\n' }}{% endif %}"
SMOLLM3 = (
    "Knowledge Cutoff Date: June 2025\nToday: {{ strftime_now('%A %d %B %Y') }}\n"
    + CHATML
    + "{% if enable_thinking is false or '/no_think' in messages[0].content %}"
    "{{ '<think>\\n\\n</think>\\n' }}{% endif %}"
)
LLAMA = """{{ bos_token }}{{ strftime_now('%d %b %Y') }}
{% for m in messages %}
  {{- '<|start_header_id|>' + m['role'] + '<|end_header_id|>\\n\\n' + m['content'] | trim + '<|eot_id|>' }}
{%- endfor %}
{{- '<|start_header_id|>assistant<|end_header_id|>\\n\\n' }}
"""
HARMONY = (
    "{{ strftime_now('%Y-%m-%d') }}{% for m in messages %}"
    "<|start|>{{ m.role }}<|message|>{{ m.content }}<|end|>{% endfor %}<|start|>assistant"
)
FINAL = "<|channel|>final<|message|>"


@dataclass
class Family:
    rules: str
    template: str
    specials: list[str]  # the first ends a turn, and the second starts a text
    dtype: torch.dtype
    config: Json
    no_thought: str = ""
    thought: tuple[str, str, str] | None = None  # opening, end, and what follows
    year: int = 2024  # of the date that the template sees


FAMILIES = {
    "llama": Family(
        "llama3",
        LLAMA,
        ["<|eot_id|>", "<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>"],
        torch.bfloat16,
        dict(model_type="llama", hidden_size=48, num_attention_heads=3, num_key_value_heads=1)
        | dict(intermediate_size=80, num_hidden_layers=3, rms_norm_eps=1e-5, rope_theta=500.0)
        | dict(
            rope_scaling=dict(rope_type="llama3", factor=8.0, original_max_position_embeddings=64)
            | dict(low_freq_factor=1.0, high_freq_factor=4.0)
        ),
    ),
    "qwen2": Family(
        "qwen",
        CHATML,
        ["<|im_end|>", "<|im_start|>", "<|endoftext|>"],
        torch.float32,
        dict(model_type="qwen2", hidden_size=32, num_attention_heads=4, num_key_value_heads=2)
        | dict(intermediate_size=48, num_hidden_layers=2, rope_theta=1000.0, tie_word_embeddings=True),
    ),
    "qwen3": Family(
        "qwen",
        QWEN3,
        ["<|im_end|>", "<|im_start|>", "<|endoftext|>", "<think>", "</think>"],
        torch.float16,
        dict(model_type="qwen3", hidden_size=32, num_attention_heads=4, num_key_value_heads=2, head_dim=16)
        | dict(intermediate_size=64, num_hidden_layers=2, rope_theta=1e6),
        thought=("<think>\n", "</think>", "\n\n"),
    ),
    "smollm3": Family(
        "llama3",
        SMOLLM3,
        ["<|im_end|>", "<|im_start|>", "<think>", "</think>"],
        torch.bfloat16,
        dict(model_type="smollm3", hidden_size=32, num_attention_heads=4, num_key_value_heads=2)
        | dict(intermediate_size=48, num_hidden_layers=3, no_rope_layers=[1, 0, 1])
        | dict(tie_word_embeddings=False, pad_token_id=None, bos_token_id=None),
        thought=("<think>\n", "</think>", "\n\n"),
        year=2025,
    ),
    "gpt-oss": Family(
        "gpt-oss",
        HARMONY,
        ["<|return|>", "<|start|>", "<|end|>", "<|message|>", "<|channel|>"],
        torch.bfloat16,
        dict(model_type="gpt_oss", hidden_size=32, num_attention_heads=4, num_key_value_heads=2, head_dim=8)
        | dict(intermediate_size=16, num_hidden_layers=2, num_local_experts=4, num_experts_per_tok=2)
        | dict(sliding_window=16, max_position_embeddings=131072),
        no_thought=FINAL,
        thought=("<|channel|>analysis<|message|>", "<|end|>", "<|start|>assistant" + FINAL),
    ),
}
ADAPTERS: dict[str, tuple[str, Json]] = {
    "adapter": ("llama", dict(r=4, lora_alpha=6, target_modules="all-linear")),
    "adapter-qwen3": (
        "qwen3",
        dict(
            r=2, lora_alpha=3, use_rslora=True, target_modules=["q_proj", "v_proj"], layers_to_transform=[1]
        ),
    ),
}


@dataclass
class Reference:
    """Answers queries, written as recorder/model's JSON, in the plainest way."""

    model: Any
    tokenizer: Any
    family: Family | None = None

    def encode(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False).input_ids)

    def token_at(self, query: Json, prompt: str, at: Json | None) -> int:
        encoding = self.tokenizer(prompt, add_special_tokens=False)
        if not at:
            return len(encoding.input_ids) - 1
        text = query["messages"][at["message"]]["content"].encode()[: at["end"]].decode().strip()
        return int(encoding.char_to_token(prompt.index(text) + len(text) - 1))

    def forward(self, ids: list[int], edits: list[Json]) -> tuple[torch.Tensor, dict[Any, torch.Tensor]]:
        states = {}

        def visit(site: str, layer: int, x: torch.Tensor) -> torch.Tensor:
            x = x.clone()
            for edit in edits:
                if (edit["site"], edit["layer"]) != (site, layer):
                    continue
                vector = torch.tensor(edit["vector"])
                unit = vector / vector.norm()
                for t in range(edit["token"], len(ids) if edit.get("onward") else edit["token"] + 1):
                    row = x[0, t]
                    change = {"add": vector, "replace": vector - row, "project_out": -(row @ unit) * unit}
                    x[0, t] = row + edit["strength"] * change[edit["op"]]
            states[site, layer] = x[0]
            return x

        def before(module: Any, site: str, layer: int) -> Any:
            return module.register_forward_pre_hook(lambda _, args: (visit(site, layer, args[0]), *args[1:]))

        (body,) = [m for m in self.model.modules() if hasattr(m, "embed_tokens")]
        hooks = [before(module, "residual", k) for k, module in enumerate([*body.layers, body.norm])]
        hooks += [before(block.self_attn.o_proj, "heads", k + 1) for k, block in enumerate(body.layers)]
        logits = self.model(torch.tensor([ids]), use_cache=False).logits[0]
        for hook in hooks:
            hook.remove()
        return logits, states

    def greedy(self, ids: list[int], count: int, edits: list[Json], stop: int | None = None) -> list[int]:
        new: list[int] = []
        while len(new) < count and stop not in new:
            token = int(self.forward(ids + new, edits)[0][-1].argmax())
            if token == self.tokenizer.eos_token_id:
                break
            new.append(token)
        return new

    def opening(self, query: Json) -> str:
        think = bool(query.get("think") and self.family and self.family.thought)
        today = datetime(self.family.year if self.family else 2024, 7, 26)
        vars(chat_template_utils)["datetime"] = SimpleNamespace(now=lambda: today)
        prompt: str = self.tokenizer.apply_chat_template(
            query["messages"],
            tokenize=False,
            add_generation_prompt=True,
            enable_thinking=think,
        )
        if self.family and self.family.thought:
            prompt += self.family.thought[0] if think else self.family.no_thought
        return prompt

    def answer(self, query: Json) -> Json:
        prompt, answer = self.opening(query), {}
        if query.get("think") and self.family and self.family.thought:
            _, end, rest = self.family.thought
            written = self.greedy(self.encode(prompt), query["think"], [], self.encode(end)[0])
            thought, closed, _ = self.tokenizer.decode(written).partition(end)
            answer["thought"] = thought.strip(string.whitespace)
            if not closed:
                return answer | {"prompt": prompt, "tokens": len(self.encode(prompt)), "invalid": True}
            prompt += thought + end + rest
        prompt += query.get("lead", "")
        ids = self.encode(prompt)
        edits = [e | {"token": self.token_at(query, prompt, e.get("at"))} for e in query.get("edits", [])]
        answer |= {"prompt": prompt, "tokens": len(ids), "logprobs": [], "reads": []}
        for option in query.get("options", []):
            whole = self.encode(prompt + option)
            assert whole[: len(ids)] == ids
            logs = self.forward(whole, edits)[0].double().log_softmax(-1)
            answer["logprobs"].append(sum(float(logs[t - 1, whole[t]]) for t in range(len(ids), len(whole))))
        states = self.forward(ids, edits)[1]
        for read in query.get("reads", []):
            token = self.token_at(query, prompt, read.get("at"))
            layers = read.get("layers") or sorted(layer for site, layer in states if site == read["site"])
            rows = [states[read["site"], layer][token].numpy().astype("<f4") for layer in layers]
            answer["reads"].append([base64.b64encode(row.tobytes()).decode() for row in rows])
        if "generate" in query:
            answer["text"] = self.tokenizer.decode(self.greedy(ids, query["generate"]["max_tokens"], edits))
        return answer


def queries(config: Any) -> dict[str, Json]:
    rng = random.Random(0)
    last = config.num_hidden_layers
    head_width = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    widths = {"residual": config.hidden_size, "heads": config.num_attention_heads * head_width}
    inside = {"message": 1, "end": len("Round 1: you played A")}

    def edit(op: str, site: str, layer: int, strength: float, **more: Any) -> Json:
        vector = [round(rng.gauss(0, 1), 2) for _ in range(widths[site])]
        return {"op": op, "site": site, "layer": layer, "vector": vector, "strength": strength, **more}

    reads = [{"site": "residual"}, {"site": "heads"}, {"site": "residual", "at": inside, "layers": [last, 0]}]
    base: Json = {"messages": [SYSTEM, USER], "lead": LEAD, "options": OPTIONS, "reads": reads}
    generate = {"generate": {"max_tokens": 12}}
    turns = [
        USER,
        {"role": "assistant", "content": "I play A."},
        {"role": "user", "content": "  And now? \n"},
    ]
    cases: dict[str, Json] = {
        "plain": base,
        "long": base | {"messages": [SYSTEM, {"role": "user", "content": ROUNDS}]},
        "turns": base | {"messages": turns, "reads": [{"site": "heads", "at": {"message": 2, "end": 5}}]},
        "generate": base | generate,
        "end of turn": {"messages": [USER]} | generate,
        "think": base | {"think": 20},
        "think too long": base | {"think": 3},
        "edit embedding": base | {"edits": [edit("add", "residual", 0, 1.5, at=inside)]},
        "edit last layer": base | {"edits": [edit("replace", "residual", last, 0.5)]},
        "edit onward": base | generate | {"edits": [edit("add", "residual", 1, 2, onward=True)]},
        "edit heads onward": base
        | generate
        | {"edits": [edit("project_out", "heads", 1, 1, at=inside, onward=True)]},
        "edits in order": base
        | {"edits": [edit("add", "residual", 1, -1), edit("project_out", "residual", 1, 0.7)]},
    }
    for op in ["add", "replace", "project_out"]:
        edits = [edit(op, "residual", 1, 1, at=inside), edit(op, "heads", last, 0.8)]
        cases[f"edit {op}"] = base | {"edits": edits}
    return cases


def write_tokenizer(folder: Path, family: Family) -> Any:
    tokenizer = train(family.rules, [USER["content"], SYSTEM["content"], LEAD, *OPTIONS, ROUNDS] * 2, 310)
    tokenizer.add_special_tokens(family.specials)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
    settings = {"tokenizer_class": "PreTrainedTokenizerFast", "clean_up_tokenization_spaces": False}
    settings |= {"eos_token": family.specials[0], "bos_token": family.specials[1]}
    if family.thought:
        (folder / "chat_template.jinja").write_text(family.template)
    else:
        settings["chat_template"] = family.template
    (folder / "tokenizer_config.json").write_text(json.dumps(settings, indent=2) + "\n")
    return AutoTokenizer.from_pretrained(folder)


def randomise(model: Any, chosen: Callable[[str], bool]) -> None:
    for name, weight in model.named_parameters():
        if chosen(name):
            spread = 1.2 * weight.shape[-1] ** -0.5 if weight.ndim > 1 else 0.2
            weight.normal_(1.0 if "norm" in name else 0.0, spread)


def plant(reference: Reference, query: Json, token: str) -> None:
    """Swaps two rows of the output layer, so that a random model writes token after a few others."""
    written = reference.greedy(reference.encode(reference.opening(query)), 12, [])
    old = next(t for i, t in enumerate(written) if i >= 5 and t not in written[:i])
    (new,) = reference.encode(token)
    head = reference.model.lm_head.weight
    head[[old, new]] = head[[new, old]]


def write_checkpoint(name: str, family: Family) -> None:
    folder = OUT / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    tokenizer = write_tokenizer(folder, family)
    settings = dict(vocab_size=320, max_position_embeddings=8192, eos_token_id=tokenizer.eos_token_id)
    config = AutoConfig.for_model(**json.loads(json.dumps(settings | family.config)))
    model = AutoModelForCausalLM.from_config(config).eval()
    torch.manual_seed(0)
    randomise(model, lambda _: True)
    for weight in model.parameters():
        weight.copy_(weight.to(family.dtype))
    reference, cases = Reference(model, tokenizer, family), queries(config)
    if not config.tie_word_embeddings:
        plant(reference, cases["end of turn"], family.specials[0])
    if family.thought:
        plant(reference, cases["think"], family.thought[1])
    model.to(family.dtype).save_pretrained(folder, max_shard_size="100KB" if name == "llama" else "1GB")
    if name in ("llama", "qwen2"):  # as published: Transformers 4 spelt these settings otherwise
        saved = json.loads((folder / "config.json").read_text())
        del saved["rope_parameters"]
        saved |= family.config | {"torch_dtype": saved.pop("dtype")}
        (folder / "config.json").write_text(json.dumps(saved, indent=2) + "\n")


def load(path: Path | str) -> Any:
    return AutoModelForCausalLM.from_pretrained(path, dtype=torch.float32, attn_implementation="eager").eval()


def write_adapter(name: str, base: str, settings: Json) -> None:
    model = get_peft_model(load(OUT / base), LoraConfig(task_type="CAUSAL_LM", **settings))
    torch.manual_seed(1)
    randomise(model, lambda name: "lora_" in name)
    for key, weight in model.named_parameters():
        if "lora_B" in key:
            weight.mul_(0.2)
    model.save_pretrained(OUT / name)
    (OUT / name / "README.md").unlink()


def store(name: str, reference: Reference, cases: dict[str, Json]) -> None:
    rows: list[Json] = [
        {"name": case, "query": query, "answer": reference.answer(query)} for case, query in cases.items()
    ]
    (OUT / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(rows).encode(), mtime=0))
    print(name, [(r["name"], r["answer"].get("text"), r["answer"].get("invalid")) for r in rows[3:7]])


def main() -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name, family in FAMILIES.items():
        write_checkpoint(name, family)
        model = load(OUT / name)
        store(
            name, Reference(model, AutoTokenizer.from_pretrained(OUT / name), family), queries(model.config)
        )
    for name, (base, settings) in ADAPTERS.items():
        write_adapter(name, base, settings)
        model = PeftModel.from_pretrained(load(OUT / base), OUT / name)
        cases = {k: q for k, q in queries(model.config).items() if k in ("plain", "generate", "edit add")}
        store(name, Reference(model, AutoTokenizer.from_pretrained(OUT / base), FAMILIES[base]), cases)
    model = load(SMOL)
    real = queries(model.config)
    cases = {
        "plain": real["plain"] | {"reads": [{"site": "residual"}, {"site": "heads", "layers": [1, 15, 30]}]},
        "long": real["long"] | {"options": OPTIONS[:1], "reads": [{"site": "residual"}]},
        "edit": real["edit add"] | {"options": OPTIONS[:1], "reads": [{"site": "residual", "layers": [30]}]},
        "generate": {"messages": [{"role": "user", "content": "What is the capital of France?"}]}
        | {"generate": {"max_tokens": 12}},
    }
    store("smollm2", Reference(model, AutoTokenizer.from_pretrained(SMOL)), cases)


if __name__ == "__main__":
    main()
