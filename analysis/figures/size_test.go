package figures_test

import (
	"math"
	"slices"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/data"
	"beliefscope/internal/home"
)

func TestSizesAreInOrderAndEachHasItsOwnMeasure(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	of := func(agent string) *data.Recording { return recordIn(t, t.TempDir(), "matrix-sequence", agent, 100) }
	bayesian := of("bayesian")
	f, err := figures.BuildFrom(figures.SizeID,
		asModel(bayesian, "lab/big-1.5B"), asModel(of("bayesian,recency=2"), "lab/small-900M"),
		asModel(of("blind,verbal_noise=1"), "lab/big-1.5B (random weights, seed 0)"), bayesian)
	if err != nil {
		t.Fatal(err)
	}
	panels := map[string][]chart.Point{}
	for _, p := range f.Chart().Layers[0].Points {
		panels[p.Facet] = append(panels[p.Facet], p)
	}
	tracking, recency := panels["Sequence: correlation with Bayes"], panels["Sequence: last fifth's extra weight"]
	var sizes []string
	for _, p := range tracking {
		sizes = append(sizes, p.Category)
	}
	if !slices.Equal(sizes, []string{"untrained", "900M", "1.5B"}) || len(recency) != 3 {
		t.Fatalf("the sizes are %q, and the planted agent should have none", sizes)
	}
	// With a uniform chance of X, counts of 4 and of 20 moves correlate at √(4·22 / (6·20)).
	if counting := f.Chart().Layers[2].Points[0].Y; math.Abs(counting-math.Sqrt(88.0/120)) > 0.06 {
		t.Errorf("counting the last fifth reaches %v", counting)
	}
	if tracking[0].Low > 0 || tracking[2].Y < 0.999 || math.Abs(recency[1].Y-2) > 0.05 || math.Abs(recency[2].Y) > 0.05 {
		t.Errorf("correlations %+v\nextra weights %+v", tracking, recency)
	}
}
