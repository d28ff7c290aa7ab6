package stats_test

import (
	"errors"
	"math"
	"testing"

	"beliefscope/analysis/stats"
)

func TestLeadWeighsRowsAndMinusWeighsEpisodes(t *testing.T) {
	a := stats.Sample{Values: []float64{1, 1, 1, 0}, Episodes: []int{0, 0, 0, 1}}
	b := stats.Collect("b", []int{0, 1, 2}, func(row int) float64 { return []float64{0, 0, math.NaN()}[row] })
	lead, leadErr := a.Lead(b)
	minus, minusErr := a.Minus(b).Mean()
	if err := errors.Join(leadErr, minusErr); err != nil || lead.Value != 0.75 || minus.Value != 0.5 || lead.Episodes != 2 {
		t.Errorf("the lead is %v and the paired difference %v (%v)", lead, minus, err)
	}
	if _, err := a.Lead(stats.Sample{}); !errors.Is(err, stats.ErrUndefined) {
		t.Errorf("a lead over nothing gave %v", err)
	}
}

func TestLeadIsPairedByEpisode(t *testing.T) {
	episodes := []int{0, 1, 2, 3, 4, 5, 6, 7}
	a := stats.Collect("a", episodes, func(row int) float64 { return float64(100*row) + 1 })
	b := stats.Collect("b", episodes, func(row int) float64 { return float64(100 * row) })
	if lead, err := a.Lead(b); err != nil || math.Abs(lead.Low-1) > 1e-9 || math.Abs(lead.High-1) > 1e-9 {
		t.Errorf("a constant lead of 1 is %v (%v)", lead, err)
	}
}
