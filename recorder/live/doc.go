// Package live runs a model from a cell, and looks inside it.
//
//	m := show.Must(live.Open("HuggingFaceTB/SmolLM2-135M-Instruct"))
//	prompt := live.Text("Opponent's moves: X, X, Y, X,", " X", " Y")
//	show.Value(show.Must(m.Lens(prompt)))
//
// [Model.Tokens], [Model.Attention], [Model.Lens] and [Model.Belief] show one
// [Prompt], and [Model.Patch] finds where a [Pair] of them parts ways. Each gives a
// [Result], with a frame and a chart. [Model.Record] turns prompts of your own into a
// recording. [Model.Steer] moves a probed belief in a position of a game.
// [Model.Attribute] estimates a sweep from gradients. [Model.Learn] finds the [Subspace] that
// the model acts on, and [Model.Exchange] and [Model.Erase] try any other.
//
// A game's prompts, and the token at which the belief is read, are those of a
// recording, so a probe fitted on a recording's "belief" states applies as it is.
// docs/inside.md is the manual.
package live
