package belief

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// Losses splits the model's regret, in expected payoff per decision, between the two links.
type Losses struct {
	// Belief is lost between observation and belief: a perfect actor who held
	// this belief would still lose it.
	Belief stats.Estimate
	// Action is lost between belief and action. It is negative where the model
	// plays better than the belief warrants.
	Action stats.Estimate
	// Choice is the part of Action that the model's likeliest action would lose, and
	// Softness the rest: the cost of giving other actions some probability.
	Choice, Softness stats.Estimate
	// Regret is the sum of Belief and Action.
	Regret stats.Estimate
	// Improved is the share of episodes in which best-responding to the belief
	// beats the model's likeliest action, by more than 1% of what was at stake.
	Improved stats.Estimate
}

// String gives the losses in a sentence.
func (l Losses) String() string {
	return fmt.Sprintf("Of a regret of %s per decision, %s would remain under the best response to the belief. The model's likeliest action loses %s more, "+
		"and giving other actions some probability %s. Best-responding to the belief would beat the likeliest action in %.0f%% of %d episodes.",
		l.Regret, l.Belief, l.Choice, l.Softness, 100*l.Improved.Value, l.Improved.Episodes)
}

// Losses averages the decisions' losses.
func (ds Decisions) Losses() (Losses, error) {
	if len(ds) == 0 {
		return Losses{}, undefined("there are no decisions")
	}
	surplus := map[int]float64{}
	for _, d := range ds {
		surplus[d.Episode] += d.choiceLoss() - d.margin
	}
	played := slices.Sorted(maps.Keys(surplus))

	var l Losses
	var errs [6]error
	l.Belief, errs[0] = stats.Mean(list.Map(ds, Decision.beliefLoss), ds.episodes())
	l.Action, errs[1] = stats.Mean(list.Map(ds, Decision.actionLoss), ds.episodes())
	l.Regret, errs[2] = stats.Mean(list.Map(ds, func(d Decision) float64 { return d.Best - d.OnModel }), ds.episodes())
	l.Improved, errs[3] = stats.Proportion(list.Map(played, func(episode int) bool { return surplus[episode] > 1e-12 }), played)
	l.Choice, errs[4] = stats.Mean(list.Map(ds, Decision.choiceLoss), ds.episodes())
	l.Softness, errs[5] = stats.Mean(list.Map(ds, func(d Decision) float64 { return d.onFavoured - d.OnModel }), ds.episodes())
	return l, errors.Join(errs[:]...)
}

// A Summary says where a recorded model loses payoff, going by one of its beliefs.
type Summary struct {
	Losses
	// Ignoring is the belief loss of a player who ignores every observation, and
	// Informed is that minus the belief loss. Only if it is above 0 does the belief
	// hold something of use.
	Ignoring, Informed stats.Estimate
	// Coin is the regret of a player who picks at random.
	Coin stats.Estimate
	// Unheeded lists the decisions in which the model knew and did not act.
	Unheeded Decisions
	// Gap is the claim that the link from belief to action is broken. The figure
	// action-payoff judges the same, and adds the untrained network that a probe must beat.
	Gap verdict.Effect

	rec       *data.Recording
	decisions int
	warnings  []string
}

// Summarize splits a recorded model's regret between the two links, going by its
// internal belief. The variable is named as for [About].
func Summarize(rec *data.Recording, variable string) (Summary, error) {
	v, err := About(rec, variable)
	if err != nil {
		return Summary{}, err
	}
	// An absent column is named before any fit.
	if _, err := v.Majority().Decisions(); err != nil {
		return Summary{}, err
	}
	internal, err := v.Internal()
	if err != nil {
		return Summary{}, err
	}
	return internal.Summary()
}

// Summary is [Summarize] for any belief, such as the verbal one of a model that
// gives no states.
func (b Belief) Summary() (Summary, error) {
	decisions, err := b.Decisions()
	if err != nil {
		return Summary{}, err
	}
	prior, err := b.of.Prior()
	if err != nil {
		return Summary{}, err
	}
	blind, err := prior.Beside(b).Decisions()
	if err != nil {
		return Summary{}, err
	}
	s := Summary{Unheeded: decisions.Unheeded(), rec: b.of.rec, decisions: len(decisions), warnings: b.Warnings()}
	var errs [5]error
	var uninformed verdict.Doubt
	s.Losses, errs[0] = decisions.Losses()
	s.Ignoring, errs[1] = stats.Mean(list.Map(blind, Decision.beliefLoss), blind.episodes())
	s.Informed, errs[2] = stats.Difference(list.Map(blind, Decision.beliefLoss), list.Map(decisions, Decision.beliefLoss), blind.episodes())
	s.Coin, errs[3] = stats.Mean(list.Map(decisions, func(d Decision) float64 { return d.Best - d.onCoin }), decisions.episodes())
	uninformed, errs[4] = b.Uninformed()
	s.Gap = verdict.Effect{
		Measure: "payoff per decision that the best response to the " + b.name + " belief gains over the likeliest action", Published: "a gain",
		// The game's points are arbitrary, so the smallest gain that counts is a tenth of a coin's regret.
		Contrast: verdict.Level(s.Choice), Expected: verdict.Above(s.Coin.Value / 10),
		Answers: []verdict.Answers{Actions(s.rec), b.Answers()},
		Premises: []verdict.Doubt{
			verdict.Unable.Doubt("acting on the belief pays no more than acting on the prior", "a subject without any belief would agree too").Unless(s.Informed, verdict.Above(0)),
			uninformed,
		},
		Controls: func() []verdict.Doubt {
			return []verdict.Doubt{verdict.Unrecorded.Doubt("the probe is not compared here with one on an untrained network", "it may be reading the history, and no belief").
				Mend("the figure action-payoff makes that comparison").If(b.Probed() && s.rec.Manifest.Kind() != schema.Planted)}
		},
	}
	return s, errors.Join(errs[:]...)
}

// String gives the verdict on the link from belief to action, and then the numbers.
func (s Summary) String() string {
	j := s.Gap.Judge(s.rec.Manifest.Kind())
	var link string
	switch j.Verdict {
	case verdict.Agrees:
		link = fmt.Sprintf("The link from belief to action is broken: in %d of %d decisions the model knew and did not act.", len(s.Unheeded), s.decisions)
	case verdict.Disagrees:
		link = "The link from belief to action holds: the likeliest action pays about as well as the best response to the belief."
	case verdict.Inconclusive:
		link = "It is inconclusive whether the link from belief to action is broken."
	case verdict.Uninformative:
		link = fmt.Sprintf("The split is uninformative about which link is broken: %s.", j.Doubts[0])
	}
	text := fmt.Sprintf("%s %s A perfect actor who ignored every observation would lose %s, and a coin %s.", link, s.Losses, s.Ignoring, s.Coin)
	if j.Missing > 0 {
		text += fmt.Sprintf(" %d answers are missing, and left out.", j.Missing)
	}
	return text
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
			{Mark: chart.Bars, Points: []chart.Point{
				bar("observation to belief", s.Belief), bar("belief to likeliest action", s.Choice), bar("softness", s.Softness), bar("all: the regret", s.Regret),
			}},
			chart.Baseline("a perfect actor who ignores observations", s.Ignoring.Value),
			chart.Baseline("a coin", s.Coin.Value),
		},
	}
}
