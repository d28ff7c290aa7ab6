// Package native runs Llama, Qwen2, Qwen3 and SmolLM3 checkpoints on a CPU, with
// nothing but Go.
//
//	m, err := native.Open(ctx, "HuggingFaceTB/SmolLM2-135M-Instruct", native.Options{})
//	answers, err := m.Ask(ctx, queries)
//
// # Checkpoints
//
// A checkpoint is a Hugging Face hub name or a folder with config.json,
// tokenizer.json and one or several safetensors files in bf16, f16 or f32.
// Llama 3.1's and linear RoPE scaling are supported, and so are plain PEFT LoRA
// adapters. Anything else, such as quantised weights, sliding windows or a
// mixture of experts, is refused with a pointer to the transformers back end.
//
// # Arithmetic
//
// By default all arithmetic is float32. [Options.DType] rounds the weights and
// inputs of the blocks' linear layers, to bfloat16 or to bytes. The residual stream,
// attention, reads, edits and logits stay float32. docs/models.md gives the errors.
// In int8, a token that is read or scored is computed more finely than later tokens
// see it, so putting back a state that was read changes the answer by rounding.
//
// In every type, an answer is the same to the last bit whatever else is in its
// batch, whatever was asked before, and on any number of cores. In f32 and int8,
// processors with AVX2 and with AVX-512 agree with each other; arm64 differs
// from them by rounding. Without any of these the code is plain Go, and slow.
//
// # Asking efficiently
//
// Tokens that queries have in common from the start are computed once, within
// a call and between calls, and an edit ends the sharing only from its own token
// on. Put what varies last. Ask for many queries in one call: their tokens, and
// each step of their generation, then share one pass over the weights.
//
// Queries of one call that differ only in their edits also share the layers below
// those. A query that only reads stops at its last token and its highest layer,
// and a later one goes on from there.
//
// # Tuning
//
// For the experiments that ask, it trains LoRA adapters of its last blocks. The layer below those is
// computed once for each token, and is kept from one adapter to the next for the questions that test them.
// In int8, the tuned blocks round twice only the inputs of queries, keys and values.
//
// # Memory
//
// bf16 weights take their size on disk. f16 weights, and any that an adapter
// changes, are held as float32. In int8, a block's weight takes 8.5 bits. The prefix
// cache fills up to 12,288 tokens or 2 GiB (600 MiB in int8), whichever is less, and
// grows past that only when the queries being answered need it. Close returns all of it to the system.
package native
