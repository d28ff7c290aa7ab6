package compare_test

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beliefscope/analysis/compare"
	"beliefscope/data"
	"beliefscope/recorder/experiments"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func record(t *testing.T, experiment, agent string, seed, episodes int, set map[string]string) *data.Recording {
	t.Helper()
	j := experiments.Job{Experiment: experiment, Set: set}
	j.Subject.Model, j.Seed, j.Episodes, j.Layers, j.Out = "planted:"+agent, uint64(seed), episodes, []int{8}, filepath.Join(t.TempDir(), "rec")
	if err := j.Record(t.Context()); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(j.Out))
}

func find(r compare.Result, measure string) compare.Difference {
	return r.Differences[slices.IndexFunc(r.Differences, func(d compare.Difference) bool { return d.Measure == measure })]
}

func TestAPlantedDifferenceIsFoundAndNoOther(t *testing.T) {
	good, vague := record(t, "matrix-type", "bayesian", 0, 150, nil), record(t, "matrix-type", "bayesian,verbal_noise=8", 0, 120, nil)
	r := must(compare.Recordings(good, vague))
	if d := find(r, "verbal belief accuracy"); !r.Paired || d.Low < 0.05 || d.Episodes != 120 || d.Needed > 120 {
		t.Errorf("paired %v, %+v", r.Paired, d)
	}
	if d := find(r, "regret"); !d.Contains(0) {
		t.Errorf("they act alike, and differ by %+v", d)
	}
	if d := find(must(compare.Recordings(record(t, "matrix-type", "bayesian,first_bias=0.8", 0, 150, nil), good)), "regret"); d.Low <= 0 {
		t.Errorf("taking the first option costs %+v", d)
	}
	if _, err := r.Chart().VegaLite(); err != nil || r.Frame().Nrow() != len(r.Differences) {
		t.Error(err, r.Frame())
	}
}

func TestOnlyTheSameEpisodesArePaired(t *testing.T) {
	plain := record(t, "matrix-type", "gapped", 0, 40, nil)
	for name, c := range map[string]struct {
		a, b   *data.Recording
		paired bool
	}{
		"another wording":            {plain, record(t, "matrix-type", "gapped", 0, 40, map[string]string{"wording": "story"}), true},
		"other moves in the hand":    {record(t, "kuhn", "gapped", 0, 40, nil), record(t, "kuhn", "blind", 0, 40, nil), true},
		"another seed":               {plain, record(t, "matrix-type", "gapped", 1, 40, nil), false},
		"one seed, of another game":  {plain, record(t, "matrix-type", "gapped", 0, 40, map[string]string{"max_rounds": "5"}), false},
		"one seed, of a longer game": {record(t, "matrix-rounds", "gapped", 0, 20, nil), record(t, "matrix-rounds", "gapped", 0, 20, map[string]string{"min_rounds": "11", "max_rounds": "11"}), false},
	} {
		r := must(compare.Recordings(c.a, c.b))
		if said := strings.Contains(strings.Join(r.Warnings(), ""), "cannot be paired"); r.Paired != c.paired || said == c.paired {
			t.Errorf("%s: paired is %v, with the warnings %q", name, r.Paired, r.Warnings())
		}
	}
	if _, err := compare.Recordings(plain, record(t, "matrix-type", "gapped", 0, 3, nil)); err == nil {
		t.Error("three episodes were compared")
	}
}

func TestAFewEpisodesThatDifferSettleNothing(t *testing.T) {
	rec := record(t, "matrix-type", "gapped", 0, 40, nil)
	scored := func(ones int) *data.Recording {
		return must(rec.With(data.Column{Name: "score"}, append(slices.Repeat([]float64{1}, ones), make([]float64, 40-ones)...)))
	}
	// By the sign test, four of four has p = 0.125, and eight of eight 0.008.
	for ones, settled := range map[int]bool{4: false, 8: true} {
		if d := find(must(compare.Recordings(scored(ones), scored(0))), "score"); d.Contains(0) == settled {
			t.Errorf("%d episodes give %+v", ones, d)
		}
	}
}

// The true difference is zero between two seeds, and between two wordings for an agent that reads no text.
func TestIntervalsCoverATrueZero(t *testing.T) {
	seeds := must(strconv.Atoi(cmp.Or(os.Getenv("BELIEFSCOPE_TEST_SEEDS"), "20")))
	covered, total := map[string]int{}, [2]float64{}
	for seed := range seeds {
		a := record(t, "matrix-type", "gapped", seed, 100, nil)
		for _, b := range []*data.Recording{
			record(t, "matrix-type", "gapped", 1000+seed, 100, nil), record(t, "matrix-type", "gapped", seed, 100, map[string]string{"wording": "story"}),
		} {
			r := must(compare.Recordings(a, b))
			for _, d := range r.Differences {
				if d.High == d.Low {
					continue
				}
				key := fmt.Sprintf("%s, paired %v", d.Measure, r.Paired)
				if covered[key+", of"]++; d.Contains(0) {
					covered[key]++
					total[0]++
				}
				total[1]++
			}
		}
	}
	t.Log(total, covered)
	if share := total[0] / total[1]; math.Abs(share-0.95) > 0.045 {
		t.Errorf("%.3f of the intervals cover zero", share)
	}
}
