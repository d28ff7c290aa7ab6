"""Finds the sites of a block, and reads and edits the states there."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from plan import Edit, Row, source
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

OUTPUT_PROJECTIONS = {"o_proj", "out_proj", "c_proj", "dense", "wo"}
MLPS = {"mlp", "feed_forward", "ffn", "block_sparse_moe", "fc2"}
# Gemma, OLMo and GLM-4 norm each half's output before they add it.
OUTPUT_NORMS = [
    ("post_attention_layernorm", "post_feedforward_layernorm"),
    ("post_self_attn_layernorm", "post_mlp_layernorm"),
]


def combined(x: Tensor, vector: Tensor, edit: Edit) -> Tensor:
    """Applies an edit along the last axis."""
    if edit["op"] == "project_out":
        unit = nn.functional.normalize(vector, dim=-1, eps=1e-300).float().to(x.device)
        return x - edit["strength"] * (x * unit).sum(-1, keepdim=True) * unit
    vector = vector.float().to(x.device)
    return x + edit["strength"] * (vector - x if edit["op"] == "replace" else vector)


def edited(x: Tensor, edit: Edit, heads: int) -> Tensor:
    x, vector = x.float().clone(), torch.tensor(edit["vector"], dtype=torch.float64)
    if not (chosen := edit.get("heads")):
        return combined(x, vector, edit)
    parts = x.unflatten(-1, (heads, -1))
    parts[:, chosen] = combined(parts[:, chosen], vector.view(heads, -1)[chosen], edit)
    return x


def logarithm(x: Tensor) -> Tensor:
    """Is log, with a gradient of 0 where x is 0."""
    return x.where(x != 0, 1).log().masked_fill(x == 0, -torch.inf)


def edited_pattern(x: Tensor, edit: Edit, first: int, sinks: bool) -> Tensor:
    """Edits the weights (head, token, token seen) of the tokens from first on."""
    x, chosen = x.float().clone(), edit.get("heads") or slice(None)
    vector = torch.tensor(edit["vector"], device=x.device).view(len(x), 1, -1)
    vector = nn.functional.pad(vector, (0, x.shape[2] - vector.shape[2]))[chosen]
    if edit["op"] != "boost":
        x[chosen] = combined(x[chosen], vector, edit).tril(first)
        return x
    # A sink takes part in the softmax, and holds the weight that the tokens do not.
    sink = (1 - x[chosen].sum(-1, keepdim=True)).clamp(min=0) * sinks
    scores = torch.cat([logarithm(x[chosen]) + edit["strength"] * vector, logarithm(sink)], -1)
    x[chosen] = scores.softmax(-1)[..., :-1]
    return x


def edits_at(site: str, layer: int, row: Row, start: int) -> Iterator[tuple[Edit, slice]]:
    for edit in row.edits:
        at = edit["token"] - start
        if (edit["site"], edit["layer"]) == (site, layer) and (at >= 0 or edit["onward"]):
            yield edit, slice(max(at, 0), None if edit["onward"] else at + 1)


def reads_at(site: str, layer: int, row: Row) -> set[int]:
    return {read["token"] for read in row.reads if source(read) == site and layer in read["layers"]}


def note(row: Row, place: tuple[str, int, int], state: Tensor) -> None:
    row.states[place] = state.to(torch.float32, copy=True).flatten()
    if row.zeros is not None:
        state += row.zeros.setdefault(place, torch.zeros_like(state, dtype=torch.float32, requires_grad=True))


def visit(site: str, layer: int, heads: int, rows: list[Row], starts: list[int], x: Tensor) -> Tensor:
    """Edits, then reads, the states x of a batch's first rows, which begin at the tokens starts."""
    x = x.clone()
    for i, row, start in zip(range(len(x)), rows, starts, strict=False):
        for edit, span in edits_at(site, layer, row, start):
            x[i, span] = edited(x[i, span], edit, heads).to(x.dtype)
        for token in reads_at(site, layer, row):
            note(row, (site, layer, token), x[i, token - start])
    return x


def visit_pattern(layer: int, sinks: bool, rows: list[Row], starts: list[int], x: Tensor) -> Tensor:
    """Is visit for attention weights: row, head, token, token seen."""
    x = x.clone()
    for i, row, start in zip(range(len(x)), rows, starts, strict=False):
        weights = x[i, :, :, x.shape[3] - x.shape[2] - start :]  # past any padding on the left
        for edit, span in edits_at("attention", layer, row, start):
            weights[:, span] = edited_pattern(weights[:, span], edit, start + span.start, sinks).to(x.dtype)
        for token in reads_at("attention", layer, row):
            note(row, ("attention", layer, token), weights[:, token - start, : token + 1])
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


class OnWeights(TorchFunctionMode):
    """Changes attention weights where eager attention passes them through dropout."""

    def __init__(self, change: Callable[[Tensor], Tensor]) -> None:
        super().__init__()
        self.change, self.met = change, False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out = func(*args, **(kwargs or {}))
        if func is nn.functional.dropout and out.ndim == 4:
            out, self.met = self.change(out), True
        return out


@contextmanager
def on_pattern(attention: nn.Module, change: Callable[[Tensor], Tensor]) -> Iterator[None]:
    mode = OnWeights(change)

    def begin(*_: Any) -> None:
        mode.__enter__()  # type: ignore[no-untyped-call]

    def end(*_: Any) -> None:
        mode.__exit__(None, None, None)  # type: ignore[no-untyped-call]

    with attention.register_forward_pre_hook(begin), attention.register_forward_hook(end, always_call=True):
        yield
    if not mode.met:
        raise ValueError(f"{type(attention).__name__} does not show its attention weights: use another site")


@contextmanager
def eager_attention(model: Any) -> Iterator[None]:
    """The faster kinds of attention never form the weights."""
    before = model.config._attn_implementation
    model.set_attn_implementation("eager")
    try:
        yield
    finally:
        model.set_attn_implementation(before)


def attention_of(block: nn.Module, layer: int) -> tuple[nn.Module, nn.Module]:
    """Gives a block's attention, and its output projection."""
    for name, module in block.named_modules():
        parent, _, last = name.rpartition(".")
        if last in OUTPUT_PROJECTIONS and ("attn" in parent or "attention" in parent):
            return block.get_submodule(parent), module
    raise ValueError(f"block {layer} of this model has no attention heads: use the residual site")


def halves_of(block: nn.Module, layer: int) -> tuple[nn.Module, nn.Module, float]:
    """Gives the modules whose outputs a block adds to the stream, and the factor that it gives them."""
    parts, scale = dict(block.named_children()), getattr(block, "residual_multiplier", 1.0)
    for first, second in OUTPUT_NORMS:
        if first in parts and second in parts:
            return parts[first], parts[second], scale
    for name, module in parts.items():
        if name in MLPS:
            return attention_of(block, layer)[1], module, scale
    raise ValueError(f"block {layer} of this model has no MLP in one piece: use the residual site")


def scaled(change: Callable[[Tensor], Tensor], scale: float, tokens: int, x: Tensor) -> Tensor:
    """Changes a half's output as the stream will get it. Some MLPs flatten their batch."""
    added = x.float().reshape(-1, tokens, x.shape[-1]) * scale
    return (change(added) / scale).to(x.dtype).reshape(x.shape)


def adds_up(block: nn.Module, layer: int, run: Callable[[], Any]) -> bool:
    """Tries whether a block's output is its input plus its two halves, to within rounding."""
    attention, mlp, scale = halves_of(block, layer)
    terms: list[Tensor] = []
    steps = [1e-5]  # of the number types that were met

    def keep(factor: float, x: Tensor) -> Tensor:
        terms.append(factor * x.flatten().cpu().double())
        steps.append(torch.finfo(x.dtype).eps)
        return x

    with (
        on_input(block, partial(keep, 1)),
        on_output(attention, partial(keep, scale)),
        on_output(mlp, partial(keep, scale)),
        on_output(block, partial(keep, -1)),
    ):
        run()
    every = torch.stack(terms)
    return bool(every.sum(0).norm() <= max(steps) * every.norm(dim=1).max())
