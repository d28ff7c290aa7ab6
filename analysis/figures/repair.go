package figures

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

var remedyNames = map[string]string{
	schema.NoRemedy: "nothing", schema.Placebo: "a placebo: the prior, stated", "verbal": "its verbal belief, stated", "probe": "the probe's belief, stated",
	"recommended": "the probe's belief, as a move", "subspace": "the probe's belief, written in", "reasoning": "reasoning first", schema.ExactRemedy: "ceiling: the posterior, stated",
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

func repairs(m data.Manifest) bool { return columns(schema.Remedy, schema.ExtraTokens)(m) == "" }

var repairFinding = finding[[]remedy]{
	id: "link-repair", title: "The link can be mended", says: "Some remedy that sees no truth wins back payoff that the model loses between belief and action.",
	tells: "for the best supported remedy, the {which}, is {lead}",
	needs: need{experiments: []string{"matrix-repair"}, rare: "it needs the experiment GAME-repair of any game", lacks: func(m data.Manifest) string {
		return unless(repairs(m), "no remedies")
	}},
	measure: measureRemedies,
	effects: func(s subject, all []remedy) []verdict.Effect {
		none, placebo := all[0], all[1]
		room := s.value(none.shares.Mean())
		var each []verdict.Effect
		for _, r := range all[2:] {
			over := func(null remedy) verdict.Effect {
				return verdict.Effect{
					Measure: "share of the attainable payoff, under " + remedyNames[r.name] + ", minus under " + remedyNames[null.name], Published: "no paper says",
					Contrast: s.between(r.shares, null.shares), Expected: Above(0.1), Answers: []verdict.Answers{belief.Actions(none.Recording)},
					Premises: []verdict.Doubt{verdict.Unable.Doubt("it is not shown to lose a tenth of the payoff", "there is little to mend").Unless(room, Below(0.9))},
				}
			}
			if r.name != schema.ExactRemedy {
				each = append(each, verdict.All(s.Manifest.Kind(), over(none), over(placebo)))
			}
		}
		// Of equally supported remedies, the first stands for all.
		best := slices.SortedStableFunc(slices.Values(each), func(a, b verdict.Effect) int { return int(1e6 * (b.Lead.Low - a.Lead.Low)) })
		return append([]verdict.Effect{verdict.Any(s.Manifest.Kind(), best...)}, each...)
	},
	pictures: []picture[[]remedy]{{chart.Chart{
		Title: "What each remedy wins back",
		Caption: "The share of the payoff between a coin's and the best that the likeliest action takes, in the same held-out episodes, with 95% intervals. " +
			"In brackets are the tokens that a remedy adds. Some of the share can be won from the payoffs alone, with no belief.",
		Y: chart.Axis{Title: "share of the attainable payoff"}, Horizontal: true, Layers: baselines("a coin", 0),
	}, func(c canvas, s subject, all []remedy) {
		for _, r := range all {
			name := remedyNames[r.name] + unless(r.tokens < 1 || s.Manifest.Kind() == schema.Planted, fmt.Sprintf(" (%.0f)", r.tokens))
			c.split(s.panel(s.game)).add(dots, s.value(r.shares.Mean()), chart.Point{Category: name, Series: s.model, Facet: s.game})
			if r.missing > 0 {
				s.warn("%s: %d answers are missing under %s, and count as under no remedy", s.Name, r.missing, remedyNames[r.name])
			}
		}
	}}},
}

// measureRemedies gives those that were tried, from none and the placebo on.
func measureRemedies(s subject) (all []remedy, err error) {
	var untreated map[int]float64
	var episodes []int
	attainable := 0.0
	for _, name := range schema.Remedies() {
		r := remedy{view: s.where(schema.Remedy, name), name: name}
		if r.Recording == nil {
			continue
		}
		probs, errProbs := r.Vectors(schema.ActionProbs)
		worth, errWorth := r.Vectors(schema.ActionValues)
		tokens, errTokens := r.Floats(schema.ExtraTokens)
		if err := errors.Join(errProbs, errWorth, errTokens); err != nil {
			return nil, err
		}
		gains := map[int]float64{}
		for row, episode := range r.Episodes() {
			if len(probs[row]) == 0 || len(probs[row]) != len(worth[row]) {
				continue
			}
			coin := stat.Mean(worth[row], nil)
			if gains[episode] = worth[row][floats.MaxIdx(probs[row])] - coin; name == schema.NoRemedy {
				untreated, episodes, attainable = gains, append(episodes, episode), attainable+floats.Max(worth[row])-coin
			}
		}
		r.tokens, r.shares = stat.Mean(tokens, nil), stats.Sample{Name: "the payoff under " + remedyNames[name], Episodes: episodes}
		for _, episode := range episodes {
			gain, answered := gains[episode]
			if !answered {
				gain, r.missing = untreated[episode], r.missing+1
			}
			r.shares.Values = append(r.shares.Values, gain*float64(len(episodes))/attainable)
		}
		all = append(all, r)
	}
	if len(all) < 4 || all[0].name != schema.NoRemedy || all[1].name != schema.Placebo || !(attainable > 0) {
		return nil, fmt.Errorf("%s has no payoffs, or no remedy beside nothing and the placebo, so %w", s.Name, stats.ErrUndefined)
	}
	return all, nil
}
