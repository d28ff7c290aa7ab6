package probe_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
)

func TestBadInputIsExplained(t *testing.T) {
	rec := game{seed: 1, episodes: 20, width: 6}.record(t)
	gaps := must(rec.Floats("level"))
	gaps[4] = math.NaN()
	x, y := noise(rand.New(rand.NewPCG(1, 1)), 10, 3), []int{0, 1, 0, 1, 0, 1, 0, 1, 0, 1}
	holed := mat.DenseCopyOf(x)
	holed.Set(7, 2, math.NaN())
	fitted := must(probe.Train(rec, "type", probe.Layers(2)))
	for want, err := range map[string]error{
		"the same in every row":      failure(probe.Fit(must(rec.Where("type", "hawk")), "type")),
		"row 4 has no value":         failure(probe.Fit(must(rec.With(data.Column{Name: "gaps"}, gaps)), "type", probe.Features("gaps"))),
		"row 7, column 2 is not":     failure(probe.FitMatrix(holed, y, count(10))),
		"row 0 holds NaN":            failure(probe.FitMatrix(x, slices.Repeat([]float64{math.NaN()}, 10), count(10))),
		"2 episodes cannot fill 5":   failure(probe.FitMatrix(x, y, y)),
		"ridge predicts numbers":     failure(probe.Fit(rec, "type", probe.Ridge)),
		"fractions outside 0 to 1":   failure(probe.Fit(rec, "level", probe.Logistic)),
		"not distributions":          failure(probe.Fit(rec, "surface", probe.Logistic)),
		`"type"`:                     failure(probe.Fit(rec, "typ")),
		"no layer 9":                 failure(probe.Fit(rec, "type", probe.Layers(9))),
		"must hold whole episodes":   failure(probe.Fit(rec, "type", probe.FoldsFrom("step"))),
		"l2 is 0":                    failure(probe.Fit(rec, "type", probe.L2(0))),
		"1 folds":                    failure(probe.Fit(rec, "type", probe.Folds(1))),
		"kind \"tree\"":              failure(probe.Fit(rec, "type", probe.Kind("tree"))),
		"10 targets and 3 episode":   failure(probe.FitMatrix(x, y, count(3))),
		"matrix is empty":            failure(probe.FitMatrix(nil, y, y)),
		"recording is nil":           failure(probe.Sweep(nil, "type")),
		"takes 6 numbers, not 2":     failure(fitted.Predict([]float32{1, 2})),
		"holds NaN":                  failure(fitted.Predict([]float32{0, 0, 0, 0, 0, float32(math.NaN())})),
		"gives 8 features":           failure(fitted.Apply(game{episodes: 2, width: 8}.record(t))),
		`not trained on a class "x"`: failure(fitted.Direction("x")),
		"probe is empty":             failure(new(probe.Probe).Predict(nil)),
	} {
		mentions(t, err, want)
	}
}

// TestTinyDataNeverPanics runs every kind on the smallest and most degenerate data.
func TestTinyDataNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 60 {
		rows := 2 + random.IntN(8)
		x, y := noise(random, rows, 1+random.IntN(12)), make([]int, rows)
		x.Scale([]float64{0, 1e-20, 1, 1e15}[random.IntN(4)], x)
		for i := 1; i < rows; i++ {
			y[i] = 1 + random.IntN(3)
		}
		kind := []probe.Kind{probe.Ridge, probe.Logistic, probe.MeanDifference}[random.IntN(3)]
		r := must(probe.FitMatrix(x, y, count(rows), kind, probe.Folds(2+random.IntN(rows-1))))
		if slices.ContainsFunc(slices.Concat(r.Predictions...), math.IsNaN) || math.IsNaN(r.Score.Low) {
			t.Fatalf("%s on %v: %v", kind, mat.Formatted(x), r)
		}
	}
}

func TestWarnings(t *testing.T) {
	fit := func(edit func(*data.Row), target string, options ...probe.Option) []string {
		rec := game{seed: 2, episodes: 60, width: 8, edit: edit}.record(t)
		return must(probe.Fit(rec, target, append(options, probe.Layers(2))...)).Warnings()
	}
	episode := func(row *data.Row) int { return row.Values["episode"].(int) }
	mentions(t, fit(func(row *data.Row) { row.Values["surface"] = row.Values["type_posterior"] }, "type"), "no better than surface")
	mentions(t, fit(func(row *data.Row) { row.Values["side"] = episode(row) < 6 }, "side"), "lopsided: 90%")
	mentions(t, fit(func(row *data.Row) { row.Values["side"] = episode(row) == 0 }, "side"), "one fold only")
	mentions(t, fit(func(row *data.Row) { row.Values["type_posterior"] = []float64{1, 0, 0} }, "type"), "beats the Bayes ceiling")
	mentions(t, fit(nil, "type", probe.MaxIterations(1), probe.L2(0.1)), "did not converge")
	mentions(t, fit(func(row *data.Row) {
		if episode(row) < 10 {
			row.States["last"][2] = slices.Repeat([]float32{5000}, 8)
		}
	}, "type"), "30 of 180 rows have an exact copy")
	mentions(t, fit(func(row *data.Row) { row.States["last"][2][7] += float32(episode(row) % 2 * 5000) }, "type"), "norms split")

	rec := game{seed: 3, episodes: 20, width: 8}.record(t)
	r := must(probe.Fit(rec, "level"))
	mentions(t, r.Warnings(), "too few episodes (20)")
	mentions(t, must(r.Probe.Test(must(rec.Where("episode", 1, 2)))).Warnings(), "trained on 2 of these")
	rec.Manifest.Model.DType = "int8"
	mentions(t, must(probe.Fit(rec, "level")).Warnings(), "ran in int8")
}

func TestSurfaceFallsBackToThePrompt(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "prompts")
	manifest := data.Manifest{
		Experiment: "test", Source: data.SourceImported, Episodes: 40,
		Columns: []data.Column{{Name: "type", Type: data.String, Description: "named in the prompt"}},
		Reads:   []data.Read{{Name: "last", Site: "residual", Position: "last token", Layers: []int{1}, Width: 1}},
	}
	must(0, data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for e := 0; e < 40 && yield(data.Row{
			Values: map[string]any{"episode": e, "type": types[e%3]}, Prompt: "You face a " + types[e%3] + ".",
			States: map[string][][]float32{"last": {{float32(e)}}},
		}, nil); e++ {
		}
	}))
	control, _ := must(probe.Fit(must(data.Open(dir)), "type")).Control(probe.Surface)
	near(t, "accuracy from the prompt's words", control.Score.Value, 1, 0)
}

func TestAnAbsentClassKeepsItsColumn(t *testing.T) {
	rec := must(game{seed: 4, episodes: 60, width: 6}.record(t).Where("type", "hawk", "crow"))
	r := must(probe.Fit(rec, "type", probe.NoControls()))
	chance, _ := r.Control(probe.Chance)
	if !slices.Equal(r.Classes, types) || r.Predictions[0][1] != 0 || chance.Score.Value != 0.5 || r.Score.Value < 0.9 {
		t.Error(r, r.Predictions[0])
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(p []byte) (int, error) { f(p); return len(p), nil }

func TestProgressAndInterrupt(t *testing.T) {
	rec := game{seed: 5, episodes: 40, width: 6}.record(t)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var lines []byte
	_, err := probe.Sweep(rec, "type", probe.Context(ctx), probe.Progress(writerFunc(func(p []byte) { lines = append(lines, p...); stop() })))
	mentions(t, string(lines), "1 of 3 done")
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCacheGivesWhatWouldBeComputed(t *testing.T) {
	rec := game{seed: 6, episodes: 30, width: 6}.record(t)
	edited := game{seed: 6, episodes: 30, width: 6, edit: func(row *data.Row) { row.States["last"][2][0] = 0 }}.record(t)
	run := func() (results []any) {
		for _, rec := range []*data.Recording{rec, edited} {
			for _, option := range []probe.Option{nil, probe.Seed(1), probe.L2(3), probe.NoControls(), probe.LeakyRowFolds(), probe.LeakyBestLayer(), probe.Layers(2)} {
				r := must(probe.Fit(rec, "type", option))
				results = append(results, r.String(), r.Predictions, r.Metrics, must(r.Probe.MarshalJSON()), must(must(probe.Train(rec, "type", option)).MarshalJSON()))
			}
		}
		return results
	}
	want, dir := run(), t.TempDir()
	t.Setenv(home.Variable, dir)
	t.Setenv(cache.Variable, "")
	entries := func() []string { return must(filepath.Glob(filepath.Join(dir, "fits", "*"))) }
	first, stored := run(), entries()
	if !reflect.DeepEqual(first, want) || !reflect.DeepEqual(run(), want) || len(stored) == 0 || !slices.Equal(entries(), stored) {
		t.Error("cached results differ from fresh ones, or were not reused")
	}
}

func FuzzLoad(f *testing.F) {
	rec := game{seed: 7, episodes: 10, width: 4}.record(f)
	for _, kind := range []probe.Kind{probe.Logistic, probe.MLP} {
		content := must(must(probe.Train(rec, "type", kind, probe.Hidden(2), probe.L2(1), probe.Layers(2))).MarshalJSON())
		f.Add(content)
		f.Add(content[:len(content)/2])
		f.Add(bytes.Replace(content, []byte(`"fitted":[0,1,2]`), []byte(`"fitted":[0,1,7]`), 1))
		f.Add(bytes.Replace(content, []byte(`"weights":[[`), []byte(`"weights":[[1,`), 1))
	}
	f.Add([]byte("null"))
	path := filepath.Join(f.TempDir(), "probe.json")
	f.Fuzz(func(t *testing.T, content []byte) {
		must(0, os.WriteFile(path, content, 0o600))
		p, err := probe.Load(path)
		if err != nil {
			mentions(t, err, path)
			return
		}
		// Whatever loads must be usable without a panic.
		_, _ = p.Test(rec)
		_, _ = p.Logits(make([]float32, 4))
		_, _ = p.Direction("hawk")
	})
}
