"""Checks the transformers worker on tiny random models of many architectures.

The worker's batched, cached answers are set against Transformers' own whole forward passes.
Run from the repository root: python reference/architectures.py
"""

import importlib
import sys
from typing import Any

import torch
import transformers

sys.path.insert(0, "recorder/transformers/worker")
network = importlib.import_module("network")

SHAPE = dict(vocab_size=64, hidden_size=32, num_hidden_layers=3, pad_token_id=0, initializer_range=0.2)
HEADS = dict(num_attention_heads=4, num_key_value_heads=2, intermediate_size=32)
LINEAR = dict(
    linear_key_head_dim=8, linear_value_head_dim=8, linear_num_key_heads=2, linear_num_value_heads=2
)
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "gpt2": dict(num_attention_heads=4),
    "gpt_neox": dict(num_attention_heads=4, intermediate_size=32),
    "opt": dict(num_attention_heads=4, ffn_dim=32, word_embed_proj_dim=32),
    "mistral": HEADS | dict(sliding_window=8),
    "mixtral": HEADS | dict(num_local_experts=4),
    "gemma2": HEADS | dict(head_dim=16, sliding_window=8),
    "gemma3_text": HEADS | dict(head_dim=16, sliding_window=8),
    "phi3": HEADS,
    "olmo2": HEADS,
    "qwen3_moe": HEADS | dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=16),
    "qwen3_5_text": HEADS
    | LINEAR
    | dict(head_dim=16, layer_types=["linear_attention", "full_attention"] * 2)
    | dict(num_hidden_layers=4),
    "mamba": dict(state_size=4),
}


def largest_gap(model: Any) -> float:
    net = network.Network(model, 8192)
    prefix = torch.randint(1, 64, (45,)).tolist()
    prompts = [prefix + torch.randint(1, 64, (n,)).tolist() for n in (1, 4, 2)] + [prefix[:5]]
    options = [[3], [4, 5, 6], [7, 8]]
    layers = list(range(len(net.blocks)))  # Transformers' last state is after the final norm

    def whole(tokens: list[int]) -> Any:
        return model(torch.tensor([tokens]), use_cache=False, output_hidden_states=True)

    jobs = [
        dict(
            tokens=p,
            options=options,
            edits=[],
            reads=[dict(site="residual", token=len(p) - 1, layers=layers)],
        )
        for p in prompts
    ]
    gaps = []
    for prompt, (logs, states) in zip(prompts, net.score(jobs), strict=True):
        for option, got in zip(options, logs, strict=True):
            table = whole(prompt + option).logits[0, len(prompt) - 1 :].log_softmax(-1)
            gaps.append(got - sum(table[i, token] for i, token in enumerate(option)))
        if model.config.model_type != "mamba":  # whose list of states leaves out the embedding
            gaps += [
                got - want[0, -1] for got, want in zip(states, whole(prompt).hidden_states, strict=False)
            ]
    stream = network.Stream(net, jobs)
    stream.step([0, 1, 2, 3], [9] * 4)
    for row, got in zip([1, 3], stream.step([1, 3], [10, 10]), strict=True):
        gaps.append(got - whole(prompts[row] + [9, 10]).logits[0, -1])
    if model.config.model_type != "mamba":
        job = jobs[0] | dict(reads=[dict(site="heads", token=0, layers=[2])])
        assert len(net.score([job])[0][1][0]) == net.shape()["heads"] * net.shape()["head_width"]
    return max(float(gap.abs().max()) for gap in gaps)


def main() -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    for name, settings in ARCHITECTURES.items():
        torch.manual_seed(0)
        config = transformers.AutoConfig.for_model(name, **(SHAPE | settings))
        gap = largest_gap(transformers.AutoModelForCausalLM.from_config(config).eval())
        print(f"{name}: {gap:.1e}", flush=True)
        assert gap < 1e-3


if __name__ == "__main__":
    main()
