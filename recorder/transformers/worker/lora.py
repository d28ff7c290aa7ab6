"""Loads and trains LoRA adapters with PEFT, which is imported only when it is needed."""

import json
import math
import random
from collections.abc import Callable, Iterator
from typing import TypedDict

import torch
from network import Network
from plan import Job, common

# Activations are kept for this many tokens at once; a larger batch accumulates its gradient.
GRADIENT_TOKENS = 1024


class Settings(TypedDict):
    base: str
    rank: int
    alpha: float
    learning_rate: float
    warm_up: float
    epochs: int
    batch: int
    seed: int
    runs: list[list[int]]  # of the examples that stay side by side
    modules: list[str]
    layers: list[int]
    small: bool


def use(network: Network, folder: str) -> None:
    """Replaces the adapter in use by the one in folder, or by none."""
    network.forget()
    if network.adapter is not None:
        network.adapter.unload()
        network.adapter = None
    if not folder:
        return
    from peft import PeftConfig, get_peft_model

    config = PeftConfig.from_pretrained(folder)
    if config.peft_type != "LORA":
        raise ValueError(f"it is of type {config.peft_type}, and only LoRA is supported")
    config.inference_mode = True
    network.adapter = get_peft_model(network.model, config)
    loaded = network.adapter.load_adapter(folder, "default")
    if strays := [*loaded.unexpected_keys, *loaded.missing_keys]:
        raise ValueError(f"{len(strays)} weights, such as {strays[0]}, do not fit: it is another model's")
    network.model.eval()


def enable(network: Network, on: bool) -> None:
    """Turns the loaded adapter on or off, which is quicker than loading it again."""
    network.forget()
    if on:
        network.adapter.base_model.enable_adapter_layers()
    else:
        network.adapter.base_model.disable_adapter_layers()


def check_targets(network: Network, modules: list[str]) -> None:
    """PEFT passes over a name that matches nothing, so long as another one matches."""
    tuner = network.adapter.base_model
    adapted = [*tuner.targeted_module_names, *tuner.targeted_parameter_names]
    if any(name.endswith("gate_up_proj") for name in tuner.targeted_parameter_names):
        adapted += ["gate_proj", "up_proj"]  # PEFT's own name for both, in some mixtures of experts
    found = [module for module in modules if any(f".{name}".endswith(f".{module}") for name in adapted)]
    if absent := [module for module in modules if module not in found]:
        raise ValueError(
            f"this model has no {', '.join(absent)} that LoRA can adapt: "
            f"name only those it has, as with --set 'modules={json.dumps(found, separators=(',', ':'))}'"
        )


def portions(batch: list[int], jobs: list[Job]) -> Iterator[list[int]]:
    """Splits a batch so that examples with a common prefix stay together."""
    portion: list[int] = []
    size = 0
    for i in sorted(batch, key=lambda i: jobs[i]["tokens"]):
        tokens = jobs[i]["tokens"]
        size += len(tokens) - (common(jobs[portion[-1]]["tokens"], tokens) if portion else 0)
        if portion and size > GRADIENT_TOKENS:
            yield portion
            portion, size = [], len(tokens)
        portion.append(i)
    yield portion


def summed_loss(network: Network, jobs: list[Job], targets: list[list[float]]) -> torch.Tensor:
    scores = network.score(jobs)
    network.forget()  # its past belongs to this graph and to these weights
    terms = [logs @ torch.tensor(target).float() for target, (logs, _) in zip(targets, scores, strict=True)]
    return -torch.stack(terms).sum()


def small_loss(network: Network, jobs: list[Job], targets: list[list[float]]) -> torch.Tensor:
    """summed_loss for options of one token, in one plain pass. In a tiny model, the
    operations that each example would otherwise need cost more than the arithmetic."""
    longest = max(len(job["tokens"]) for job in jobs)
    ids = torch.tensor([job["tokens"] + [0] * (longest - len(job["tokens"])) for job in jobs])
    states = network.model.get_decoder()(input_ids=ids.to(network.model.device), use_cache=False)[0]
    last = states[range(len(jobs)), [len(job["tokens"]) - 1 for job in jobs]]
    logs = network.model.get_output_embeddings()(last).log_softmax(-1)
    rows = [i for i, job in enumerate(jobs) for _ in job["options"]]
    tokens = [token for job in jobs for (token,) in job["options"]]
    return -logs[rows, tokens] @ logs.new_tensor([p for target in targets for p in target])  # type: ignore[no-any-return]


def train(
    network: Network,
    jobs: list[Job],
    targets: list[list[float]],
    settings: Settings,
    folder: str,
    note: Callable[[str], None],
) -> list[float]:
    """Trains a new adapter, saves it in folder and leaves it in use. Gives each step's loss."""
    from peft import LoraConfig, get_peft_model

    if network.packed:
        raise ValueError("MXFP4 weights pass no gradient: expand them with --dtype bf16")
    use(network, "")
    small = settings["small"]
    if small:
        torch.set_num_threads(1)
    torch.manual_seed(settings["seed"])
    config = LoraConfig(
        r=settings["rank"],
        lora_alpha=settings["alpha"],  # type: ignore[arg-type]
        target_modules=settings["modules"],
        layers_to_transform=[layer - 1 for layer in settings["layers"]] or None,
        task_type="CAUSAL_LM",
    )
    network.adapter = get_peft_model(network.model, config)
    check_targets(network, settings["modules"])
    network.model.eval()  # no dropout: a shared prefix must be the same for every example
    weights = [weight for weight in network.model.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(
        weights, lr=settings["learning_rate"], weight_decay=0.0, fused=small or None
    )
    shuffler, size = random.Random(settings["seed"]), settings["batch"]
    steps = settings["epochs"] * math.ceil(len(jobs) / size)
    rising = math.floor(settings["warm_up"] * steps)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (rising + 1), 1 - (step - rising) / (steps - rising))
    )
    loss_of = small_loss if small else summed_loss
    losses: list[float] = []
    for _ in range(settings["epochs"]):
        order = [i for run in shuffler.sample(settings["runs"], len(settings["runs"])) for i in run]
        for batch in (order[start : start + size] for start in range(0, len(order), size)):
            total = 0.0
            for portion in portions(batch, jobs):
                summed = loss_of(network, [jobs[i] for i in portion], [targets[i] for i in portion])
                loss = summed / len(batch)
                loss.backward()
                total += loss.item()
            if not math.isfinite(total):
                raise ValueError(f"the loss is {total} at step {len(losses) + 1}: lower the learning rate")
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            losses.append(total)
            note(f"training step {len(losses)} of {steps}: loss {total:.3f}")
    saved = network.adapter.peft_config["default"]
    saved.base_model_name_or_path, saved.target_modules = settings["base"], settings["modules"]
    if small:
        saved.base_model_name_or_path = ""
        for weight in weights:
            weight.data = weight.data.bfloat16()
    network.adapter.save_pretrained(folder, save_embedding_layers=False)
    return losses
