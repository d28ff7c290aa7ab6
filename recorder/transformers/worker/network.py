"""Forward passes with reads, edits and shared prefixes, for any causal model in Transformers."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from plan import Edit, Job, Row, common, groups
from torch import Tensor, nn
from transformers import DynamicCache

Past = list[tuple[Tensor, Tensor]]  # each block's keys and values: batch, head, token, number
ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}
OUTPUT_PROJECTIONS = {"o_proj", "out_proj", "c_proj", "dense", "wo"}
HEAD_ROWS = 16384  # of the output head, held in f32 at once


def cut(past: Past, row: int, length: int) -> Past:
    return [(k[row : row + 1, :, :length], v[row : row + 1, :, :length]) for k, v in past] if length else []


def edited(x: Tensor, edit: Edit) -> Tensor:
    x = x.float()
    vector = torch.tensor(edit["vector"], dtype=torch.float64)
    if edit["op"] == "project_out":
        unit = (vector / vector.norm()).float().to(x.device)
        return x - edit["strength"] * (x @ unit)[:, None] * unit
    vector = vector.float().to(x.device)
    return x + edit["strength"] * (vector - x if edit["op"] == "replace" else vector)


def visit(site: str, layer: int, rows: list[Row], starts: list[int], x: Tensor) -> Tensor:
    """Edits, then reads, the states x of a batch whose rows begin at the tokens starts."""
    x = x.clone()
    for i, (row, start) in enumerate(zip(rows, starts, strict=True)):
        for edit in row.edits:
            at = edit["token"] - start
            if (edit["site"], edit["layer"]) == (site, layer) and (at >= 0 or edit["onward"]):
                span = slice(max(at, 0), None if edit["onward"] else at + 1)
                x[i, span] = edited(x[i, span], edit).to(x.dtype)
        for read in row.reads:
            if read["site"] == site and layer in read["layers"]:
                row.states[site, layer, read["token"]] = x[i, read["token"] - start].to(
                    torch.float32, copy=True
                )
    return x


def on_input(module: nn.Module, change: Callable[[Tensor], Tensor]) -> Any:
    def hook(_: nn.Module, args: Any, named: Any) -> Any:
        if args:
            return (change(args[0]), *args[1:]), named
        return args, named | {"hidden_states": change(named["hidden_states"])}

    return module.register_forward_pre_hook(hook, with_kwargs=True)


def on_output(module: nn.Module, change: Callable[[Tensor], Tensor]) -> Any:
    def hook(_: nn.Module, __: Any, out: Any) -> Any:
        return change(out) if isinstance(out, Tensor) else (change(out[0]), *out[1:])

    return module.register_forward_hook(hook)


def in_f32(head: nn.Linear, args: Any, logits: Tensor) -> Tensor:
    """Computes a bf16 head's logits again: rounded, their steps are larger than most steering effects."""
    if head.weight.dtype != torch.bfloat16 or torch.is_grad_enabled():
        return logits
    x = args[0].to(head.weight.device).float()
    exact = torch.cat([x @ part.float().T for part in head.weight.split(HEAD_ROWS)], -1)
    return (exact if head.bias is None else exact + head.bias.float()).to(logits.device)


class Network:
    def __init__(self, model: Any, batch_tokens: int) -> None:
        self.model, self.batch_tokens = model, batch_tokens
        self.adapter: Any = None  # PEFT's handle on the layers that it has put into model
        self.packed = any(type(m).__name__.startswith("Mxfp4") for m in model.modules())
        self.config = model.config.get_text_config()
        self.pass_cost = 32 if model.device.type == "cpu" else 512
        lists = [m for m in model.get_decoder().modules() if isinstance(m, nn.ModuleList)]
        self.blocks = next((m for m in lists if len(m) == self.config.num_hidden_layers), nn.ModuleList())
        if not self.blocks:
            raise ValueError(f"cannot find the transformer blocks of {type(model).__name__}")
        # A recurrent state cannot be cut back to a prefix, so such a model runs whole sequences.
        kinds = set(getattr(self.config, "layer_types", None) or [])
        self.reuse = kinds <= ATTENTION_LAYERS and not getattr(model, "_is_stateful", False)
        self.forget()

    def forget(self) -> None:
        self.known: list[int] = []
        self.past: Past = []

    def shape(self) -> dict[str, int]:
        width, heads = self.config.hidden_size, getattr(self.config, "num_attention_heads", 0)
        head_width = getattr(self.config, "v_head_dim", None) or getattr(self.config, "head_dim", None)
        head_width = head_width or width // max(heads, 1)
        return {"blocks": len(self.blocks), "width": width, "heads": heads, "head_width": head_width}

    def watch(self, site: str, layer: int, change: Callable[[Tensor], Tensor]) -> Any:
        if site == "residual":
            return on_output(self.blocks[layer - 1], change) if layer else on_input(self.blocks[0], change)
        for name, module in self.blocks[layer - 1].named_modules():
            parent, _, last = name.rpartition(".")
            if last in OUTPUT_PROJECTIONS and ("attn" in parent or "attention" in parent):
                return on_input(module, change)
        raise ValueError(f"block {layer} of this model has no attention heads: use the residual site")

    def forward(
        self, rows: list[Row], starts: list[int], past: Past, **named: Any
    ) -> tuple[list[Tensor], Past]:
        """Runs each row from its start on, after past. Gives each row's wanted logits, and the new past."""
        # Padding goes on the right, where no real token of a causal model can see it.
        parts = [torch.tensor(row.tokens[start:]) for row, start in zip(rows, starts, strict=True)]
        ids = nn.utils.rnn.pad_sequence(parts, batch_first=True).to(self.model.device)
        cache = DynamicCache() if self.reuse else None
        for block, (k, v) in enumerate(past):
            assert cache is not None
            cache.update(k.expand(len(rows), -1, -1, -1), v.expand(len(rows), -1, -1, -1), block)
        wanted = [i * ids.shape[1] + at - starts[i] for i, row in enumerate(rows) for at in row.predict]
        places = {(edit["site"], edit["layer"]) for row in rows for edit in row.edits}
        places |= {(read["site"], layer) for row in rows for read in row.reads for layer in read["layers"]}
        with ExitStack() as hooks:
            for site, layer in places:
                hooks.enter_context(self.watch(site, layer, partial(visit, site, layer, rows, starts)))
            head = self.model.get_output_embeddings()
            hooks.enter_context(on_input(head, lambda x: x.flatten(0, 1)[wanted or [0]][None]))
            if isinstance(head, nn.Linear):
                hooks.enter_context(head.register_forward_hook(in_f32))
            logits = self.model(input_ids=ids, past_key_values=cache, use_cache=self.reuse, **named).logits
        past = [] if cache is None else [(layer.keys, layer.values) for layer in cache.layers]
        return list(logits[0, : len(wanted)].float().split([len(row.predict) for row in rows])), past

    def run(self, rows: list[Row]) -> Iterator[tuple[Row, Tensor, Past]]:
        """Runs rows in batches, reusing the last sequence run. Yields each with its logits and its past."""
        for group, prefix in groups(rows, self.pass_cost, self.batch_tokens):
            prefix = prefix if self.reuse else 0
            start = min(prefix, common(self.known, group[0].tokens))
            past = cut(self.past, 0, start)
            if (len(group) - 1) * (prefix - start) > self.pass_cost:
                past = self.forward([Row(group[0].tokens[:prefix], [], range(0))], [start], past)[1]
                start = prefix
            logits, past = self.forward(group, [start] * len(group), past)
            # An edit that overflows spoils the tokens before it too, since masked attention gives 0 × NaN.
            if self.reuse and (not group[-1].edits or past[-1][1][-1].isfinite().all()):
                self.known = group[-1].tokens[: group[-1].unedited()]
                self.past = [(k.clone(), v.clone()) for k, v in cut(past, len(group) - 1, len(self.known))]
            for i, row in enumerate(group):
                yield row, logits[i], cut(past, i, len(row.tokens))

    def score(self, jobs: list[Job]) -> list[tuple[Tensor, list[Tensor]]]:
        """Gives each job's option log-probabilities, and its states in the order asked for."""
        rows: list[list[Row]] = []
        options: dict[int, list[tuple[int, int]]] = {}  # by id of row: the job and option that it scores
        for j, job in enumerate(jobs):
            size, own = len(job["tokens"]), list[Row]()
            # One row serves every option that its tokens lead up to.
            for i in sorted(range(len(job["options"])), key=lambda i: -len(job["options"][i])):
                tokens = job["tokens"] + job["options"][i][:-1]
                row = next((row for row in own if row.tokens[: len(tokens)] == tokens), None)
                if row is None:
                    own.append(row := Row(tokens, job["edits"], range(size - 1, len(tokens))))
                options.setdefault(id(row), []).append((j, i))
            rows.append(own or [Row(job["tokens"], job["edits"], range(size - 1, size - 1))])
            rows[-1][0].reads = job["reads"]

        logs = [[torch.zeros(0)] * (len(job["options"]) + 1) for job in jobs]
        for row, logits, _ in self.run([row for own in rows for row in own]):
            table = logits.log_softmax(-1)
            for j, i in options.get(id(row), []):
                option = jobs[j]["options"][i]
                logs[j][i] = table[list(range(len(option))), option].sum()[None].cpu()
        return [
            (torch.cat(log), [row.states[r["site"], k, r["token"]] for r in row.reads for k in r["layers"]])
            for log, (row, *_) in zip(logs, rows, strict=True)
        ]


class Stream:
    """A batch that generates. Pasts are padded on the left, so that sliding windows stay true."""

    def __init__(self, network: Network, jobs: list[Job]) -> None:
        self.network = network
        self.rows = [
            Row(j["tokens"], j["edits"], range(len(j["tokens"]) - 1, len(j["tokens"]))) for j in jobs
        ]
        self.fill()

    def fill(self) -> None:
        done = {id(row): (logits, past) for row, logits, past in self.network.run(self.rows)}
        self.logits = torch.cat([done[id(row)][0] for row in self.rows])
        longest = max(len(row.tokens) for row in self.rows)

        def stack(parts: Iterator[Tensor]) -> Tensor:
            return torch.cat([nn.functional.pad(x, (0, 0, longest - x.shape[2], 0)) for x in parts])

        blocks = zip(*(done[id(row)][1] for row in self.rows), strict=True)
        self.past = [(stack(k for k, _ in block), stack(v for _, v in block)) for block in blocks]

    def step(self, keep: list[int], tokens: list[int]) -> Tensor:
        if len(keep) < len(self.rows):
            self.rows = [self.rows[i] for i in keep]
            self.past = [(k[keep], v[keep]) for k, v in self.past]
        starts = [len(row.tokens) for row in self.rows]
        for row, token in zip(self.rows, tokens, strict=True):
            row.tokens, row.predict = [*row.tokens, token], range(len(row.tokens), len(row.tokens) + 1)
        if not self.past:
            self.fill()
            return self.logits
        positions = torch.tensor(starts, device=self.network.model.device)[:, None]
        distances = torch.arange(self.past[0][0].shape[2], -1, -1, device=positions.device)
        logits, self.past = self.network.forward(
            self.rows,
            starts,
            self.past,
            position_ids=positions,
            attention_mask=(distances <= positions).long(),
        )
        return torch.cat(logits)
