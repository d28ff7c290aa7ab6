package controls

import (
	"errors"
	"math"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/recorder/trained"
)

// FormingID names the figure of the links forming, which belongs to no paper: belief,
// report, payoff and causal use against training step, for trained:wired in each game.
const FormingID = "links-forming"

func forming() (figures.Figure, error) {
	const player = trained.Prefix + "wired"
	links := chart.Layer{Mark: chart.Lines}
	ceiling := chart.Layer{Mark: chart.HRule, Name: "Bayes: the most that belief and report can reach"}
	stages := chart.Layer{Mark: chart.VRule, Name: "the next lesson starts"}
	for _, game := range []string{"matrix-type", "kuhn", "chameleon"} {
		curve, err := trained.Curve(player, game)
		if errors.Is(err, trained.ErrNotShipped) {
			continue
		} else if err != nil {
			return figures.Figure{}, err
		}
		steps, lessons := curve.Col("step").Float(), curve.Col("stage").Records()
		for _, link := range linksOf(curve) {
			for i, share := range link.shares {
				if !math.IsNaN(share) {
					links.Points = append(links.Points, chart.Point{X: steps[i], Y: share, Series: link.name, Facet: game, Tip: map[string]string{"lesson": lessons[i]}})
				}
			}
		}
		for i := 1; i < len(steps); i++ {
			if lessons[i] != lessons[i-1] {
				stages.Points = append(stages.Points, chart.Point{X: steps[i-1], Facet: game})
			}
		}
		ceiling.Points = append(ceiling.Points, chart.Point{Y: curve.Col("bayes").Float()[0], Facet: game})
	}
	f := figures.New("A network can hold a belief before it acts on it, and act on it before it does so through the state that a probe reads.", chart.Chart{
		Title: "The links forming, as a player learns", Subtitle: "Positive control, not a replication. " + player + " (trained player), on held-out episodes",
		Caption: "Belief: a probe's accuracy on the hidden variable. Report: the accuracy of what the player says. Payoff: the share taken of the gain from random to best play. " +
			"Causal use: how much more often it takes another history's best action when that history's state is patched in. " +
			"The lessons add belief, then play, then acting through that state, so the order is taught. One training run, with no intervals.",
		X: chart.Axis{Title: "training step"}, Y: chart.Axis{Title: "share", Min: 0, Max: 1, Percent: true},
		Facets: chart.Facets{FreeX: true}, Layers: []chart.Layer{stages, ceiling, links},
	})
	f.ID = FormingID
	return f, nil
}

type link struct {
	name   string
	shares []float64 // by checkpoint
}

func linksOf(curve dataframe.DataFrame) []link {
	use := curve.Col("patched").Float()
	for i, anyway := range curve.Col("unpatched").Float() {
		use[i] -= anyway
	}
	return []link{{"belief", curve.Col("belief").Float()}, {"report", curve.Col("report").Float()}, {"payoff", curve.Col("gain").Float()}, {"causal use", use}}
}
