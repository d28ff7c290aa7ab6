"""Decides which token sequences to run together, and how much of them to compute only once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict


class Read(TypedDict):
    site: str
    token: int
    layers: list[int]
    of: NotRequired[list[int]]
    top: NotRequired[int]
    gradient: NotRequired[bool]


class Edit(TypedDict):
    op: str
    site: str
    token: int
    layer: int
    onward: bool
    heads: NotRequired[list[int]]
    vector: list[float]
    strength: float


class Job(TypedDict):
    tokens: list[int]
    options: list[list[int]]
    reads: list[Read]
    edits: list[Edit]
    toward: int


def source(read: Read) -> str:
    return "residual" if read["site"] == "lens" else read["site"]


@dataclass
class Row:
    """One sequence of a batch: what is wanted of it and, once it has run, what came out."""

    tokens: list[int]
    edits: list[Edit]
    predict: range  # the positions whose logits are wanted
    reads: list[Read] = field(default_factory=list)
    states: dict[tuple[str, int, int], Any] = field(default_factory=dict)  # by site, layer and token
    zeros: dict[tuple[str, int, int], Any] | None = None  # if set, they are added to what is read

    def unedited(self) -> int:
        return min([len(self.tokens), *(edit["token"] for edit in self.edits)])

    def places(self) -> set[tuple[str, int]]:
        """Gives the sites and layers that are read or edited."""
        read = {(source(read), layer) for read in self.reads for layer in read["layers"]}
        return read | {(edit["site"], edit["layer"]) for edit in self.edits}

    def fork(self, blocks: int) -> int:
        """Gives the layer of the residual stream below which nothing is read or edited."""
        return min([blocks, *(layer - (site != "residual") for site, layer in self.places())])

    def skippable(self) -> int:
        """Counts the first tokens that a cache may stand in for."""
        return min([self.unedited(), self.predict.start, *(read["token"] for read in self.reads)])


def common(a: list[int], b: list[int]) -> int:
    return next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def groups(rows: list[Row], pass_cost: int, limit: int) -> Iterator[tuple[list[Row], int]]:
    """Yields batches with the length of their shared prefix.

    A row joins a batch unless that costs more tokens than a pass of its own, which reuses what it
    shares with the row before it. pass_cost is a pass's overhead in tokens; limit bounds a batch's cache.
    """
    group: list[Row] = []
    prefix = longest = 0
    for row in sorted(rows, key=lambda row: row.tokens):
        if group:
            size = len(group)
            shared = min(common(group[-1].tokens, row.tokens), row.skippable())
            new_prefix, new_longest = min(prefix, shared), max(longest, len(row.tokens))
            together = new_prefix + (size + 1) * (new_longest - new_prefix)
            apart = prefix + size * (longest - prefix) + len(row.tokens) - shared + pass_cost
            if together <= apart and (size + 1) * new_longest <= limit:
                group.append(row)
                prefix, longest = new_prefix, new_longest
                continue
            yield group, prefix
        group, prefix, longest = [row], row.skippable(), len(row.tokens)
    if group:
        yield group, prefix
