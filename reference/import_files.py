"""Writes the importer's test files with NumPy, safetensors, pandas and PyArrow.

Every file of activations holds 100 * row + 10 * layer + column - 128 for 4 rows, 3 layers and 5 columns,
which all four number types store exactly. Run from the repository root: python reference/import_files.py
"""

import datetime
import decimal
import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import torch
from safetensors.torch import save_file

ARRAYS = Path("data/importer/testdata")
TABLES = Path("internal/table/testdata")


def write_arrays() -> None:
    row, layer, column = np.indices((4, 3, 5))
    states = (100 * row + 10 * layer + column - 128).astype("f4")
    bf16 = torch.from_numpy(states).bfloat16()
    shuffle = [2, 0, 3, 1]
    ids = np.array(["007", "b", "c", "é"])

    np.save(ARRAYS / "f32.npy", states)
    np.save(ARRAYS / "f16-big-endian.npy", states.astype(">f2"))
    np.save(ARRAYS / "f64-fortran-big-endian.npy", np.asfortranarray(states.astype(">f8")))
    np.save(ARRAYS / "one-layer-fortran.npy", np.asfortranarray(states[:, 0]))
    np.save(ARRAYS / "bf16-void.npy", bf16.view(torch.int16).numpy().view("V2"))
    np.savez_compressed(
        ARRAYS / "shuffled.npz", states=states[shuffle], ids=ids[shuffle], notes=np.array([{}], dtype=object)
    )
    np.savez(ARRAYS / "per-layer.npz", h10=states[:, 2], h1=states[:, 0], h2=states[:, 1])
    per_layer = {f"blocks.{k}.resid": bf16[shuffle, k].contiguous() for k in range(3)}
    save_file(per_layer | {"number": torch.tensor(shuffle) - 1}, ARRAYS / "shuffled.safetensors")

    np.save(ARRAYS / "layers-first.npy", states.transpose(1, 0, 2))
    np.savez(ARRAYS / "two.npz", before=states, after=states)
    np.savez(ARRAYS / "repeated-ids.npz", states=states, ids=ids[[0, 1, 1, 3]])
    np.save(ARRAYS / "objects.npy", np.array([[1.0], [1.0, 2.0], [], []], dtype=object))
    (ARRAYS / "states.pkl").write_bytes(pickle.dumps([1.0]))
    torch.save(bf16, ARRAYS / "states.pt")
    states[2, 1, 3] = np.nan
    np.save(ARRAYS / "nan.npy", states)


def write_tables() -> None:
    frame = pd.DataFrame(
        {
            "round": [1, 2, 1],
            "subject": ["007", "007", "012"],
            "p": [0.25, None, -1234.5],
            "said": ['café, "yes"', "=1+1", "NA"],
            "ok": [True, False, True],
            "belief": [[0.5, 0.5], None, [1.0, 0.0]],
        }
    )
    frame.to_csv(TABLES / "pandas.csv", index=False)
    frame.to_csv(TABLES / "pandas-german.csv", index=False, sep=";", decimal=",", encoding="utf-8-sig")
    frame.to_csv(TABLES / "pandas-utf16.tsv", index=False, sep="\t", encoding="utf-16")
    frame.to_json(
        TABLES / "pandas.jsonl.gz", orient="records", lines=True, compression={"method": "gzip", "mtime": 0}
    )
    for orient in ["records", "columns", "index", "split"]:
        frame.to_json(TABLES / f"pandas-{orient}.json", orient=orient)
    frame.to_parquet(TABLES / "pandas.parquet", index=False)
    types = {
        "day": [datetime.date(2024, 1, 31), None],
        "time": pa.array([datetime.datetime(2024, 1, 31, 12, 30, 1, 500000), None], pa.timestamp("ms")),
        "money": [decimal.Decimal("-12.34"), None],
        "seed": pa.array([2**64 - 1, 1], pa.uint64()),
        "half": pa.array(np.array([0.5, -np.inf], "f2")),
        "single": pa.array([0.1, np.nan], pa.float32()),
        "kind": pa.array(["a", "b"]).dictionary_encode(),
        "words": [[], ["x", "y"]],
        "model": [{"name": "m", "size": 1}, None],
    }
    pq.write_table(
        pa.table(types), TABLES / "types.parquet", compression="zstd", row_group_size=1, store_schema=False
    )


def write_nested() -> None:
    """Writes lists, maps and Datasets' class labels, and beside them what PyArrow reads back."""
    turn = pa.struct([("move", pa.string()), ("cards", pa.list_(pa.int64()))])
    nested = pa.table(
        {
            "turns": pa.array(
                [[{"move": "bet", "cards": [1, None]}, None, {"move": None, "cards": []}], [], None],
                pa.list_(turn),
            ),
            "said": pa.array([[("K", 0.75), ("J", None)], [], None], pa.map_(pa.string(), pa.float64())),
            "grid": [[[1, 2], [], None, [3]], [[4]], None],
        }
    )
    pq.write_table(nested, TABLES / "nested.parquet", row_group_size=2, store_schema=False)
    rows = pq.read_table(TABLES / "nested.parquet").to_pylist(maps_as_pydicts="strict")
    (TABLES / "nested.json").write_text(json.dumps(rows) + "\n")

    label = {"names": ["low", "high"], "_type": "ClassLabel"}
    features = {
        "label": label,
        "tags": {"feature": label, "_type": "List"},
        "n": {"dtype": "int64", "_type": "Value"},
    }
    classes = pa.table({"label": [1, -1, 0], "tags": [[0, 1], [], [1]], "n": [1, -1, 0]})
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(classes.replace_schema_metadata(metadata), TABLES / "classes.parquet")


if __name__ == "__main__":
    for folder in (ARRAYS, TABLES):
        folder.mkdir(parents=True, exist_ok=True)
    write_arrays()
    write_tables()
    write_nested()
