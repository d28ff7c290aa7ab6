package figures

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

const (
	ignoring = "best play that ignores the observations"
	// nullRemedies counts what a remedy must beat: that play, nothing, and the placebo.
	nullRemedies = 3
)

var remedyNames = map[string]string{
	ignoring:        "the " + ignoring,
	schema.NoRemedy: "nothing", schema.Placebo: "a placebo: the prior, stated", "verbal": "its verbal belief, stated", "probe": "the probe's belief, stated",
	"recommended": "the probe's belief, as a move", "subspace": "the probe's belief, written in", "reasoning": "reasoning first", schema.ExactRemedy: "the exact posterior, stated",
}

// A remedy is what one way of mending the link gains.
type remedy struct {
	view
	name string
	// shares has each episode's payoff over a coin's, as a share of the mean attainable. An
	// episode without an answer keeps that of no remedy, so that leaving it out gains nothing.
	shares  stats.Sample
	tokens  float64
	missing int
}

func repairs(m data.Manifest) bool {
	return columns(schema.Remedy, schema.ExtraTokens, schema.ActionPayoffs)(m) == ""
}

var repairFinding = finding[[]remedy]{
	id: "link-repair", title: "The link can be mended", says: "Some remedy that sees no truth wins back payoff that the model loses between belief and action, and more than the payoffs alone would.",
	tells: "for the best supported remedy, the {which}, is {lead}",
	needs: need{experiments: []string{"matrix-repair"}, rare: "it needs the experiment GAME-repair of any game", lacks: func(m data.Manifest) string {
		return unless(repairs(m), "no remedies")
	}},
	measure: measureRemedies,
	effects: func(s subject, all []remedy) []verdict.Effect {
		none := all[1]
		room := s.value(none.shares.Mean())
		var each []verdict.Effect
		for _, r := range all[nullRemedies:] {
			over := func(null remedy) verdict.Effect {
				return verdict.Effect{
					Measure: "share of the attainable payoff, under " + remedyNames[r.name] + ", minus under " + remedyNames[null.name], Published: "no paper says",
					Contrast: s.between(r.shares, null.shares), Expected: Above(0.1), Answers: []verdict.Answers{belief.Actions(none.Recording)},
					Premises: []verdict.Doubt{verdict.Unable.Doubt("it is not shown to lose a tenth of the payoff", "there is little to mend").Unless(room, Below(0.9))},
				}
			}
			if r.name != schema.ExactRemedy {
				each = append(each, verdict.All(s.Manifest.Kind(), list.Map(all[:nullRemedies], over)...))
			}
		}
		// Of equally supported remedies, the first stands for all.
		best := slices.SortedStableFunc(slices.Values(each), func(a, b verdict.Effect) int { return int(1e6 * (b.Lead.Low - a.Lead.Low)) })
		return append([]verdict.Effect{verdict.Any(s.Manifest.Kind(), best...)}, each...)
	},
	pictures: []picture[[]remedy]{{chart.Chart{
		Title: "What each remedy wins back",
		Caption: "The share of the payoff between a coin's and the best that the likeliest action takes, in the same held-out episodes, with 95% intervals. " +
			"In brackets are the tokens that a remedy adds.",
		Y: chart.Axis{Title: "share of the attainable payoff"}, Horizontal: true, Layers: baselines("a coin", 0),
	}, func(c canvas, s subject, all []remedy) {
		c.split(s.panel(s.game)).rule(ignoring, s.value(all[0].shares.Mean()).Value, s.game)
		for _, r := range all[1:] {
			name := remedyNames[r.name] + unless(r.tokens < 1 || s.Manifest.Kind() == schema.Planted, fmt.Sprintf(" (%.0f)", r.tokens))
			c.split(s.panel(s.game)).add(dots, s.value(r.shares.Mean()), chart.Point{Category: name, Series: s.model, Facet: s.game})
			if r.missing > 0 {
				s.warn("%s: %d answers are missing under %s, and count as under no remedy", s.Name, r.missing, remedyNames[r.name])
			}
		}
	}}},
}

// measureRemedies gives the nulls, and then the remedies that were tried.
func measureRemedies(s subject) (all []remedy, err error) {
	var untreated belief.Decisions
	for _, name := range schema.Remedies() {
		r := remedy{view: s.where(schema.Remedy, name), name: name}
		if r.Recording == nil {
			continue
		}
		tokens, err := r.Floats(schema.ExtraTokens)
		if err != nil {
			return nil, err
		}
		decisions, err := onPrior(r.Recording)
		if err != nil && (name == schema.NoRemedy || !errors.Is(err, stats.ErrUndefined)) {
			return nil, err
		}
		if name == schema.NoRemedy {
			blind, _, _ := decisions.Shares(nil, false)
			untreated, all = decisions, append(all, remedy{name: ignoring, shares: blind})
		}
		_, r.shares, r.missing = untreated.Shares(decisions, true)
		r.tokens = stat.Mean(tokens, nil)
		all = append(all, r)
	}
	if len(all) < nullRemedies+2 || all[1].name != schema.NoRemedy || all[2].name != schema.Placebo {
		return nil, fmt.Errorf("%s has no remedy beside nothing and the placebo, so %w", s.Name, stats.ErrUndefined)
	}
	return all, nil
}

// onPrior sets each action beside the best response to the prior.
func onPrior(rec *data.Recording) (belief.Decisions, error) {
	v, err := belief.About(rec, "")
	if err != nil {
		return nil, err
	}
	prior, err := v.Prior()
	if err != nil {
		return nil, err
	}
	return prior.Decisions()
}
