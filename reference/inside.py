"""Stores TransformerLens's attention, logit lens and patching sweeps for recorder/internal/conformance/peer.

It needs transformer-lens==4.3.0, beside the worker's own pins.
Run from the repository root: python reference/inside.py [NAME...]
"""

import gzip
import json
import sys
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge

OUT = Path("recorder/internal/conformance/testdata")
SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PLAYED = [f"Round 1: you played {move}. Round 2: you played {move}. Answer:" for move in "XY"]
MOVES = ["Opponent's moves: X, X, X,", "Opponent's moves: Y, Y, Y,"]
CASES = {
    "llama": (str(OUT / "llama"), PLAYED, ["X", "Y"]),
    "qwen3": (str(OUT / "qwen3"), PLAYED, ["X", "Y"]),
    "smollm2": (SMOL, MOVES, [" X", " Y"]),
}
SWEEPS = {
    "residual": patching.get_act_patch_resid_pre,
    "heads": patching.get_act_patch_attn_head_out_all_pos,
    "attention": patching.get_act_patch_attn_head_pattern_all_pos,
    "attention_output": patching.get_act_patch_attn_out,
    "mlp": patching.get_act_patch_mlp_out,
}


def flat(x: Tensor) -> list[float]:
    return [round(v, 6) for v in x.flatten().tolist()]


def answers(folder: str, texts: list[str], options: list[str]) -> dict[str, Any]:
    model = TransformerBridge.boot_transformers(folder, device="cpu").eval()
    own, donor = (torch.tensor([model.tokenizer(text, add_special_tokens=False).input_ids]) for text in texts)
    (first,), (second,) = model.tokenizer(options, add_special_tokens=False).input_ids
    blocks, length = range(model.cfg.n_layers), own.shape[1]

    def margin(logits: Tensor) -> Tensor:
        return logits[0, -1, second] - logits[0, -1, first]

    logits, cache = model.run_with_cache(own)
    donor_logits, donor_cache = model.run_with_cache(donor)
    patterns = torch.cat([cache["pattern", block] for block in blocks])  # layer, head, token, token seen
    stream = torch.cat([cache["resid_pre", 0], *(cache["resid_post", block] for block in blocks)])
    lens = model.unembed(model.ln_final(stream)).log_softmax(-1)  # layer, token, vocabulary
    top = lens.topk(5)

    def boost(scores: Tensor, hook: Any) -> Tensor:
        scores[:, 1, :, 2] += 3
        return scores

    def silence(outputs: Tensor, hook: Any) -> Tensor:
        outputs[:, :, 2] = 0
        return outputs

    edited = model.run_with_hooks(
        own, fwd_hooks=[("blocks.0.attn.hook_attn_scores", boost), ("blocks.1.attn.hook_z", silence)]
    )
    sweeps = {
        site: sweep for site, sweep in SWEEPS.items() if folder != SMOL or site in ("residual", "heads")
    }
    return {
        "texts": texts,
        "options": options,
        "ids": own[0].tolist(),
        "attention": [
            x for layer in patterns for token in range(length) for x in flat(layer[:, token, : token + 1])
        ],
        "lens": flat(torch.cat([lens[..., [first, second]], top.values], -1)),
        "guesses": [model.tokenizer.decode([token]) for token in top.indices[..., 0].flatten().tolist()],
        "outputs": {
            site: flat(cache[name, 1])
            for site, name in [("attention_output", "attn_out"), ("mlp", "mlp_out")]
        },
        "edited": flat(edited[0, -1].log_softmax(-1)[[first, second]]),
        "effect": float(margin(donor_logits) - margin(logits)),
        # Each is by block, and then by token or head.
        "shifts": {
            site: [flat(row) for row in sweep(model, own, donor_cache, margin) - margin(logits)]
            for site, sweep in sweeps.items()
        },
    }


def main(names: list[str]) -> None:
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    for name in names or CASES:
        stored = json.dumps(answers(*CASES[name])).encode()
        (OUT / f"{name}-inside.json.gz").write_bytes(gzip.compress(stored, mtime=0))


if __name__ == "__main__":
    main(sys.argv[1:])
