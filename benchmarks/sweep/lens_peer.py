"""Times TransformerLens on the sweep that the Go benchmark describes, and prints JSON.

It runs the library's own sweep, and then one written by hand to be as fast as hooks allow: all the
positions of a layer in one batch, with logits for the last token only. Loading is not timed.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any

import pandas
import torch
from torch import Tensor
from transformer_lens import patching
from transformer_lens.model_bridge import TransformerBridge


def main(name: str, threads: int, texts: list[str], options: list[str], layers: list[int]) -> None:
    torch.set_num_threads(threads)
    model = TransformerBridge.boot_transformers(name, device="cpu").eval()
    own, donor = (torch.tensor([model.tokenizer(text, add_special_tokens=False).input_ids]) for text in texts)
    (first,), (second,) = model.tokenizer(options, add_special_tokens=False).input_ids
    positions = list(range(own.shape[1]))

    def margins(logits: Tensor) -> Tensor:
        return logits[:, -1, second] - logits[:, -1, first]

    def library(cache: Any) -> Any:
        cells = pandas.DataFrame([(k, at) for k in layers for at in positions], columns=["layer", "pos"])
        return patching.get_act_patch_resid_pre(
            model, own, cache, lambda logits: margins(logits)[0], index_axis_names=None, index_df=cells
        )

    def patch(x: Tensor, hook: Any, cache: Any) -> Tensor:
        x[positions, positions] = cache[hook.name][0]
        return x

    def batched(cache: Any) -> Tensor:
        batch = own.expand(len(positions), -1)
        hooks = [[(f"blocks.{k}.hook_in", partial(patch, cache=cache))] for k in layers]
        return torch.cat([margins(model.run_with_hooks(batch, fwd_hooks=h, logits_to_keep=1)) for h in hooks])

    def timed(how: str, sweep: Callable[[Any], Any]) -> dict[str, Any]:
        start, processor = time.perf_counter(), time.process_time()
        shifts = sweep(model.run_with_cache(donor)[1]) - margins(model(own))
        return {
            "Name": f"TransformerLens {version('transformer-lens')}, {how}",
            "Seconds": time.perf_counter() - start,
            "Processor": time.process_time() - processor,
            "Shifts": shifts.view(len(layers), -1).T.flatten().tolist(),
        }

    model(own)
    print(json.dumps([timed("its own sweep", library), timed("batched by hand", batched)]))


if __name__ == "__main__":
    with torch.no_grad():
        main(**json.loads(sys.argv[1]))
