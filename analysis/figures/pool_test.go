package figures

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

func TestAPooledIntervalCoversTheMeanOverWordingsAndSeeds(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct{ wording, seed, shared float64 }{{0, 0, 0}, {0, 0, 1}, {1, 1, 0.5}, {5, 0, 0.5}, {0, 5, 0.5}, {5, 5, 0.5}} {
		const trials = 2000
		covered := 0
		for range trials {
			var places []place
			wordings := []float64{rng.NormFloat64(), rng.NormFloat64(), rng.NormFloat64()}
			for seed := range uint64(3) {
				ofSeed := c.seed*rng.NormFloat64() + math.Sqrt(c.shared)*rng.NormFloat64()
				for w, ofWording := range wordings {
					x := ofSeed + c.wording*ofWording + math.Sqrt(1-c.shared)*rng.NormFloat64()
					places = append(places, place{fmt.Sprint(w), seed, stats.Estimate{Value: x, Low: x - 1.96, High: x + 1.96, Episodes: 100}})
				}
			}
			if overGrid(places).Contains(0) {
				covered++
			}
		}
		if t.Logf("%+v: %d of %d", c, covered, trials); covered < 0.93*trials {
			t.Errorf("%+v: only %d of %d intervals cover the mean", c, covered, trials)
		}
	}
}

func TestSeedsThatAgreeNarrowTheIntervalAndMustEachPassTheControls(t *testing.T) {
	cellOf := func(seed uint64, control Doubt) cell {
		rec := &data.Recording{Manifest: data.Manifest{Seed: seed}}
		return cell{subject: subject{Recording: rec}, effects: []verdict.Effect{{
			Contrast: verdict.Level(stats.Estimate{Value: 1, Low: -0.2, High: 2.2, Episodes: 50}), Expected: Above(0),
			Controls: func() []Doubt { return []Doubt{control} },
		}}}
	}
	cells := []cell{cellOf(0, Doubt{}), cellOf(1, Doubt{}), cellOf(2, Doubt{}), cellOf(3, Doubt{})}
	if c := pooled(cells, cells[0].effects[0], ""); c.Verdict() != Agrees || math.Abs(c.Ours.Low-0.4) > 1e-9 || c.Ours.Episodes != 200 {
		t.Errorf("four seeds give %s", c)
	}
	cells[3] = cellOf(3, verdict.Mimicked.Doubt("a control agrees", ""))
	if c := pooled(cells, cells[0].effects[0], ""); c.Verdict() != Uninformative {
		t.Errorf("with a failed control they give %s", c)
	}
}
