// Package importer makes a recording of data that other code produced: a table
// of decisions and, optionally, a file of activations. docs/own-data.md is the
// manual, and states the limits.
//
// Tables are CSV, TSV, JSON or JSON Lines, gzipped or not. Activations are .npy,
// .npz or safetensors, shaped rows x width or rows x layers x width, or with a
// member or a file per layer, or a file per batch.
// They are streamed, so they may be larger than memory.
// Pickles are never loaded.
//
// [Import] refuses what is ambiguous, and lists what it had to assume in
// [Report.Warnings]. Each field of [Options] is a flag of `beliefscope import`,
// whose messages name the flag in its place. A failed import leaves nothing behind.
package importer
