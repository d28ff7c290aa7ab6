"""Trains a small network from nothing, on trees of tokens that recorder/train makes.

The network is a Llama whose norms have no gains. It is written out here, with the blocks' matrices
stacked, because Transformers' own with torch.optim.Muon takes several times as long on a CPU.
It trains with layer norm, which is far quicker there than RMS norm. The two are equal on states
of mean zero, so whatever writes to the states is centred when it is saved.
"""

import json
import os
from typing import Any, TypedDict

import numpy as np
import torch
from safetensors.torch import save_file
from torch.nn.functional import embedding, layer_norm, linear, normalize, scaled_dot_product_attention, silu


class Batch(TypedDict):
    """As recorder/internal/tree describes it."""

    width: int
    tokens: list[int]
    depths: list[int]
    ends: list[int]
    targets: list[dict[str, Any]]
    patches: list[dict[str, Any]]


def orthogonalise(matrices: torch.Tensor) -> torch.Tensor:
    """Muon's Newton-Schulz iteration, on a stack of matrices with no more columns than rows."""
    x = matrices / (matrices.norm(dim=(-2, -1), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x.mT @ x
        x = torch.baddbmm(x, x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), beta=3.4445)
    return x


class Learner:
    def __init__(self, folder: str, seed: int, state: str) -> None:
        torch.set_num_threads(1)  # so that the number of cores does not change the result
        torch.set_flush_denormal(True)
        torch.manual_seed(seed)
        with open(os.path.join(folder, "config.json"), encoding="utf-8") as file:
            self.config = config = json.load(file)
        blocks, width = config["num_hidden_layers"], config["hidden_size"]
        shapes = [
            (2, config["vocab_size"], width),  # embedding, unembedding
            (blocks, 4, width, width),  # query, key, value, output
            (blocks, 3, config["intermediate_size"], width),  # gate, up, down transposed
        ]
        self.weights = [config["initializer_range"] * torch.randn(shape) for shape in shapes]
        self.momenta = [torch.zeros(shape) for shape in shapes]
        self.squares = torch.zeros(shapes[0])
        self.steps = 0
        if state:
            self.weights, self.momenta, self.squares, self.steps = torch.load(state, weights_only=True)
        for weight in self.weights:
            weight.requires_grad_()

    def logits(self, batch: Batch, asked: torch.Tensor) -> torch.Tensor:
        """Gives the logits after the asked nodes."""
        (embeddings, unembeddings), attentions, mlps = self.weights
        heads, width, columns = self.config["num_attention_heads"], embeddings.shape[-1], batch["width"]
        tokens, depths, ends = torch.from_numpy(np.array([batch["tokens"], batch["depths"], batch["ends"]]))
        place = torch.arange(columns)
        sees = (place[:, None] >= place) & (
            place[:, None] < ends.view(-1, 1, 1, columns)
        )  # row, 1, query, key
        mask = torch.where(sees, 0.0, -torch.inf)
        pairs = width // heads // 2
        angles = torch.arange(columns)[:, None] * self.config["rope_theta"] ** (-torch.arange(pairs) / pairs)
        turns = torch.polar(torch.ones(()), angles).repeat(1, heads)[depths]  # node, pair of each head

        def norm(x: torch.Tensor) -> torch.Tensor:
            return layer_norm(x, [width], eps=self.config["rms_norm_eps"])

        def turned(x: torch.Tensor) -> torch.Tensor:
            return torch.view_as_real(torch.view_as_complex(x.view(-1, heads * pairs, 2)) * turns)

        def by_head(x: torch.Tensor) -> torch.Tensor:
            return x.view(-1, columns, heads, 2 * pairs).transpose(1, 2)  # row, head, column, head width

        states = embedding(tokens, embeddings)  # node, width
        for layer, ((query, key, value, output), (gate, up, down)) in enumerate(
            zip(attentions, mlps, strict=True), 1
        ):
            x = norm(states)
            read = scaled_dot_product_attention(
                by_head(turned(linear(x, query))),
                by_head(turned(linear(x, key))),
                by_head(linear(x, value)),
                mask,
            )
            read = read.transpose(1, 2).reshape(-1, width)
            if layer == len(mlps):
                states, read = states.index_select(0, asked), read.index_select(0, asked)
            states = torch.addmm(states, read, output.T)
            x = norm(states)
            states = torch.addmm(states, silu(linear(x, gate)) * linear(x, up), down)
            if patches := [patch for patch in batch["patches"] if patch["layer"] == layer]:
                states = self.edited(states, patches, sees.flatten(0, 2))
        return linear(norm(states), unembeddings)

    def edited(self, states: torch.Tensor, patches: list[dict[str, Any]], sees: torch.Tensor) -> torch.Tensor:
        """Applies one layer's patches. sees[node, column] says which nodes of its row a node attends to."""
        nodes, donors, strengths, noises, onward = (
            torch.tensor([patch[key] for patch in patches])
            for key in ("node", "donor", "strength", "noise", "onward")
        )
        differences = states.index_select(0, donors) - states.index_select(0, nodes)
        random = normalize(
            torch.randn(differences.shape, generator=torch.Generator().manual_seed(self.steps))
        )
        lengths = (differences - differences.mean(1, keepdim=True)).norm(dim=1)
        vectors = strengths[:, None] * differences + (noises * lengths)[:, None] * random
        every, columns = torch.arange(len(states))[:, None], sees.shape[1]
        after = sees[:, nodes % columns] & (every // columns == nodes // columns)  # node, patch
        return torch.addmm(states, torch.where(onward, after, every == nodes).float(), vectors)

    def step(self, batch: Batch, rate: float) -> float:
        nodes, following, weights = (
            torch.tensor([target[key] for target in batch["targets"]]) for key in ("node", "token", "weight")
        )
        asked, which = nodes.unique(return_inverse=True)
        loss = -(weights * self.logits(batch, asked).log_softmax(-1)[which, following]).sum() / weights.sum()
        if not loss.isfinite():
            raise ValueError("the loss is not a number: train again in a new folder, with another --seed")
        self.update(torch.autograd.grad(loss, self.weights), rate)
        return float(loss.item())

    @torch.no_grad()
    def update(self, gradients: tuple[torch.Tensor, ...], rate: float) -> None:
        """Adam on the words, and Muon on the blocks, scaled to steps of Adam's usual size."""
        self.steps += 1
        mean = self.momenta[0].lerp_(gradients[0], 0.1) / (1 - 0.9**self.steps)
        square = self.squares.lerp_(gradients[0].square(), 0.02) / (1 - 0.98**self.steps)
        pace = torch.tensor([1.0, 4.0]).view(
            2, 1, 1
        )  # with no gains, the unembedding alone makes logits large
        self.weights[0] -= rate * pace * mean / (square.sqrt() + 1e-8)
        for weight, momentum, gradient in zip(self.weights[1:], self.momenta[1:], gradients[1:], strict=True):
            ahead = gradient.lerp(momentum.lerp_(gradient, 0.05), 0.95)
            direction = orthogonalise(ahead.flatten(0, 1)).view_as(weight)
            weight.mul_(1 - 0.1 * rate).sub_(direction, alpha=0.2 * rate * weight.shape[-2] ** 0.5)

    @torch.no_grad()
    def save(self, folder: str, state: str) -> None:
        words, attentions, mlps = self.weights
        heads, width = self.config["num_attention_heads"], words.shape[-1]

        def halved(matrix: torch.Tensor) -> torch.Tensor:
            """Llama turns each number of a head with the one half a head on, not with its neighbour."""
            return matrix.view(heads, -1, 2, width).transpose(1, 2).reshape(width, width)

        def centred(matrix: torch.Tensor, axis: int) -> torch.Tensor:
            return matrix - matrix.mean(axis, keepdim=True)

        ones = torch.ones(width)
        named = {"model.embed_tokens": centred(words[0], 1), "lm_head": words[1], "model.norm": ones}
        for block, ((query, key, value, output), (gate, up, down)) in enumerate(
            zip(attentions, mlps, strict=True)
        ):
            parts = {
                "input_layernorm": ones,
                "self_attn.q_proj": halved(query),
                "self_attn.k_proj": halved(key),
                "self_attn.v_proj": value,
                "self_attn.o_proj": centred(output, 0),
                "post_attention_layernorm": ones,
                "mlp.gate_proj": gate,
                "mlp.up_proj": up,
                "mlp.down_proj": centred(down.T, 0),
            }
            named |= {f"model.layers.{block}.{name}": part for name, part in parts.items()}
        tensors = {f"{name}.weight": weight.bfloat16().contiguous() for name, weight in named.items()}
        save_file(tensors, os.path.join(folder, "model.safetensors"), metadata={"format": "pt"})
        torch.save([self.weights, self.momenta, self.squares, self.steps], state)
