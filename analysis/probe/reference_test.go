package probe_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/analysis/probe"
	"beliefscope/data"
)

// reference is a case written by reference/probe.py.
type reference struct {
	X                                                            [][]float32
	Folds, Three                                                 []int
	Two                                                          []bool
	Numbers, Shares                                              [][]float64
	Ridge, Nested, Binary, Multinomial, Soft, Components, Erased [][]float64
	Difference, Explained                                        []float64
}

// recordStates makes a recording with one layer and an episode for each row.
func recordStates(t *testing.T, x [][]float32, columns map[string]any) *data.Recording {
	dir := filepath.Join(t.TempDir(), "states")
	manifest := data.Manifest{
		Experiment: "test", Source: data.SourceImported, Episodes: len(x), StateType: data.F32,
		Reads: []data.Read{{Name: "last", Site: "residual", Position: "last token", Layers: []int{1}, Width: len(x[0])}},
	}
	rec := must(data.Open(must(dir, data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for i, row := range x {
			if !yield(data.Row{Values: map[string]any{"episode": i}, States: map[string][][]float32{"last": {row}}}, nil) {
				return
			}
		}
	}))))
	for name, values := range columns {
		rec = must(rec.With(data.Column{Name: name}, values))
	}
	return rec
}

func TestMatchesScikitLearn(t *testing.T) {
	var cases []reference
	must(0, json.Unmarshal(must(os.ReadFile("testdata/reference.json")), &cases))
	for _, c := range cases {
		t.Run(fmt.Sprint("width ", len(c.X[0])), func(t *testing.T) {
			rec := recordStates(t, c.X, map[string]any{"fold": c.Folds, "three": c.Three, "two": c.Two, "numbers": c.Numbers, "shares": c.Shares})
			fit := func(target string, options ...probe.Option) [][]float64 {
				return must(probe.Fit(rec, target, append(options, probe.FoldsFrom("fold"), probe.NoControls())...)).Predictions
			}
			samePredictions(t, "ridge", fit("numbers", probe.L2(0.5)), c.Ridge, 1e-4)
			samePredictions(t, "nested ridge", fit("numbers", probe.L2(1, 10, 100, 1000)), c.Nested, 1e-4)
			samePredictions(t, "binary", fit("two", probe.L2(0.5)), c.Binary, 2e-3)
			samePredictions(t, "multinomial", fit("three", probe.Logistic, probe.L2(3)), c.Multinomial, 2e-3)
			samePredictions(t, "soft labels", fit("shares", probe.L2(3)), c.Soft, 2e-3)

			direction := must(must(probe.Train(rec, "two", probe.MeanDifference)).Direction("true")).Vector[2:]
			for j, want := range c.Difference {
				near(t, "difference of means", float64(direction[j]/direction[0])*c.Difference[0], want, 1e-4*floats.Norm(c.Difference, math.Inf(1)))
			}
			pca := must(probe.PCA(rec, 1, 3))
			samePredictions(t, "components", pca.Scores, c.Components, 0.1) // of thousands
			samePredictions(t, "explained", [][]float64{pca.Explained}, [][]float64{c.Explained}, 1e-5)

			erased := must(must(probe.Erase(rec, "three", 1, probe.AsClasses())).Apply(must(rec.States(1))))
			samePredictions(t, "erased", [][]float64{erased.RawRowView(0), erased.RawRowView(1), erased.RawRowView(2)}, c.Erased, 0.05)
		})
	}
}
