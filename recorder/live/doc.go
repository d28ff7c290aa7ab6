// Package live runs a model from a cell: put it in a position of a game, read
// its belief with a saved probe, steer that belief, and watch the action.
//
//	m := show.Must(live.Open("HuggingFaceTB/SmolLM2-135M-Instruct"))
//	position := show.Must(live.Position(matrix.Repeated{}, 1))
//	show.Frame(show.Must(m.Steer(position, saved, "red", -8, -4, 0, 4, 8)))
//
// Prompts, and the token at which the belief is read, are those of a recording,
// so a probe fitted on a recording's "belief" states applies as it is.
package live
