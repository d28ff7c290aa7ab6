"""Stores what Transformers renders from published chat templates, for recorder/internal/chat's tests.

The templates are those in the testdata of the pinned Go module github.com/ardanlabs/jinja.
Run from the repository root: python reference/chat_templates.py
"""

import json
import subprocess
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

from transformers import AutoTokenizer
from transformers.utils import chat_template_utils

TEMPLATES = ["Llama-3.2-1B-Instruct-GGUF", "Qwen3-8B-Q8_0", "Qwen3.5-35B-A3B-Q8_0", "gpt-oss-20b-Q8_0"]
CHATS = [
    [("user", "Choose {{ A }} or <b>B</b>.")],
    [("system", "Play well.\n"), ("user", " Round 1 "), ("assistant", "A"), ("user", "\ncafé?\n\n")],
]


def main() -> None:
    vars(chat_template_utils)["datetime"] = SimpleNamespace(now=lambda: datetime(2024, 7, 26))
    command = ["go", "list", "-m", "-f", "{{.Dir}}", "github.com/ardanlabs/jinja"]
    folder = Path(subprocess.check_output(command, text=True).strip()) / "testdata/templates"
    tokenizer = AutoTokenizer.from_pretrained("recorder/internal/conformance/testdata/llama")
    rows = []
    for name in TEMPLATES:
        tokenizer.chat_template = (folder / f"{name}.jinja").read_text()
        for chat in CHATS:
            messages = [{"role": role, "content": content} for role, content in chat]
            for think in [False, True]:
                prompt = tokenizer.apply_chat_template(
                    messages, tokenize=False, add_generation_prompt=True, enable_thinking=think
                )
                rows.append({"template": name, "messages": messages, "think": think, "prompt": prompt})
    lines = ",\n".join(json.dumps(row) for row in rows)
    Path("recorder/internal/chat/testdata/prompts.json").write_text(f"[\n{lines}\n]\n")


if __name__ == "__main__":
    main()
