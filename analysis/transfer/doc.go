// Package transfer asks what tuning a model on one normal-form game does to its
// play in another, and whether an embedding of the games predicts it.
// docs/methods-transfer.md defines each measure.
//
// A [Matrix] of gains comes from a recording of the "transfer" experiment
// ([Measure], or [MeasureBy] for a score that confidence cannot raise) or from a
// file ([LoadMatrix]). [Predict] scores an [Embedding] on it, [Map] draws the games
// in one, and [Place] predicts transfer to and from a game of your own.
package transfer
