package transfer_test

import (
	"slices"
	"testing"

	"beliefscope/analysis/transfer"
)

// Each family in turn plays the part of the new game.
func TestPredictionIntervalsHoldTheGainsOfANewGame(t *testing.T) {
	const noise = 0.05
	all := must(transfer.Plant(transfer.ENTSW, transfer.Dials{Gain: 0.2, Fall: 0.25, Noise: noise}))
	var held, cases, width float64
	for _, yours := range []int{0, 3, 7, 11} {
		rest := transfer.Matrix{Games: slices.Delete(slices.Clone(all.Games), yours, yours+1)}
		var to, from []float64
		for i, row := range all.Gain {
			if i != yours {
				rest.Gain = append(rest.Gain, slices.Delete(slices.Clone(row), yours, yours+1))
				to, from = append(to, row[yours]), append(from, all.Gain[yours][i])
			}
		}
		placed := must(transfer.Place(rest, transfer.ENTSW, all.Games[yours].Instances[0]))
		for name, truth := range map[string][]float64{"to_yours": to, "from_yours": from} {
			low, high := placed.Col(name+"_low").Float(), placed.Col(name+"_high").Float()
			for i, gain := range truth {
				if cases, width = cases+1, width+high[i]-low[i]; low[i] < gain && gain < high[i] {
					held++
				}
			}
		}
	}
	// Normal noise alone makes a 95% interval 3.9 deviations wide.
	if held/cases < 0.85 || width/cases < 3.3*noise || width/cases > 4.6*noise {
		t.Errorf("the intervals hold %g of %g gains, and are %.3f wide", held, cases, width/cases)
	}
}
