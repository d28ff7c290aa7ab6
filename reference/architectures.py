"""Checks the transformers worker on tiny random models of many architectures.

Each is saved, and opened as a user's would be. The worker's batched, cached answers are set against
Transformers' own whole forward passes, and every site is read and edited.
Run from the repository root: python reference/architectures.py [NAME...]
"""

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import TestCase

import torch
import transformers
from safetensors.torch import load_file, save_file

sys.path.insert(0, "recorder/transformers/worker")
network = importlib.import_module("network")
worker = importlib.import_module("worker")

SHAPE = dict(vocab_size=64, hidden_size=32, num_hidden_layers=3, pad_token_id=0, initializer_range=0.2)
HEADS = dict(num_attention_heads=4, num_key_value_heads=2, intermediate_size=32)
QWEN3_5 = (
    HEADS
    | dict(linear_key_head_dim=8, linear_value_head_dim=8, linear_num_key_heads=4, linear_num_value_heads=8)
    | dict(head_dim=16, num_hidden_layers=4, layer_types=["linear_attention", "full_attention"] * 2)
)
GEMMA4 = (
    HEADS
    | dict(head_dim=8, global_head_dim=16, sliding_window=8, vocab_size_per_layer_input=64)
    | dict(num_hidden_layers=4, layer_types=["sliding_attention", "full_attention"] * 2)
)
PIXTRAL = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=2, head_dim=8)
# By model_type. What follows a space only tells variants apart.
ARCHITECTURES: dict[str, dict[str, Any]] = {
    "llama": HEADS,
    "gpt2": dict(num_attention_heads=4),
    "gpt_neox": dict(num_attention_heads=4, intermediate_size=32),
    "opt": dict(num_attention_heads=4, ffn_dim=32, word_embed_proj_dim=32),
    "mistral": HEADS | dict(sliding_window=8),
    "mistral3": dict(
        text_config=SHAPE | HEADS | dict(model_type="mistral", head_dim=8), vision_config=PIXTRAL
    ),
    "mixtral": HEADS | dict(num_local_experts=4),
    "gemma2": HEADS | dict(head_dim=16, sliding_window=8),
    "gemma3_text": HEADS | dict(head_dim=16, sliding_window=8),
    "gemma4": dict(text_config=SHAPE | GEMMA4 | dict(hidden_size_per_layer_input=8, num_kv_shared_layers=2)),
    "gemma4_text": GEMMA4 | dict(hidden_size_per_layer_input=0),
    "glm4": HEADS | dict(head_dim=8),
    "gpt_oss": HEADS | dict(head_dim=8, num_local_experts=4, num_experts_per_tok=2, sliding_window=8),
    "granite": HEADS | dict(residual_multiplier=0.22, embedding_multiplier=3.0, logits_scaling=2.0),
    "cohere": HEADS,
    "phi3": HEADS,
    "olmo2": HEADS,
    "olmo3": HEADS | dict(sliding_window=8),
    "qwen3 in FP8": HEADS | dict(head_dim=16),
    "qwen3_moe": HEADS | dict(num_experts=4, num_experts_per_tok=2, moe_intermediate_size=16),
    "qwen3_5_text": QWEN3_5,
    "qwen3_5": dict(
        text_config=SHAPE | QWEN3_5,
        vision_config=dict(depth=1, hidden_size=16, num_heads=2, intermediate_size=16, out_hidden_size=32),
    ),
    "mamba": dict(state_size=4),
}
# The blocks at which a site must be refused. At all others it must work.
EVERY = [1, 2, 3, 4]
LINEAR_ATTENTION = {"heads": [1, 3], "attention": [1, 3]}
SCALED_STREAM = {"heads": [2, 4], "attention_output": EVERY, "mlp": EVERY}
REFUSED = {
    "gemma4": SCALED_STREAM,
    "gemma4_text": SCALED_STREAM,
    "qwen3_5": LINEAR_ATTENTION,
    "qwen3_5_text": LINEAR_ATTENTION,
    "mamba": dict.fromkeys(["heads", "attention", "attention_output", "mlp"], EVERY),
}


def save_in_fp8(model: Any, folder: Path) -> None:
    """Stores the projections with a scale for each 16 by 16, and leaves the model with what those mean."""
    tensors = load_file(folder / "model.safetensors")
    for name, weight in model.named_parameters():
        if name.endswith("_proj.weight"):
            scales = (1 + torch.rand(len(weight) // 16, weight.shape[1] // 16)) / 100
            spread = scales.kron(torch.ones(16, 16))
            tensors[name], tensors[name + "_scale_inv"] = (weight / spread).to(torch.float8_e4m3fn), scales
            weight.copy_(tensors[name].float() * spread)
    save_file(tensors, folder / "model.safetensors", metadata={"format": "pt"})
    config = json.loads((folder / "config.json").read_text())
    with TestCase().assertRaisesRegex(ValueError, "cannot apply scales"):  # until the configuration names FP8
        opened(str(folder), "f32")
    config["quantization_config"] = dict(quant_method="fp8", weight_block_size=[16, 16])
    (folder / "config.json").write_text(json.dumps(config))


def make(name: str, folder: Path) -> Any:
    settings = ARCHITECTURES[name]
    config = transformers.AutoConfig.for_model(
        name.split()[0], **({} if "text_config" in settings else SHAPE) | settings
    )
    whole = "text_config" in settings
    maker = transformers.AutoModelForImageTextToText if whole else transformers.AutoModelForCausalLM
    model = maker.from_config(config).eval()
    for key, tensor in model.state_dict().items():
        if "norm" in key or key.endswith("layer_scalar"):  # which start out as no change
            tensor.add_(0.2 * torch.randn_like(tensor))
    model.save_pretrained(folder)
    if name.endswith("FP8"):
        save_in_fp8(model, folder)
    return model


def opened(folder: str, dtype: str) -> Any:
    runner = worker.Worker()
    runner.open(folder, "cpu", False, dtype, remote_code=False, pickle=False, batch_tokens=8192)
    assert {weight.dtype for weight in runner.network.model.parameters()} == {worker.DTYPES[dtype]}
    return runner.network


def largest_gap(net: Any, model: Any) -> float:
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
    return max(float(gap.abs().max()) for gap in gaps)


def check_sites(net: Any, refused: dict[str, list[int]], tolerance: float) -> None:
    tokens, shape = torch.randint(1, 64, (12,)).tolist(), net.shape

    def read(site: str, layer: int, *edits: dict[str, Any]) -> Any:
        reads = [dict(site=site, token=11, layers=[layer], of=[3])]
        return net.score([dict(tokens=tokens, options=[], edits=list(edits), reads=reads)])[0][1][0]

    def same(got: Any, want: Any) -> None:
        assert (got - want).norm() <= tolerance * want.norm(), (got, want)

    for layer in range(1, shape["blocks"] + 1):
        states = {}
        for site in ("residual", "heads", "attention", "attention_output", "mlp", "lens"):
            try:
                states[site] = read(site, layer)
            except ValueError as refusal:
                assert layer in refused.get(site, []), refusal
            assert (site in states) != (layer in refused.get(site, [])), f"{site} in block {layer}"
        if "heads" in states:
            assert len(states["heads"]) == shape["heads"] * shape["head_width"]
        if "attention" in states:
            assert states["attention"].view(shape["heads"], 12).sum(1).max() <= 1 + tolerance
        for site in states.keys() - {"lens"}:
            vector = torch.rand_like(states[site])
            edit = dict(op="replace", site=site, token=11, layer=layer, onward=False, strength=1.0)
            edit["vector"] = vector.tolist()
            same(read(site, layer, edit), vector)
            after = read("residual", layer, edit)
            assert not torch.equal(after, states["residual"]), f"an edit of {site} does nothing"
            if site in ("attention_output", "mlp"):
                other = read("mlp" if site == "attention_output" else "attention_output", layer, edit)
                same(read("residual", layer - 1) + vector + other, after)
        if "mlp" in states:
            same(read("residual", layer - 1) + states["attention_output"] + states["mlp"], states["residual"])


def main() -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    for name in sys.argv[1:] or ARCHITECTURES:
        torch.manual_seed(0)
        with tempfile.TemporaryDirectory() as folder:
            model, net = make(name, Path(folder)), opened(folder, "f32")
            gap = largest_gap(net, model)
            print(f"{name}: {gap:.1e}", flush=True)
            assert gap < 1e-3
            check_sites(net, REFUSED.get(name, {}), 1e-4)
            if name in ("granite", "gemma4", "olmo2", "qwen3 in FP8"):
                check_sites(opened(folder, "bf16"), REFUSED.get(name, {}), 0.03)


if __name__ == "__main__":
    main()
