// Package frame filters, groups, summarises, sorts, joins, reshapes and saves
// gota frames. Use it in place of gota's own methods of the same names, which
// can give a wrong answer without an error.
//
//	late, err := frame.Filter(rec.Frame(), frame.Is("step", ">=", 10))
//	table, err := frame.Summarise(late, frame.By("action"), frame.Mean("payoff"))
//
// The same conditions select the rows of a recording, for a probe or a measure:
//
//	view, err := frame.Where(rec, frame.Is("step", ">=", 10))
//
// Every function returns a new frame and leaves its argument alone. A frame
// that carries an error gives that error back, and a misspelt column is an
// error that lists the real ones. Work is linear, or n log n, in the rows.
//
// A value is missing if gota calls it NA, as it does a NaN. Missing values
// fail every comparison, sort last, form a group of their own, match nothing
// in a join, and are left out of summaries, which then say how many were.
//
// Rows of one episode are not independent, so the interval of a [Mean]
// resamples whole episodes.
package frame
