// Package data reads and writes recordings: folders that hold a model's
// decisions as rows, the prompts behind them, and its hidden states.
// docs/format.md specifies the files.
//
// # Reading
//
// [Open] takes a path or the name of a recording. Columns come out as slices
// ([Recording.Floats], [Recording.Strings], [Recording.Vectors]) or as a gota
// frame ([Recording.Frame]), and states as gonum matrices ([Recording.States]).
// [Recording.Where], [Recording.Subset], [Recording.With] and [Recording.Read]
// return views, which are recordings too and copy no states.
//
// Rows come in the order of episode, then place in the episode, however they
// were written or merged. Layer 0 is the embedding output, and layer k the
// residual stream after block k, before any final norm. Each file's checksum is
// verified when it is first used, so damage is an error and never a wrong number.
//
// # Writing
//
// [Create] starts or resumes a recording and returns a [Writer], which commits
// whole episodes atomically. [Build] writes one in a single call. Package
// importer makes one from other people's tables and activations.
//
// # Conventions
//
// A hidden variable is a column NAME, with Levels if it is categorical. The
// lists NAME_posterior and NAME_verbal hold the exact and the stated belief, in
// the order of those levels. The strings action and best_action are what the
// model did and what it should have done.
//
// # Whole recordings
//
// [List] finds recordings, [Check] verifies one, [Merge] joins shards, [Pack]
// slims one for sharing, and [Recording.WriteCSV] and [Recording.WriteJSONL]
// export rows.
package data
