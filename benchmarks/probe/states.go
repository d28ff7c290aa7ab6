package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/data"
	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

const factors = 512

// world draws states that are correlated as a model's are: shared factors whose
// variance falls as 1/rank, a little independent noise, and an offset.
type world struct {
	random  *rand.Rand
	mixing  linalg.Matrix
	readout linalg.Matrix // from the factors to 16 hidden scores
}

func newWorld(width int) world {
	w := world{rand.New(rand.NewPCG(1, uint64(width))), linalg.New[float32](factors, width), linalg.New[float32](16, factors)}
	for k := range factors {
		for j := range width {
			w.mixing.Row(k)[j] = float32(w.random.NormFloat64() / math.Sqrt(float64(k+1)))
		}
		for c := range w.readout.Rows {
			w.readout.Row(c)[k] = float32(w.random.NormFloat64() / math.Sqrt(factors))
		}
	}
	return w
}

// draw returns some rows' factors, and their hidden scores with noise.
func (w world) draw(rows int) (causes linalg.Matrix, scores [][]float64) {
	causes = linalg.New[float32](rows, factors)
	for i := range rows {
		for k := range factors {
			causes.Row(i)[k] = float32(w.random.NormFloat64())
		}
		row := make([]float64, w.readout.Rows)
		for c := range row {
			row[c] = float64(simd.Dot(w.readout.Row(c), causes.Row(i))) + 0.5*w.random.NormFloat64()
		}
		scores = append(scores, row)
	}
	return causes, scores
}

func (w world) states(causes linalg.Matrix, noise float32) linalg.Matrix {
	x := linalg.New[float32](causes.Rows, w.mixing.Cols)
	for i := range x.Data {
		x.Data[i] = 1 + noise*3.46*(w.random.Float32()-0.5) // uniform, with deviation noise
	}
	simd.Gemm(false, false, 1, causes, w.mixing, 1, x)
	return x
}

// record writes a recording in episodes of five rows, with the targets "number",
// "two" and "sixteen" (classes). Deeper layers are less noisy.
func record(dir string, rows, layers, width int) *data.Recording {
	read := data.Read{Name: "last", Site: "residual", Position: "last token", Width: width}
	for layer := range layers {
		read.Layers = append(read.Layers, layer)
	}
	manifest := data.Manifest{
		Experiment: "benchmark", Source: data.SourcePlanted, Model: data.ModelInfo{Name: "planted:factors"},
		Episodes: rows / 5, Reads: []data.Read{read},
		Columns: []data.Column{
			{Name: "number", Type: data.Float, Description: "a hidden score"},
			{Name: "two", Type: data.Bool, Description: "its sign"},
			{Name: "sixteen", Type: data.String, Description: "the largest of 16 hidden scores"},
			{Name: "surface", Type: data.Floats, Description: "the first factors"},
		},
	}
	w := newWorld(width)
	bench.Check(data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		const batch = 100
		for first := 0; first < rows; first += batch {
			causes, scores := w.draw(min(batch, rows-first))
			states := make([][][]float32, causes.Rows)
			for layer := range layers {
				x := w.states(causes, 0.5+3*float32(layers-1-layer)/float32(layers))
				for i := range states {
					states[i] = append(states[i], x.Row(i))
				}
			}
			for i, score := range scores {
				top, surface := floats.MaxIdx(score), make([]float64, 20)
				linalg.Convert(surface, causes.Row(i)[:len(surface)])
				values := map[string]any{"episode": (first + i) / 5, "number": score[0], "two": score[0] > 0, "sixteen": fmt.Sprint(top), "surface": surface}
				if !yield(data.Row{Values: values, States: map[string][][]float32{"last": states[i]}}, nil) {
					return
				}
			}
		}
	}))
	return bench.Must(data.Open(dir))
}
