// Package belief measures the two links of strategic play: from what a model
// saw to what it believes, and from what it believes to what it does.
//
// Start from a hidden [Variable], take a [Belief] about it, and measure that:
//
//	v, err := belief.About(rec, "opponent_type")
//	internal, err := v.Internal()        // what a held-out probe reads
//	accuracy, err := internal.Accuracy()
//
// Every belief has the same measures, whether it is internal, verbal, exact or
// one of your own ([Variable.Custom]):
//
//   - [Belief.Accuracy], [Belief.Lead] and [Belief.Scaled]: is it right?
//   - [Belief.Weights]: does each round count as it should?
//   - [Belief.Updates]: does it change as Bayes' rule says?
//   - [Belief.Decisions]: would acting on it pay, and does the model?
//
// [Summarize] goes from a recording to the payoff lost on each link in one call.
// [Intervention] measures what an edit to the belief does to the action, and
// [FirstListed] the pull of the first option.
//
// A measure means something only beside a subject that lacks the effect.
// [Belief.Blind] ignores the observations, [Belief.Twin] is a perfect Bayesian with
// the same voice, and [Belief.Matched] is one read through as noisy a probe.
// [Belief.Calibrated] takes out a preference for one label, and [Belief.OnNewStates]
// rules out rote learning.
//
// Intervals are 95% and resample whole episodes. A row without a belief is left
// out, never filled in.
//
// # Your own data
//
// Measures find their columns by the names in package schema, so they work on
// imported data too. A measure needs only the columns that it uses, and names any
// that is absent. docs/methods.md defines each measure, and docs/format.md each column.
package belief
