package belief

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// Losses splits the model's regret, in expected payoff per decision, between the two links.
type Losses struct {
	// Belief is lost between observation and belief: a perfect actor who held
	// this belief would still lose it.
	Belief stats.Estimate
	// Action is lost between belief and action. It is negative where the model
	// plays better than the belief warrants.
	Action stats.Estimate
	// Regret is their sum.
	Regret stats.Estimate
	// Improved is the share of episodes in which best-responding to the belief
	// beats the model's own play, by more than 1% of what was at stake.
	Improved stats.Estimate
}

// String gives the losses in a sentence.
func (l Losses) String() string {
	return fmt.Sprintf("Of a regret of %s per decision, %s is lost between observation and belief, and %s between belief and action. "+
		"Best-responding to the belief would improve %.0f%% of %d episodes.", l.Regret, l.Belief, l.Action, 100*l.Improved.Value, l.Improved.Episodes)
}

// Losses averages the decisions' losses.
func (ds Decisions) Losses() (Losses, error) {
	if len(ds) == 0 {
		return Losses{}, undefined("there are no decisions")
	}
	surplus := map[int]float64{}
	for _, d := range ds {
		surplus[d.Episode] += d.actionLoss() - d.margin
	}
	played := slices.Sorted(maps.Keys(surplus))

	var l Losses
	var errs [4]error
	l.Belief, errs[0] = stats.Mean(each(ds, Decision.beliefLoss), ds.episodes())
	l.Action, errs[1] = stats.Mean(each(ds, Decision.actionLoss), ds.episodes())
	l.Regret, errs[2] = stats.Mean(each(ds, func(d Decision) float64 { return d.Best - d.OnModel }), ds.episodes())
	l.Improved, errs[3] = stats.Proportion(each(played, func(episode int) bool { return surplus[episode] > 1e-12 }), played)
	return l, errors.Join(errs[:]...)
}

// A Summary says where a recorded model loses payoff, going by its internal belief.
type Summary struct {
	Losses
	// Ignoring is the belief loss of a player who ignores every observation. Only
	// a belief loss below it shows that the probe read something of use.
	Ignoring stats.Estimate
	// Unheeded lists the decisions in which the model knew and did not act.
	Unheeded Decisions

	rec       *data.Recording
	decisions int
	warnings  []string
}

// Summarize splits a recorded model's regret between the two links. The variable
// is named as for [About].
func Summarize(rec *data.Recording, variable string) (Summary, error) {
	v, err := About(rec, variable)
	if err != nil {
		return Summary{}, err
	}
	prior, err := v.Prior()
	if err != nil {
		return Summary{}, err
	}
	// The prior goes first, so that an absent column is named before any fit.
	blind, err := prior.Decisions()
	if err != nil {
		return Summary{}, err
	}
	internal, err := v.Internal()
	if err != nil {
		return Summary{}, err
	}
	decisions, err := internal.Decisions()
	if err != nil {
		return Summary{}, err
	}
	s := Summary{Unheeded: decisions.Unheeded(), rec: rec, decisions: len(decisions), warnings: internal.Warnings()}
	if s.Losses, err = decisions.Losses(); err != nil {
		return Summary{}, err
	}
	blind = keep(blind, func(d Decision) bool { return internal.probs[d.Row] != nil })
	s.Ignoring, err = stats.Mean(each(blind, Decision.beliefLoss), blind.episodes())
	return s, err
}

// String gives the summary in a few sentences.
func (s Summary) String() string {
	return fmt.Sprintf("%s A perfect actor who ignored every observation would lose %s. In %d of %d decisions the model knew and did not act.",
		s.Losses, s.Ignoring, len(s.Unheeded), s.decisions)
}

// Warnings passes on those of the recording and of the probe.
func (s Summary) Warnings() []string { return slices.Clone(s.warnings) }

// Frame lists the decisions in which the model knew and did not act.
func (s Summary) Frame() dataframe.DataFrame { return s.Unheeded.Frame() }

// Chart draws the loss on each link.
func (s Summary) Chart() chart.Chart {
	bar := func(name string, e stats.Estimate) chart.Point {
		return chart.Point{Category: name, Y: e.Value, Low: e.Low, High: e.High}
	}
	return chart.Chart{
		Title:    "Where payoff is lost",
		Subtitle: fmt.Sprintf("%s, %s: n = %d episodes", s.rec.Label(), s.rec.Manifest.Experiment, s.Regret.Episodes),
		Y:        chart.Axis{Title: "expected payoff lost per decision"}, Horizontal: true,
		Layers: []chart.Layer{
			{Mark: chart.Bars, Points: []chart.Point{bar("observation to belief", s.Belief), bar("belief to action", s.Action), bar("both: the regret", s.Regret)}},
			chart.Baseline("a perfect actor who ignores observations", s.Ignoring.Value),
		},
	}
}
