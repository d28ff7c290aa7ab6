package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/benchmarks/internal/bench"
	"beliefscope/internal/linalg"
)

//go:embed sklearn_peer.py
var peerScript string

// work is one case, as both sides see it.
type work struct {
	Name        string
	Kind        probe.Kind
	Rows, Width int
	Penalties   []float64
	Y           []float64
	Folds       []int
}

// answer is a side's time, chosen penalty, and held-out mean squared error or log loss.
type answer struct{ Seconds, L2, Loss float64 }

// testRows follow the training rows when a case is a single fit.
const testRows = 500

func besidePeer(dir string) {
	decades := func(top int) (penalties []float64) {
		for i := range 10 {
			penalties = append(penalties, math.Pow10(top-i))
		}
		return penalties
	}
	fmt.Printf("%-36s %9s %9s %6s   %-18s %s\n", "scikit-learn in "+*dtype, "ours", "theirs", "ratio", "l2 ours, theirs", "loss ours, theirs")
	for _, w := range []work{
		{Name: "ridge search 4000x576", Kind: probe.Ridge, Rows: 4000, Width: 576, Penalties: decades(6)},
		{Name: "ridge search 2400x4096", Kind: probe.Ridge, Rows: 2400, Width: 4096, Penalties: decades(6)},
		{Name: "logistic search 4000x576", Kind: probe.Logistic, Rows: 4000, Width: 576, Penalties: decades(5)},
		{Name: "logistic fit 4000x17856", Kind: probe.Logistic, Rows: 4000, Width: 17856, Penalties: []float64{100}},
	} {
		if strings.Contains(w.Name, *only) {
			w.compare(dir)
		}
	}
}

func (w work) compare(dir string) {
	world := newWorld(w.Width)
	causes, scores := world.draw(w.Rows + testRows)
	x := world.states(causes, 0.5)
	for _, score := range scores {
		if w.Kind == probe.Logistic {
			score[0] = max(0, math.Copysign(1, score[0]))
		}
		w.Y = append(w.Y, score[0])
	}
	ours := w.ours(x)
	theirs := answer{math.NaN(), math.NaN(), math.NaN()}
	if *python != "" {
		theirs = w.theirs(dir, x)
	}
	fmt.Printf("%-36s %7.3f s %7.3f s %5.1fx   %-18s %.5f, %.5f\n", w.Name, ours.Seconds, theirs.Seconds,
		theirs.Seconds/ours.Seconds, fmt.Sprintf("%g, %g", ours.L2, theirs.L2), ours.Loss, theirs.Loss)
}

// ours does the work of scikit-learn's searches: every penalty on every fold,
// the best picked on those same folds, and a final fit on all rows.
func (w *work) ours(x linalg.Matrix) (a answer) {
	train, episodes := mat.NewDense(w.Rows, w.Width, nil), make([]int, w.Rows)
	for i := range episodes {
		linalg.Convert(train.RawRowView(i), x.Row(i))
		episodes[i] = i / 10
	}
	options := []probe.Option{w.Kind, probe.L2(w.Penalties...), probe.LeakyBestPenalty(), probe.NoControls(), probe.Progress(io.Discard)}
	if len(w.Penalties) > 1 {
		var r *probe.Result
		a.Seconds = best(func() { r = bench.Must(probe.FitMatrix(train, w.Y[:w.Rows], episodes, options...)) })
		w.Folds, a.L2 = r.Folds, r.Probe.L2
		a.Loss = r.Metrics["log_loss"] + r.Metrics["rmse"]*r.Metrics["rmse"] // each kind has one of the two
		return a
	}
	var p *probe.Probe
	a.Seconds = best(func() { p = bench.Must(probe.TrainMatrix(train, w.Y[:w.Rows], episodes, options...)) })
	for i := w.Rows; i < x.Rows; i++ {
		a.Loss -= math.Log(bench.Must(p.Predict(x.Row(i)))[int(w.Y[i])]) / testRows
	}
	a.L2 = p.L2
	return a
}

func (w work) theirs(dir string, x linalg.Matrix) answer {
	path := filepath.Join(dir, "states.f32")
	bench.Check(os.WriteFile(path, bench.Must(binary.Append(nil, binary.LittleEndian, x.Data)), 0o600))
	cmd := exec.Command(*python, "-c", peerScript, path, *dtype, fmt.Sprint(runtime.GOMAXPROCS(0)), fmt.Sprint(*repeats))
	// NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin against each other's.
	cmd.Env = append(os.Environ(), "OPENBLAS_THREAD_TIMEOUT=4")
	cmd.Stdin = bytes.NewReader(bench.Must(json.Marshal(w)))
	return bench.Ask[answer](cmd, "scikit-learn")
}
