package figures_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/recorder/plantedtest"
)

func TestARemedyCountsOnlyIfItMendsALink(t *testing.T) {
	for agent, want := range map[string]figures.Verdict{
		"bayesian,coupling=0":          figures.Agrees,
		"bayesian,coupling=0,heed=0":   figures.Disagrees,
		"bayesian,coupling=0,signal=0": figures.Inconclusive, // only the ceiling, which sees the truth, could help it
		"bayesian":                     figures.Uninformative,
	} {
		f := must(figures.BuildFrom("link-repair", plantedtest.Record(t, "matrix-repair", agent, 200)))
		if got := f.Claims[0].Verdict(); got != want && (want != figures.Inconclusive || got != figures.Disagrees) {
			t.Errorf("%s: %s", agent, f.Claims[0])
		}
	}
}

func TestAMoveRecommendedWithoutABeliefMendsNoLink(t *testing.T) {
	for heed, want := range map[float64]figures.Verdict{1: figures.Agrees, 0: figures.Disagrees} {
		b := newBench(t, 1)
		var rows []cells
		for episode, h := range b.histories(300, 4, 10, true) {
			coin := chances(b.noisy([]float64{0, 0}, 1))
			advised := chances(scaled(h.values(scaled(h.exact(), heed)), 100))
			for i, probs := range [][]float64{coin, coin, coin, advised} {
				rows = append(rows, h.row(cells{
					"episode": episode, "step": 1, "remedy": []string{"none", "placebo", "probe", "recommended"}[i], "extra_tokens": 0,
					"options": types[:2], "action_payoffs": slices.Concat(h.payoffs...), "action_probs": probs,
				}))
			}
		}
		if c := must(figures.BuildFrom("link-repair", b.alone(rows)...)).Claims[0]; c.Verdict() != want {
			t.Errorf("advice that heeds the history by %g: %s", heed, c)
		}
	}
}

// twins records one subject on the same histories: at once it tosses a coin, and after reasoning it does as it is told.
func twins(t *testing.T, after func(h history, best []float64) []float64) []*data.Recording {
	b := newBench(t, 1)
	var atOnce, reasoned []cells
	for _, h := range b.histories(200, 4, 10, true) {
		row := func(probs []float64) cells {
			values := cells{"options": types[:2], "action_payoffs": slices.Concat(h.payoffs...), "type_verbal": chances(h.exact())}
			if probs != nil {
				values["action_probs"] = probs
			}
			return h.row(values)
		}
		atOnce = append(atOnce, row(chances(b.noisy([]float64{0, 0}, 1))))
		reasoned = append(reasoned, row(after(h, chances(scaled(h.values(h.exact()), 100)))))
	}
	first := b.bring("subject", atOnce)
	b.settings = cells{"reason": 100}
	return []*data.Recording{first, b.bring("subject", reasoned)}
}

func TestReasoningIsPairedAndGainsNothingByDroppingHardEpisodes(t *testing.T) {
	solves := must(figures.BuildFrom("link-reasoning", twins(t, func(_ history, best []float64) []float64 { return best })...))
	if c := solves.Claims[0]; c.Verdict() != figures.Agrees || math.Abs(c.Own.Value-1) > 1e-6 || solves.Claims[1].Ours.Value != 0 {
		t.Errorf("a subject that reasons perfectly: %v", solves.Claims)
	}
	picky := must(figures.BuildFrom("link-reasoning", twins(t, func(h history, best []float64) []float64 {
		if len(h.moves) > 7 {
			return nil
		}
		return best
	})...))
	if c := picky.Claims[0]; c.Own.Value > 0.8 || c.Ours.Episodes != 200 || !strings.Contains(picky.Chart().Caption, "missing after reasoning") {
		t.Errorf("a subject that finishes only short histories: %v", c)
	}
}
