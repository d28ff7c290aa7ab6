"""Gradients of an option's log-odds with respect to the states that a job reads."""

import torch
from network import Network
from plan import Job, Row
from torch import Tensor


def with_gradients(network: Network, job: Job, states: list[Tensor]) -> list[Tensor]:
    """Puts a gradient in the place of each state whose read asks for one."""
    reads = [read for read in job["reads"] or [] if read.get("gradient")]
    if not reads:
        return states
    # A zero is added to each such state. Every option's sequence shares it, and so sums its gradient.
    zeros: dict[tuple[str, int, int], Tensor] = {}
    size, tables, logs = len(job["tokens"]), dict[tuple[int, ...], Tensor](), []
    with torch.enable_grad():  # type: ignore[no-untyped-call]
        for option in job["options"]:
            if (start := tuple(option[:-1])) not in tables:
                row = Row([*job["tokens"], *start], job["edits"], range(size - 1, size + len(start)), reads)
                row.zeros = zeros
                tables[start] = network.forward([row], [0], [])[0][0].log_softmax(-1)
            logs.append(tables[start][list(range(len(option))), option].sum())
        odds = logs.pop(job["toward"]) - torch.stack(logs).logsumexp(0)
        found = torch.autograd.grad(odds, list(zeros.values()), materialize_grads=True)
    gradients = dict(zip(zeros, found, strict=True))
    asked = [(read, layer) for read in job["reads"] for layer in read["layers"]]
    return [
        gradients[read["site"], layer, read["token"]].flatten() if read.get("gradient") else state
        for (read, layer), state in zip(asked, states, strict=True)
    ]
