"""Forward passes with reads, edits and shared prefixes, for any causal model in Transformers."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, nullcontext
from functools import partial
from typing import Any

import torch
from plan import Job, Read, Row, common, groups, source
from sites import (
    adds_up,
    attention_of,
    eager_attention,
    halves_of,
    on_input,
    on_output,
    on_pattern,
    scaled,
    visit,
    visit_pattern,
)
from torch import Tensor, nn
from transformers import DynamicCache

Past = list[tuple[Tensor, Tensor]]  # each block's keys and values: batch, head, token, number
ATTENTION_LAYERS = {"full_attention", "sliding_attention", "chunked_attention"}
HEAD_ROWS = 16384  # of the output head, held in f32 at once
LENS_ROWS = 256  # states whose logits are held at once


def cut(past: Past, row: int, length: int) -> Past:
    return [(k[row : row + 1, :, :length], v[row : row + 1, :, :length]) for k, v in past] if length else []


def widened(x: Tensor, rows: int) -> Tensor:
    """Repeats the last row, until there are that many."""
    return x if len(x) == rows else torch.cat([x, x[-1:].expand(rows - len(x), *x.shape[1:])])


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
        # A batch can widen between blocks if they share nothing but masks and rotations, which broadcast.
        self.forks = self.reuse and hasattr(model.get_decoder(), "rotary_emb")
        self.forks = self.forks and not getattr(self.config, "num_kv_shared_layers", 0)
        self.shape = self.first_shape()
        self.additive: set[int] = set()  # the blocks that are known to be the sum of their halves
        self.forget()

    def forget(self) -> None:
        self.known: list[int] = []
        self.past: Past = []

    def first_shape(self) -> dict[str, int]:
        """Gives the model's shape. Where its blocks differ, the heads are those of the first."""
        config = self.config.per_layer_config[0] if self.config.is_heterogeneous else self.config
        width, heads = config.hidden_size, getattr(config, "num_attention_heads", 0)
        head_width = getattr(config, "v_head_dim", None) or getattr(config, "head_dim", None)
        head_width = head_width or width // max(heads, 1)
        return {"blocks": len(self.blocks), "width": width, "heads": heads, "head_width": head_width}

    def has_usual_heads(self, layer: int) -> bool:
        try:
            attention, projection = attention_of(self.blocks[layer - 1], layer)
        except ValueError:
            return False
        heads, width = self.shape["heads"], self.shape["heads"] * self.shape["head_width"]
        counted = getattr(attention, "num_v_heads", heads)  # as linear attention calls them
        return counted == heads and getattr(projection, "in_features", width) == width

    def check(self, site: str, layer: int) -> None:
        """Refuses a site that would not mean in this block what it does in others."""
        if site == "heads" and not self.has_usual_heads(layer):
            usual = [k for k in range(1, len(self.blocks) + 1) if self.has_usual_heads(k)]
            raise ValueError(
                "block {} of this model does not have {heads} attention heads of width {head_width}, as the "
                "blocks {} do: use only those, or another site".format(layer, usual, **self.shape)
            )
        if site in ("attention_output", "mlp") and layer not in self.additive:
            tokens = torch.arange(1, 4, device=self.model.device)[None]
            with torch.no_grad():
                if not adds_up(
                    self.blocks[layer - 1], layer, partial(self.model, input_ids=tokens, use_cache=False)
                ):
                    raise ValueError(
                        f"block {layer} of this model does more to the stream than add its attention "
                        f"and its MLP, so the site {site} would mislead: use the residual site"
                    )
            self.additive.add(layer)

    def on_residual(self, layer: int, change: Callable[[Tensor], Tensor]) -> Any:
        return on_output(self.blocks[layer - 1], change) if layer else on_input(self.blocks[0], change)

    def watch(self, site: str, layer: int, rows: list[Row], starts: list[int], tokens: int) -> Any:
        change = partial(visit, site, layer, self.shape["heads"], rows, starts)
        if site == "residual":
            return self.on_residual(layer, change)
        if site in ("attention_output", "mlp"):
            attention, mlp, scale = halves_of(self.blocks[layer - 1], layer)
            return on_output(mlp if site == "mlp" else attention, partial(scaled, change, scale, tokens))
        attention, projection = attention_of(self.blocks[layer - 1], layer)
        if site == "attention":
            sinks = getattr(attention, "sinks", None) is not None
            return on_pattern(attention, partial(visit_pattern, layer, sinks, rows, starts))
        return on_input(projection, change)

    def widths(self, rows: list[Row]) -> list[int]:
        """Gives the rows in the batch at each layer of the residual stream.

        Edits of one text are alike below their forks, so until then the last row in the batch stands for
        those after it.
        """
        forks = [row.fork(len(self.blocks)) for row in rows]
        alike = any(row.edits for row in rows) and all(row.tokens == rows[0].tokens for row in rows)
        if not (self.forks and alike and forks == sorted(forks)):
            return [len(rows)] * (len(self.blocks) + 1)
        return [min(bisect_right(forks, layer) + 1, len(rows)) for layer in range(len(self.blocks) + 1)]

    def forward(
        self, rows: list[Row], starts: list[int], past: Past, **named: Any
    ) -> tuple[list[Tensor], Past]:
        """Runs each row from its start on, after past. Gives each row's wanted logits, and the new past."""
        widths = [len(rows)] * (len(self.blocks) + 1) if named else self.widths(rows)
        # Padding goes on the right, where no real token of a causal model can see it.
        parts = [torch.tensor(row.tokens[start:]) for row, start in zip(rows, starts, strict=True)]
        ids = nn.utils.rnn.pad_sequence(parts, batch_first=True).to(self.model.device)
        cache = DynamicCache() if self.reuse else None
        for block, (k, v) in enumerate(past):
            assert cache is not None
            cache.update(k.expand(widths[block], -1, -1, -1), v.expand(widths[block], -1, -1, -1), block)
        wanted = [i * ids.shape[1] + at - starts[i] for i, row in enumerate(rows) for at in row.predict]
        places = {place for row in rows for place in row.places()}
        for site, layer in sorted(places):
            self.check(site, layer)
        with ExitStack() as hooks:
            if widths[0] < len(rows):
                ids = ids[:1]
                for layer, width in enumerate(widths):
                    hooks.enter_context(self.on_residual(layer, partial(widened, rows=width)))
            if any(site == "attention" for site, _ in places):
                hooks.enter_context(eager_attention(self.model))
            for site, layer in places:
                hooks.enter_context(self.watch(site, layer, rows, starts, ids.shape[1]))
            head = self.model.get_output_embeddings()
            hooks.enter_context(on_input(head, lambda x: x.flatten(0, 1)[wanted or [0]][None]))
            logits = self.logits(input_ids=ids, past_key_values=cache, use_cache=self.reuse, **named)
        layers = [] if cache is None else cache.layers
        past = [(widened(layer.keys, len(rows)), widened(layer.values, len(rows))) for layer in layers]
        return list(logits[0, : len(wanted)].float().split([len(row.predict) for row in rows])), past

    def logits(self, **inputs: Any) -> Any:
        head = self.model.get_output_embeddings()
        with head.register_forward_hook(in_f32) if isinstance(head, nn.Linear) else nullcontext():
            return self.model(**inputs).logits

    def lens(self, states: list[Tensor]) -> Iterator[Tensor]:
        """Gives log-probabilities for states put in place of the last block's, whatever follows that."""
        token = torch.zeros(1, 1, dtype=torch.long, device=self.model.device)
        for first in range(0, len(states), LENS_ROWS):
            x = torch.stack([state.to(token.device) for state in states[first : first + LENS_ROWS]])
            with on_output(self.blocks[-1], x[None].to):
                logits = self.logits(input_ids=token, use_cache=False)
            yield from logits.reshape(len(x), -1).float().log_softmax(-1)

    def states(self, rows: list[Row]) -> list[list[Tensor]]:
        """Gives each row's states in the order asked for."""
        asked = [
            [(r, row.states[source(r), k, r["token"]]) for r in row.reads for k in r["layers"]]
            for row in rows
        ]
        lenses = self.lens([x for own in asked for read, x in own if read["site"] == "lens"])

        def seen(read: Read, logs: Tensor) -> Tensor:
            top = logs.topk(read.get("top", 0))
            return torch.cat([logs[read.get("of", [])], top.values, top.indices.float()])

        return [[seen(r, next(lenses)) if r["site"] == "lens" else x for r, x in own] for own in asked]

    def run(self, rows: list[Row]) -> Iterator[tuple[Row, Tensor, Past]]:
        """Runs rows in batches, reusing the last sequence run. Yields each with its logits and its past."""
        for group, prefix in groups(rows, self.pass_cost, self.batch_tokens):
            group.sort(key=lambda row: (row.tokens, row.fork(len(self.blocks))))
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
        return list(zip(map(torch.cat, logs), self.states([own[0] for own in rows]), strict=True))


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
