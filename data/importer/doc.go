// Package importer makes a recording of data that other code produced: a table
// of decisions and, optionally, a file of activations. docs/own-data.md is the
// manual, and states the limits.
//
// Tables are CSV, TSV, JSON or JSON Lines, gzipped or not. Activations are .npy,
// .npz or safetensors, shaped rows x width or rows x layers x width, or with a
// member per layer. They are streamed, so they may be larger than memory.
// Pickles are never loaded.
//
// [Import] refuses what is ambiguous, and lists what it had to assume in
// [Report.Warnings]. Messages name the flags of `beliefscope import`; each flag
// is the field of [Options] with the same name. A failed import leaves nothing
// behind.
package importer
