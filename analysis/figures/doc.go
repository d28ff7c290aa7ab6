// Package figures draws the figures of three papers from recordings, and sets
// each claim of a paper beside what was measured.
//
//	figure, err := figures.Build("belief-readout")             // the shipped recordings
//	figure, err := figures.Build("belief-readout", "my-llama") // a folder of your own
//
// [IDs] lists the figures. The Broken Links figures take any recording, of any game,
// that holds what they read, and name one that does not. Several models show side
// by side. Where none fits, the error is a [*MissingError] with the command that
// records one.
//
// # Verdicts
//
// Each [Claim] names the range of values that would bear the paper out. It agrees
// when the whole 95% interval lies inside that range, disagrees when it lies wholly
// outside, and is inconclusive otherwise. It is uninformative when there is a
// [Doubt], such as that a subject without the effect would agree too. One claim
// decides each finding, for each game and subject. A verdict is about the recorded
// model, which is seldom the paper's, so a paper's number is only a [Comparison].
//
// [New] makes a figure of your own from a chart and claims.
//
// # Planted agents and trained players
//
// Either is drawn only where it is asked for, by folder or through [Inputs], and is
// always labelled: as synthetic, or as a trained player.
package figures
