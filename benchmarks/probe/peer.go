package main

import (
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

func besidePeer(dir string) error {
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
			if err := w.compare(dir); err != nil {
				return fmt.Errorf("%s: %w", w.Name, err)
			}
		}
	}
	return nil
}

func (w work) compare(dir string) error {
	world := newWorld(w.Width)
	causes, scores := world.draw(w.Rows + testRows)
	x := world.states(causes, 0.5)
	for _, score := range scores {
		if w.Kind == probe.Logistic {
			score[0] = max(0, math.Copysign(1, score[0]))
		}
		w.Y = append(w.Y, score[0])
	}
	ours, err := w.ours(x)
	if err != nil {
		return err
	}
	theirs := answer{math.NaN(), math.NaN(), math.NaN()}
	if *python != "" {
		if theirs, err = w.theirs(dir, x); err != nil {
			return err
		}
	}
	fmt.Printf("%-36s %7.3f s %7.3f s %5.1fx   %-18s %.5f, %.5f\n", w.Name, ours.Seconds, theirs.Seconds,
		theirs.Seconds/ours.Seconds, fmt.Sprintf("%g, %g", ours.L2, theirs.L2), ours.Loss, theirs.Loss)
	return nil
}

// ours does the work of scikit-learn's searches: every penalty on every fold,
// the best picked on those same folds, and a final fit on all rows.
func (w *work) ours(x linalg.Matrix) (a answer, err error) {
	train, episodes := mat.NewDense(w.Rows, w.Width, nil), make([]int, w.Rows)
	for i := range episodes {
		linalg.Convert(train.RawRowView(i), x.Row(i))
		episodes[i] = i / 10
	}
	options := []probe.Option{w.Kind, probe.L2(w.Penalties...), probe.LeakyBestPenalty(), probe.NoControls(), probe.Progress(io.Discard)}
	if len(w.Penalties) > 1 {
		var r *probe.Result
		if a.Seconds, err = best(func() error { r, err = probe.FitMatrix(train, w.Y[:w.Rows], episodes, options...); return err }); err != nil {
			return a, err
		}
		w.Folds, a.L2 = r.Folds, r.Probe.L2
		a.Loss = r.Metrics["log_loss"] + r.Metrics["rmse"]*r.Metrics["rmse"] // each kind has one of the two
		return a, nil
	}
	var p *probe.Probe
	a.Seconds, err = best(func() error { p, err = probe.TrainMatrix(train, w.Y[:w.Rows], episodes, options...); return err })
	for i := w.Rows; i < x.Rows && err == nil; i++ {
		var probabilities []float64
		if probabilities, err = p.Predict(x.Row(i)); err == nil {
			a.L2, a.Loss = p.L2, a.Loss-math.Log(probabilities[int(w.Y[i])])/testRows
		}
	}
	return a, err
}

func (w work) theirs(dir string, x linalg.Matrix) (a answer, err error) {
	path := filepath.Join(dir, "states.f32")
	content, err := binary.Append(nil, binary.LittleEndian, x.Data)
	if err != nil {
		return a, err
	}
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return a, err
	}
	request, err := json.Marshal(w)
	if err != nil {
		return a, err
	}
	cmd := exec.Command(*python, "-c", peerScript, path, *dtype, fmt.Sprint(runtime.GOMAXPROCS(0)), fmt.Sprint(*repeats))
	// NumPy and SciPy each bring an OpenBLAS, whose idle threads would spin against each other's.
	cmd.Env = append(os.Environ(), "OPENBLAS_THREAD_TIMEOUT=4")
	cmd.Stdin, cmd.Stderr = strings.NewReader(string(request)), os.Stderr
	reply, err := cmd.Output()
	if err != nil {
		return a, fmt.Errorf("%s: %w (it needs scikit-learn; choose another with -python)", *python, err)
	}
	return a, json.Unmarshal(reply, &a)
}
