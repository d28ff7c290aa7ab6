// Package figures draws the figures of three papers from recordings, and sets
// each claim of a paper beside what was measured.
//
//	figure, err := figures.Build("belief-readout")             // the shipped recordings
//	figure, err := figures.Build("belief-readout", "my-llama") // a folder of your own
//
// [IDs] lists the figures. Recordings are found by their experiment, not by the
// name of their folder, and several models show side by side. Where none fits,
// the error is a [*MissingError] with the command that records one.
//
// # Verdicts
//
// Each [Claim] names the range of values that would bear the paper out. One rule
// judges them all: the claim agrees when the whole 95% interval lies inside that
// range, disagrees when it lies wholly outside, and is inconclusive otherwise.
// A verdict is about the recorded model, which is seldom the paper's.
//
// # Planted agents
//
// A planted agent is drawn only where it is asked for, by folder or through
// [Inputs], and is always labelled synthetic.
package figures
