"""Times PyTorch or llama.cpp on the prompts that the Go benchmark sends, one JSON line each.

Only the model's own work is timed: not tokenising, nor repeating a cached prefix for
each row of a batch. PyTorch also copies out its hidden states, as Beliefscope does.
llama.cpp has none to give.
"""

import json
import re
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy
import torch
import transformers


class PyTorch:
    def __init__(self, folder: str, threads: int, dtype: torch.dtype) -> None:
        torch.set_num_threads(threads)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=dtype)
        self.version = f"PyTorch {torch.__version__}, Transformers {transformers.__version__}"

    def forget(self) -> None:
        self.cache = transformers.DynamicCache()

    def branch(self, count: int) -> None:
        self.cache.batch_repeat_interleave(count)

    def run(self, rows: list[list[int]], _start: int) -> torch.Tensor:
        output = self.model(
            torch.tensor(rows), past_key_values=self.cache, output_hidden_states=True, logits_to_keep=1
        )
        torch.stack([layer[:, -1] for layer in output.hidden_states])
        return output.logits[:, -1].float()


class LlamaCpp:
    def __init__(self, folder: str, threads: int) -> None:
        import llama_cpp as api

        torch.set_num_threads(1)
        self.api, self.vocabulary = api, transformers.AutoConfig.from_pretrained(folder).vocab_size
        api.llama_backend_init()
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "model.gguf")
            write_q8_0(folder, path)
            model = api.llama_model_load_from_file(bytes(path), api.llama_model_default_params())
        params = api.llama_context_default_params()
        params.n_ctx, params.n_seq_max, params.kv_unified = 8192, 24, True
        params.n_batch = params.n_ctx
        params.n_threads = params.n_threads_batch = threads
        self.context = api.llama_init_from_model(model, params)
        self.memory, self.batch = api.llama_get_memory(self.context), api.llama_batch_init(8192, 0, 1)
        built_for = re.findall(r"(\w+) = 1", api.llama_print_system_info().decode())
        self.version = f"llama-cpp-python {api.__version__}, built with {' '.join(built_for)}"

    def forget(self) -> None:
        self.api.llama_memory_clear(self.memory, False)

    def branch(self, count: int) -> None:
        for sequence in range(1, count):
            self.api.llama_memory_seq_cp(self.memory, 0, sequence, -1, -1)

    def run(self, rows: list[list[int]], start: int) -> torch.Tensor:
        batch, length = self.batch, len(rows[0])
        batch.n_tokens = len(rows) * length
        for i in range(batch.n_tokens):
            sequence, place = divmod(i, length)
            batch.token[i], batch.pos[i] = rows[sequence][place], start + place
            batch.n_seq_id[i], batch.seq_id[i][0], batch.logits[i] = 1, sequence, place == length - 1
        if status := self.api.llama_decode(self.context, batch):
            raise RuntimeError(f"llama_decode gave {status}")
        logits = self.api.llama_get_logits(self.context)
        return torch.from_numpy(numpy.ctypeslib.as_array(logits, (len(rows), self.vocabulary)))


def write_q8_0(folder: str, path: Path) -> None:
    """Writes a Llama or SmolLM3 checkpoint in llama.cpp's format, without its tokenizer."""
    import gguf

    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="auto")
    config: Any = model.config
    writer = gguf.GGUFWriter(path, config.model_type)
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(config.vocab_size)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    q8_0 = gguf.GGMLQuantizationType.Q8_0
    for name, weights in model.named_parameters():
        if "q_proj" in name or "k_proj" in name:  # llama.cpp rotates neighbours, not halves
            weights = weights.reshape(
                -1, 2, config.hidden_size // config.num_attention_heads // 2, config.hidden_size
            )
            weights = weights.transpose(1, 2).reshape(-1, config.hidden_size)
        values, theirs = weights.float().numpy(), names.get_name(name, try_suffixes=[".weight"])
        if values.ndim == 1:
            writer.add_tensor(theirs, values)
        else:
            writer.add_tensor(theirs, gguf.quantize(values, q8_0), raw_dtype=q8_0)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def main(folder: str, threads: int, mode: str) -> None:
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    dtypes = {"f32": torch.float32, "bf16": torch.bfloat16}
    peer = PyTorch(folder, threads, dtypes[mode]) if mode in dtypes else LlamaCpp(folder, threads)
    print(json.dumps(peer.version), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        cached = request["Cached"]
        option = tokenizer(request["Option"], add_special_tokens=False).input_ids[0]
        rows = [ids[cached:] for ids in tokenizer(request["Prompts"], add_special_tokens=False).input_ids]
        if cached:
            peer.branch(len(rows))
        else:
            peer.forget()
        start = time.perf_counter()
        logits = peer.run(rows, cached)
        log_probs = logits.log_softmax(-1)[:, option].tolist()
        if request["Warm"]:
            start = time.perf_counter()
        for place in range(len(rows[0]), len(rows[0]) + request["Generate"] - 1):
            logits = peer.run(logits.argmax(-1, keepdim=True).tolist(), place)
        seconds = time.perf_counter() - start
        tokens = len(rows) * (request["Generate"] or len(rows[0]))
        print(json.dumps({"Seconds": seconds, "Tokens": tokens, "LogProbs": log_probs}), flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        main(sys.argv[1], int(sys.argv[2]), sys.argv[3])
