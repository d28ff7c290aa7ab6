package probe_test

import (
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
)

// TestEveryProbe is the suite that each kind of probe passes on each kind of target.
func TestEveryProbe(t *testing.T) {
	rec, other := game{seed: 1, episodes: 80, width: 10}.record(t), game{seed: 2, episodes: 60, width: 10}.record(t)
	for _, kind := range []probe.Kind{probe.Ridge, probe.Logistic, probe.MeanDifference, probe.MLP} {
		for _, target := range []string{"type", "side", "level", "type_posterior"} {
			if kind == probe.Logistic && target == "level" {
				continue
			}
			options := []probe.Option{kind, probe.NoControls()}
			if target == "type" || target == "side" {
				options = append(options, probe.AsClasses())
			}
			if kind == probe.MLP {
				options = append(options, probe.L2(3), probe.Hidden(8), probe.Layers(2))
			}
			t.Run(string(kind)+"/"+target, func(t *testing.T) {
				r := must(probe.Fit(rec, target, options...))
				if r.Score.Value < 0.7 || !r.Score.Contains(r.Metrics[r.Metric]) || !r.Probe.Converged || !slices.Equal(r.Probe.Layers, []int{2}) {
					t.Fatalf("missed a planted signal:\n%v", r)
				}
				tested := must(r.Probe.Test(other))
				near(t, "score on another recording", tested.Score.Value, r.Score.Value, 0.1)
				samePredictions(t, "Result.Apply", must(r.Apply(rec)), r.Predictions, 1e-3)

				path := filepath.Join(t.TempDir(), "probe.json")
				must(0, r.Probe.Save(path))
				samePredictions(t, "a loaded probe", must(must(probe.Load(path)).Apply(other)), tested.Predictions, 0)

				orderAndCores(t, rec, target, r, options)
				if kind != probe.MLP {
					rawDirection(t, r.Probe, other)
				}
				blind := must(probe.Fit(rec, target, append(options, probe.Layers(1))...))
				mentions(t, blind.Warnings(), "no evidence")
				mentions(t, must(probe.Fit(rec, target, append(options, probe.Layers(0))...)).Warnings(), "same in every row")
			})
		}
	}
}

func samePredictions(t *testing.T, what string, got, want [][]float64, tolerance float64) {
	t.Helper()
	for i := range want {
		for k := range want[i] {
			if near(t, what, got[i][k], want[i][k], tolerance); t.Failed() {
				t.FailNow()
			}
		}
	}
}

// orderAndCores refits on shuffled rows and another number of cores, and wants the same bits.
func orderAndCores(t *testing.T, rec *data.Recording, target string, want *probe.Result, options []probe.Option) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1 + runtime.GOMAXPROCS(0)%3))
	order := rand.New(rand.NewPCG(1, 1)).Perm(rec.Len())
	got := must(probe.Fit(must(rec.Subset(order)), target, options...))
	for i, row := range order {
		if !slices.Equal(got.Predictions[i], want.Predictions[row]) || got.Score != want.Score {
			t.Fatalf("row %d: %v, but reordered %v", row, want.Predictions[row], got.Predictions[i])
		}
	}
}

// rawDirection steps a raw state along a direction, and wants the readout to move as promised.
func rawDirection(t *testing.T, p *probe.Probe, rec *data.Recording) {
	state := make([]float32, rec.Width())
	must(0, rec.StatesInto(state, 2, 0, 1))
	d, readout := must(p.Direction(append(slices.Clone(p.Classes), "0")[0])), func(z []float64) float64 { return z[0] }
	if p.Classes != nil {
		d, readout = must(p.Contrast(p.Classes[0], p.Classes[1])), func(z []float64) float64 { return z[1] - z[0] }
	}
	before := readout(must(p.Logits(state)))
	for j, x := range d.Step(2) {
		state[j] += x
	}
	near(t, "change in the readout", readout(must(p.Logits(state)))-before, 2, 1e-3)
	if d.Site != "residual" || d.Layer != 2 {
		t.Errorf("direction at %q, layer %d", d.Site, d.Layer)
	}
}

func TestSweepWithControls(t *testing.T) {
	rec := game{seed: 3, episodes: 100, width: 12}.record(t)
	sweep := must(probe.Sweep(rec, "type"))
	if len(sweep.Warnings()) > 0 || len(sweep.Layers) != 3 || sweep.Layers[2].Score.Low < 0.85 {
		t.Fatal(sweep)
	}
	for _, name := range []string{probe.Chance, probe.Majority, probe.Shuffled, probe.RandomTask, probe.LayerZero, probe.Surface} {
		if control, ok := sweep.Control(name); !ok || control.Score.Value > 0.7 || control.Gain.Low < 0.15 {
			t.Errorf("%s: %+v", name, control)
		}
	}
	ceiling, _ := sweep.Control(probe.Ceiling)
	near(t, "gain over the Bayes ceiling", ceiling.Gain.Value, 0, 0.03)
	near(t, "shuffled labels at the best layer", sweep.Layers[2].Shuffled.Value, 1.0/3, 0.15)
	mentions(t, sweep, "synthetic")
	if sweep.Frame().Nrow() != 3 || sweep.Result.Frame().Nrow() != 8 {
		t.Error(sweep.Frame(), sweep.Result.Frame())
	}
	rows := sweep.Rows()
	if want := []string{"id", "episode", "fold", "truth", "predicted", "correct", "p_hawk", "p_dove", "p_crow"}; !slices.Equal(rows.Names(), want) {
		t.Fatal(rows)
	}
	near(t, "mean of correct", rows.Col("correct").Mean(), sweep.Score.Value, 1e-12)
	if !slices.Equal(rows.Col("truth").Records(), must(rec.Strings("type"))) {
		t.Error("the frame is not in row order")
	}
	if gain := must(sweep.Compare(must(probe.Fit(rec, "type", probe.Features("surface", "step"))))); gain.Low < 0.4 {
		t.Errorf("gain over columns: %v", gain)
	}
	if all := must(probe.Fit(rec, "type", probe.Concatenate(), probe.L2(100))); all.Score.Low < 0.85 || len(all.Probe.Layers) != 3 {
		t.Error(all)
	}
}

func TestMatrixIgnoresRowOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	x, reversed := noise(random, 90, 7), mat.NewDense(90, 7, nil)
	var y []float64
	var episodes []string
	for i := range 90 {
		y, episodes = append(y, float64(i%2)+x.At(i, 0)), append(episodes, string(rune('a'+i%30)))
		reversed.SetRow(89-i, x.RawRowView(i))
	}
	first := must(probe.FitMatrix(x, y, episodes))
	slices.Reverse(y)
	slices.Reverse(episodes)
	second := must(probe.FitMatrix(reversed, y, episodes))
	slices.Reverse(second.Predictions)
	if !reflect.DeepEqual(first.Predictions, second.Predictions) || !reflect.DeepEqual(first.Controls, second.Controls) {
		t.Errorf("%v\nreversed:\n%v", first, second)
	}
}
