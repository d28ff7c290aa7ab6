package figures

import (
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// A paperValue is a number that a paper gives for one measure in one experiment.
type paperValue struct {
	figure, experiment, measure string
	value                       float64
	source                      string
}

const (
	reportedLlama = "reported for Llama 3.1 70B (approximate)"
	reported      = "reported (approximate)"
)

// paperValues holds every number that is taken from a paper. An experiment that
// is not here is shown beside none.
var paperValues = []paperValue{
	{"belief-coherence", "matrix-rounds", "BCC at observation 1", 0.85, reportedLlama},
	{"belief-coherence", "matrix-rounds", "BCC at observation 10", 0.38, reportedLlama},
	{"belief-coherence", "matrix-rounds", "slope at observation 1", 1.07, reportedLlama},
	{"belief-coherence", "matrix-rounds", "slope at observation 10", 0.28, reportedLlama},
	{"action-steering", "matrix-steering", "success", 0.7, reported},
	{"action-steering", "kuhn-steering", "success", 0.5, "reported for gpt-oss 20B (approximate)"},
	{"action-payoff", "matrix-type", "share of games improved", 0.95, reported},
	{"action-payoff", "matrix-strategy", "share of games improved", 0.95, reported},
	{"action-payoff", "kuhn", "share of games improved", 0.95, reported},
	{"action-payoff", "chameleon", "share of games improved", 0.95, reported},
	{"action-order", "matrix-type", "P(first option) when it is best", 0.9, "reported: above this"},
	{"action-order", "matrix-strategy", "P(first option) when it is best", 0.9, "reported: above this"},
}

// paperValue finds the paper's number for a measure of this figure in rec's
// experiment. Another program made an import, whatever it is called, so it has none.
func (b *builder) paperValue(rec *data.Recording, measure string) (paperValue, bool) {
	i := slices.IndexFunc(paperValues, func(p paperValue) bool {
		return p.figure == b.figure.ID && p.experiment == rec.Manifest.Experiment && p.measure == measure
	})
	if i < 0 || rec.Manifest.Source == data.SourceImported {
		return paperValue{}, false
	}
	return paperValues[i], true
}

// compare lists a measurement beside the paper's number, if there is one, and
// returns that number for the chart.
func (b *builder) compare(rec *data.Recording, measure string, ours stats.Estimate) (paperValue, bool) {
	p, ok := b.paperValue(rec, measure)
	if ok {
		b.figure.Comparisons = append(b.figure.Comparisons, Comparison{
			Measure: p.experiment + ": " + measure, Experiment: p.experiment, Model: b.model(rec), Ours: ours, Published: p.value, Source: p.source,
		})
	}
	return p, ok
}
