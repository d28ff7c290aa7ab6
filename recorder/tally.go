package recorder

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// tally counts what a model is asked, and how well it answers.
type tally struct {
	model.Model
	tokens int
	usage  model.Usage
	// kinds tells questions with options apart by their lead, so that one kind cannot hide another.
	kinds map[string]answered
}

type answered struct {
	asked, missing int
	// mass sums the probability on the options, over the answers that are not missing.
	mass float64
}

func (t *tally) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	answers, err := t.Model.Ask(ctx, queries)
	for i, a := range answers[:min(len(answers), len(queries))] {
		t.tokens += a.Tokens
		addUsage(&t.usage, a.Usage, 1)
		if len(queries[i].Options) == 0 {
			continue
		}
		kind := t.kinds[queries[i].Lead]
		kind.asked++
		if probs, mass := ask.Probabilities(a); probs == nil {
			kind.missing++
		} else {
			kind.mass += mass
		}
		t.kinds[queries[i].Lead] = kind
	}
	return answers, err
}

// hopeless refuses to go on once clearly most answers of a kind are missing: by two standard errors.
func (t *tally) hopeless(o Options) error {
	for _, lead := range slices.Sorted(maps.Keys(t.kinds)) {
		if k := t.kinds[lead]; float64(k.missing) > float64(k.asked)/2+math.Sqrt(float64(k.asked)) {
			return fmt.Errorf("%d of the %d answers that begin %q are missing, so the run stops: %s", k.missing, k.asked, lead, whyMissing(o))
		}
	}
	return nil
}

func whyMissing(o Options) string {
	for flag, tokens := range map[string]int{"--think": o.Think, "--reason": o.Reason} {
		if tokens > 0 {
			return fmt.Sprintf("the reasoning did not finish in %d tokens, or the model refused; raise %s, in a new folder", tokens, flag)
		}
	}
	return "the model refused, was filtered, reasoned unasked or named no option; read a prompt with --dry-run, and try --think or another wording"
}

// report says how much of the probability fell on the options, and how many answers are missing.
func (t *tally) report(o Options) {
	w := o.Progress
	var all answered
	for _, lead := range slices.Sorted(maps.Keys(t.kinds)) {
		k := t.kinds[lead]
		all = answered{all.asked + k.asked, all.missing + k.missing, all.mass + k.mass}
		if mass := k.mass / float64(k.asked-k.missing); mass < 0.5 && !t.Info().Untrained {
			fmt.Fprintf(w, "warning: after %q only %.0f%% of the probability fell on the options, so their shares may not be the model's answer; "+
				"a lead that ends in an opening quote usually mends that (--set wording=FILE)\n", lead, 100*mass)
		}
	}
	if given := all.asked - all.missing; given > 0 && !t.Info().Synthetic {
		fmt.Fprintf(w, "%.0f%% of the probability fell on the options, over %d answers.\n", 100*all.mass/float64(given), given)
	}
	if all.missing > 0 {
		fmt.Fprintf(w, "warning: %d of %d answers are missing: %s\n", all.missing, all.asked, whyMissing(o))
	}
}
