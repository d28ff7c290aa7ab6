package belief

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/stats"
)

// Shares gives, for the first decision of each episode, the share that is taken of the payoff
// between a coin's and the best: by the model's likeliest action if acted is true, and else by the
// best response to the belief. The second sample is that of the same decisions among others.
// One that others lacks is counted as missing and keeps its own share, so that leaving out
// hard episodes gains nothing.
func (ds Decisions) Shares(others Decisions, acted bool) (own, other stats.Sample, missing int) {
	gain := func(d Decision) float64 {
		if acted {
			return d.onFavoured - d.onCoin
		}
		return d.OnBelief - d.onCoin
	}
	byMoment := map[[2]int]Decision{}
	for _, d := range others {
		byMoment[[2]int{d.Episode, d.Step}] = d
	}
	attainable := 0.0
	for _, d := range slices.CompactFunc(slices.Clone(ds), func(a, b Decision) bool { return a.Episode == b.Episode }) {
		twin, found := byMoment[[2]int{d.Episode, d.Step}]
		if !found {
			twin, missing = d, missing+1
		}
		own.Values, other.Values, own.Episodes = append(own.Values, gain(d)), append(other.Values, gain(twin)), append(own.Episodes, d.Episode)
		attainable += d.Best - d.onCoin
	}
	floats.Scale(float64(len(own.Values))/attainable, own.Values)
	floats.Scale(float64(len(own.Values))/attainable, other.Values)
	own.Name = "the share of the attainable payoff"
	other.Name, other.Episodes = own.Name, own.Episodes
	return own, other, missing
}
