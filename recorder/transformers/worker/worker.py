"""Runs a Hugging Face model for recorder/transformers.

A request is a line of JSON on stdin: {"method", "arguments"}. A reply is a line of JSON on stdout,
{"result" or "error", "floats"}, and then that many little-endian f32. Lines with "note" report progress.
"""

import importlib
import json
import os
import sys
import tempfile
import traceback
from typing import Any

# Libraries print. Only replies may reach the real stdout.
REPLIES = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)


def send(header: dict[str, Any], floats: bytes = b"") -> None:
    REPLIES.write(json.dumps(header | {"floats": len(floats) // 4}).encode() + b"\n" + floats)
    REPLIES.flush()


try:
    import lora
    import torch
    import transformers
    from gradient import with_gradients
    from learner import Batch, Learner
    from network import Network, Stream
    from plan import Job
    from text import Text
except ImportError as missing:
    sys.exit(f"{missing}: install torch, transformers, accelerate and peft in {sys.executable}")

DTYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
EXPANDED = {
    "fp8": "Its FP8 weights were expanded, to twice their size or more.\n",
    "mxfp4": "Its MXFP4 weights were expanded, to over three times their size. They stay packed only "
    "without --dtype, on an NVIDIA GPU, with the Python packages kernels and triton.\n",
}


def choose_device(device: str, nvidia: bool) -> str:
    """Never falls back to the CPU where a GPU was asked for, or where the machine has one."""
    cuda, mps = torch.cuda.is_available(), torch.backends.mps.is_available()
    if device == "mps" and not mps:
        raise ValueError(f"PyTorch {torch.__version__} sees no Apple GPU: use cpu")
    if cuda and device.startswith("cuda:") and int(device[5:]) >= (count := torch.cuda.device_count()):
        raise ValueError(f"there is no GPU {device}, as this job sees {count}, counted from 0: use cuda")
    if device in ("cpu", "mps") or cuda:
        return device or "auto"
    if mps and device in ("", "auto"):
        return "mps"
    if nvidia or device not in ("", "auto"):
        raise ValueError(
            f"PyTorch {torch.__version__} (CUDA {torch.version.cuda}) can use no GPU here: check that "
            "this job was given one and that nvidia-smi shows that CUDA version or a later one, "
            "name another PyTorch with --python, or give --device cpu"
        )
    return "cpu"


def check_fits(model: Any) -> None:
    """Accelerate leaves what does not fit on the CPU or the disk, where reads, edits and training fail."""
    if left := sum(weight.nbytes for weight in model.parameters() if weight.is_meta):
        raise MemoryError(f"{left / 1e9:.1f} GB of the weights found no room")


def without_adapter(folder: str, scratch: str) -> str:
    """Transformers would load an adapter that lies beside the weights, and then report on that alone."""
    if "adapter_config.json" not in (names := os.listdir(folder)):
        return folder
    for name in set(names) - {"adapter_config.json"}:
        os.symlink(os.path.join(folder, name), os.path.join(scratch, name))
    return scratch


def loader_for(config: Any) -> Any:
    """Some models that also take images, such as mistral3, are not listed as causal ones."""
    kind = type(config)
    causal = kind in transformers.MODEL_FOR_CAUSAL_LM_MAPPING or hasattr(config, "auto_map")
    if config.is_encoder_decoder or not (causal or kind in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING):
        raise ValueError(f"Transformers has no causal language model of the type {config.model_type}")
    return transformers.AutoModelForCausalLM if causal else transformers.AutoModelForImageTextToText


class Worker:
    """Each public method is a request. It returns JSON, or a tensor to be sent as floats."""

    def open(
        self,
        folder: str,
        device: str,
        nvidia: bool,
        dtype: str,
        remote_code: bool,
        pickle: bool,
        batch_tokens: int,
    ) -> dict[str, Any]:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = choose_device(device, nvidia)
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=remote_code)
        quantisation = getattr(config, "quantization_config", None) or {}
        method = quantisation.get("quant_method", "quantised")
        # MXFP4's kernels run only on CUDA, and only forward. Naming a number type expands the weights to it.
        # FP8's also round the activations, and must be downloaded, so it is always expanded.
        if method == "fp8" or method == "mxfp4" and (dtype or device in ("cpu", "mps")):
            quantisation["dequantize"] = True
        dtype = dtype or ("f32" if device == "cpu" and not quantisation else "bf16")
        self.config, self.remote_code = config, remote_code
        self.texts: list[Text] = []
        with tempfile.TemporaryDirectory() as scratch:
            model, loading = loader_for(config).from_pretrained(
                without_adapter(folder, scratch),
                config=config,
                dtype=DTYPES[dtype],
                device_map=device,
                trust_remote_code=remote_code,
                use_safetensors=None if pickle else True,
                output_loading_info=True,
            )
        if absent := sorted(loading["missing_keys"]):  # Transformers would fill them at random
            raise ValueError(
                f"the checkpoint lacks {len(absent)} weights, such as {absent[0]}: fetch it again"
            )
        # Transformers passes over a kind of quantisation that it does not know, and its scales with it.
        modules = dict(model.named_modules())
        for key in sorted(loading["unexpected_keys"]):
            if ".weight_scale" in key and key.rpartition(".")[0] in modules:
                raise ValueError(f"Transformers cannot apply scales such as {key}: use unquantised weights")
        if method == "fp8":  # the weights that were not quantised come in the type that they were stored in
            for weight in model.parameters():
                weight.data = weight.data.to(DTYPES[dtype])
        check_fits(model)
        self.network = Network(model.eval().requires_grad_(False), batch_tokens)
        if quantisation and getattr(model, "is_quantized", False):
            dtype += "+" + method
        devices = ", ".join(sorted({str(weight.device) for weight in model.parameters()}))
        note = "" if self.network.packed else EXPANDED.get(method, "")
        return self.network.shape | {"dtype": dtype, "device": devices, "note": note}

    def fetch_kernels(self) -> None:
        """Downloads what Transformers runs MXFP4 weights with."""
        kernels = importlib.import_module("kernels")
        kernels.install_kernel("kernels-community/gpt-oss-triton-kernels", version=1)

    def open_tokenizer(self, folder: str) -> dict[str, Any]:
        """Gives the number by which later requests name it. The model's own is loaded only once."""
        if self.texts and folder == self.texts[0].folder:
            return {"number": 0, "startIDs": self.texts[0].start}
        self.texts.append(Text(folder, self.config, self.remote_code))
        return {"number": len(self.texts) - 1, "startIDs": self.texts[-1].start}

    def render(self, number: int, **arguments: Any) -> str:
        return self.texts[number].render(**arguments)

    def tokenize(self, number: int, text: str) -> dict[str, list[int]]:
        return self.texts[number].tokenize(text)

    def detokenize(self, number: int, ids: list[int]) -> str:
        return self.texts[number].detokenize(ids)

    @torch.no_grad()
    def run(self, jobs: list[Job]) -> torch.Tensor:
        """Gives, for each job, its options' log-probabilities and then its states."""
        parts = []
        for job, (logs, states) in zip(jobs, self.network.score(jobs), strict=True):
            parts += [logs, *with_gradients(self.network, job, states)]
        return torch.cat([part.cpu() for part in parts])

    @torch.no_grad()
    def begin(self, jobs: list[Job]) -> torch.Tensor:
        """Gives the logits that follow each job."""
        self.stream = Stream(self.network, jobs)
        return self.stream.logits

    @torch.no_grad()
    def step(self, keep: list[int], tokens: list[int]) -> torch.Tensor:
        """Feeds a token to each row that is kept, and gives their logits. Keeping none frees the batch."""
        if not keep:
            del self.stream
            return torch.empty(0)
        return self.stream.step(keep, tokens)

    def adapt(self, folder: str) -> None:
        lora.use(self.network, folder)

    def enable(self, on: bool) -> None:
        lora.enable(self.network, on)

    def train(self, jobs: list[Job], targets: list[list[float]], settings: lora.Settings, folder: str) -> Any:
        return lora.train(self.network, jobs, targets, settings, folder, lambda note: send({"note": note}))

    def start_learning(self, folder: str, seed: int, state: str) -> None:
        self.learner = Learner(folder, seed, state)

    def learn(self, batch: Batch, rate: float) -> float:
        return self.learner.step(batch, rate)

    def save_learnt(self, folder: str, state: str) -> None:
        self.learner.save(folder, state)


def describe(error: Exception) -> dict[str, Any]:
    traceback.print_exc()
    text = str(error)
    memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
    memory = memory or "out of memory" in text or "can't allocate memory" in text
    return {
        "error": text if type(error) is ValueError else f"{type(error).__name__}: {text}",
        "memory": memory,
    }


def with_empty_lists(fields: dict[str, Any]) -> dict[str, Any]:
    """Go writes an empty list as null."""
    return {name: [] if value is None else value for name, value in fields.items()}


def main() -> None:
    worker = Worker()
    for line in sys.stdin.buffer:
        request = json.loads(line, object_hook=with_empty_lists)
        try:
            result = getattr(worker, request["method"])(**request["arguments"])
            if isinstance(result, torch.Tensor):
                send({}, result.float().cpu().numpy().astype("<f4").tobytes())
            else:
                send({"result": result})
        except Exception as error:
            send(describe(error))
    os._exit(0)  # tearing PyTorch down takes a second and saves nothing


if __name__ == "__main__":
    main()
