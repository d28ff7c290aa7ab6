"""Times Transformers on the prompts that the Go benchmark sends, one JSON line each.

Only the forward pass and the copying of states are timed. Tokenising, and
repeating the cached prefix for each row of a batch, are not.
"""

import json
import sys
import time

import torch
import transformers


def main(folder: str, threads: int) -> None:
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    print(json.dumps(f"PyTorch {torch.__version__}, Transformers {transformers.__version__}"), flush=True)
    cache = transformers.DynamicCache()
    for line in sys.stdin:
        request = json.loads(line)
        option = tokenizer(request["option"], add_special_tokens=False).input_ids[0]
        ids = torch.tensor(tokenizer(request["prompts"], add_special_tokens=False).input_ids)
        ids = ids[:, request["cached"] :]
        if request["cached"]:
            cache.batch_repeat_interleave(len(ids))
        else:
            cache = transformers.DynamicCache()
        start = time.perf_counter()
        output = model(ids, past_key_values=cache, output_hidden_states=True, logits_to_keep=1)
        torch.stack([layer[:, -1] for layer in output.hidden_states])
        log_probs = output.logits[:, -1].log_softmax(-1)[:, option].tolist()
        seconds = time.perf_counter() - start
        print(json.dumps({"Seconds": seconds, "Tokens": ids.numel(), "LogProbs": log_probs}), flush=True)


if __name__ == "__main__":
    with torch.inference_mode():
        main(sys.argv[1], int(sys.argv[2]))
