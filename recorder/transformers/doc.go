// Package transformers runs the causal language models of Hugging Face's
// Transformers, on a CPU or on GPUs, and trains LoRA adapters for it.
//
// [Open] starts a Python worker and talks to it over pipes. On first use it
// installs a pinned PyTorch in a private environment, unless [Options.Python]
// or BELIEFSCOPE_PYTHON names an interpreter. Go fetches the model's files; the
// worker neither runs a model's own code nor loads pickled weights unless it is
// told to. It stays offline, except that Transformers fetches its kernels for an
// MXFP4 checkpoint. [Fetch] does all of that ahead of time.
//
// The worker supplies the chat template, the tokenizer and the forward pass.
// Positions, options, thinking and sampling go through the same code as in the
// native back end, so a [model.Query] means the same in both.
//
// [Model.Train] fits an adapter to target distributions over options. One
// worker can train several, and [Model.UseAdapter] switches between them, or
// [Model.WithAdapter] keeps several at hand.
//
// A failed call leaves the model usable, unless the worker died or the call was
// cancelled: every later call then says so.
package transformers
