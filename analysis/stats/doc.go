// Package stats scores predictions and says how sure a number is.
//
// Rows of one episode are not independent, so every interval and test takes
// the episode of each row and resamples whole episodes. Episode ids may be
// strings or numbers. Results depend on the seed and the data, never on the
// order of the rows.
//
//   - Intervals: [Mean], [Proportion], [Ratio], [Difference] for paired rows,
//     and [Bootstrap] for any other statistic.
//   - Tests: [PairedTest], and [Holm] for many at once.
//   - Classes, given as indices beside one row of probabilities each: [Scores] and [Calibration].
//   - Distributions: [TotalVariation].
//
// Mismatched lengths, NaN and infinity are errors that name the row.
package stats
