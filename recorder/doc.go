// Package recorder puts a model through an experiment and writes a recording.
//
// An [Experiment] says what one episode is; [Record] does the rest: seeds,
// batching, progress, shards and resuming. Package experiments holds the
// built-in ones, and makes one of any games.Game.
//
// An episode depends on the seed and its index alone. A run that was killed and
// resumed, or split into shards and merged, therefore gives the rows of a plain
// run, and recordings of two models with one seed are paired episode by episode.
package recorder
