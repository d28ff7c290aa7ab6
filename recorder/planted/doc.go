// Package planted provides synthetic agents whose gaps are set by dials.
//
// A planted agent is no language model. It never reads the prompt: it takes the
// exact situation from a query's Facts, distorts it as its dials say, and
// writes the result into made-up hidden states. It passes through the same
// experiments, format and analysis as a real model, and so shows that a
// measurement finds what is there, and nothing when nothing is. Its recordings
// are labelled synthetic.
//
// The states are causal. What the agent says and does is computed from its last
// layer, so an edit to an earlier one carries through.
package planted
