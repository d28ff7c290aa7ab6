package solver

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

const (
	batchSize = 96
	mlpSteps  = 400 // at least; larger data get mlpEpochs
	mlpEpochs = 12
	learnRate = 0.02
)

// mlp trains a network with one hidden ReLU layer on each split, by Adam with a
// learning rate that falls to 0. The penalty is on the weights of both layers.
type mlp struct {
	*Design
	task    Task
	sets    []training
	hidden  int
	seed    uint64
	models  []Model
	outputs []simd.Matrix[float64]
}

// NewMLP returns the path of a small neural network.
func NewMLP(d *Design, task Task, hidden int, seed uint64) Path {
	n := len(task.Splits)
	return &mlp{d, task, d.prepare(task), hidden, seed, make([]Model, n), make([]simd.Matrix[float64], n)}
}

func (m *mlp) Warm() bool                             { return false }
func (m *mlp) Outputs(split int) simd.Matrix[float64] { return m.outputs[split] }
func (m *mlp) Model(split int) Model                  { return m.models[split] }

func (m *mlp) Fit(ctx context.Context, l2 float64, wanted []bool) error {
	splits := indices(wanted)
	simd.Parallel(len(splits), func(i int) { m.train(ctx, splits[i], l2) })
	return ctx.Err()
}

// dense is a layer in training. Its matrices have a row per input and then one of biases.
type dense struct{ weights, gradient, momentum, energy linalg.Matrix }

func newDense(inputs, outputs int, random *rand.Rand) dense {
	fresh := func() linalg.Matrix { return linalg.New[float32](inputs+1, outputs) }
	layer := dense{fresh(), fresh(), fresh(), fresh()}
	for i := range inputs * outputs {
		layer.weights.Data[i] = float32(random.NormFloat64() * 0.3 / math.Sqrt(float64(inputs)))
	}
	return layer
}

// update is one step of Adam. Wide layers take smaller steps, as their inputs add up.
func (l dense) update(rate, decay float32) {
	inputs := l.weights.Rows - 1
	rate *= float32(min(1, 4/math.Sqrt(float64(inputs))))
	simd.Axpy(decay, l.weights.Data[:inputs*l.weights.Cols], l.gradient.Data)
	for i, g := range l.gradient.Data {
		g += 1e-15 // keeps the weights of idle units from sinking to slow subnormal numbers
		l.momentum.Data[i] += 0.1 * (g - l.momentum.Data[i])
		l.energy.Data[i] += 0.01 * (g*g - l.energy.Data[i])
		l.weights.Data[i] -= rate * l.momentum.Data[i] / (float32(math.Sqrt(float64(l.energy.Data[i]))) + 1e-6)
	}
}

// network is a model in training, with room for one batch. Inputs and
// activations end in a column of ones.
type network struct {
	first, second                   dense
	inputs, activations, back, errs linalg.Matrix
}

func (n *network) forward(x linalg.Matrix, rows []int, mean, scale []float32) {
	for b, row := range rows {
		in := n.inputs.Row(b)
		for j, value := range x.Row(row) {
			in[j] = (value - mean[j]) * scale[j]
		}
		in[x.Cols] = 1
	}
	hidden := n.back.Cols
	simd.Gemm(false, false, 1, n.inputs, n.first.weights, 0, n.activations.View(0, 0, n.inputs.Rows, hidden))
	for b := range rows {
		row := n.activations.Row(b)
		for j, value := range row {
			row[j] = max(value, 0)
		}
		row[hidden] = 1
	}
	simd.Gemm(false, false, 1, n.activations, n.second.weights, 0, n.errs)
}

// backward computes the gradients once errs holds the residuals.
func (n *network) backward() {
	share := 1 / float32(n.inputs.Rows)
	simd.Gemm(true, false, share, n.activations, n.errs, 0, n.second.gradient)
	simd.Gemm(false, true, 1, n.errs, linalg.Rows(n.second.weights, 0, n.back.Cols), 0, n.back)
	for b := range n.back.Rows {
		for j, value := range n.activations.Row(b)[:n.back.Cols] {
			if value == 0 {
				n.back.Row(b)[j] = 0
			}
		}
	}
	simd.Gemm(true, false, share, n.inputs, n.back, 0, n.first.gradient)
}

func (m *mlp) train(ctx context.Context, split int, l2 float64) {
	t, y, width := m.sets[split], m.task.Y, m.x.Cols
	random := rand.New(rand.NewPCG(m.seed, 7))
	size := min(batchSize, len(t.rows))
	n := network{
		newDense(width, m.hidden, random), newDense(m.hidden, y.Rows, random),
		linalg.New[float32](size, width+1), linalg.New[float32](size, m.hidden+1),
		linalg.New[float32](size, m.hidden), linalg.New[float32](size, y.Rows),
	}
	mean, scale := make([]float32, width), make([]float32, width)
	linalg.Convert(mean, t.mean)
	linalg.Convert(scale, t.scale)
	start, unit := constant(t.meanY, m.task.Classes), m.unit(t)

	planned := max(mlpSteps, mlpEpochs*len(t.rows)/size)
	steps := min(planned, m.task.MaxIterations*max(1, len(t.rows)/size))
	var queue []int
	var misfits [8]float64 // over each eighth of the training
	out := make([]float64, y.Rows)
	for step := 0; step < steps && ctx.Err() == nil; step++ {
		if len(queue) < size {
			queue = slices.Clone(t.rows)
			random.Shuffle(len(queue), func(a, b int) { queue[a], queue[b] = queue[b], queue[a] })
		}
		n.forward(m.x, queue[:size], mean, scale)
		for b, row := range queue[:size] {
			for k := range out {
				out[k] = start[k] + unit*float64(n.errs.Row(b)[k])
			}
			if m.task.Classes {
				Softmax(out)
			}
			for k := range out {
				residual := (out[k] - y.Row(k)[row]) / unit
				n.errs.Row(b)[k] = float32(residual+1) - 1 // rounds tiny residuals to 0
				misfits[step*len(misfits)/steps] += residual * residual
			}
		}
		queue = queue[size:]
		n.backward()
		rate, decay := float32(learnRate*(1-float64(step)/float64(steps))), float32(l2/float64(len(t.rows)))
		n.first.update(rate, decay)
		n.second.update(rate, decay)
	}

	m.outputs[split] = linalg.New[float64](y.Rows, y.Cols)
	for rows := range slices.Chunk(list.UpTo(y.Cols), size) {
		n.forward(m.x, rows, mean, scale)
		for b, row := range rows {
			for k := range start {
				m.outputs[split].Row(k)[row] = start[k] + unit*float64(n.errs.Row(b)[k])
			}
		}
	}
	m.models[split] = m.export(n, t, start, unit)
	m.models[split].Converged = steps == planned && misfits[6]-misfits[7] <= 0.1*misfits[0]
}

// unit is the spread of a numeric target, in which the network learns it.
func (m *mlp) unit(t training) float64 {
	total := 0.0
	for k, mean := range t.meanY {
		for _, i := range t.rows {
			total += (m.task.Y.Row(k)[i] - mean) * (m.task.Y.Row(k)[i] - mean)
		}
	}
	if m.task.Classes || total == 0 {
		return 1
	}
	return math.Sqrt(total / float64(len(t.rows)*len(t.meanY)))
}

func (m *mlp) export(n network, t training, start []float64, unit float64) Model {
	weights, bias := linalg.New[float32](m.hidden, m.x.Cols), make([]float64, m.hidden)
	for h := range bias {
		bias[h] = float64(n.first.weights.Row(m.x.Cols)[h])
		for j, scale := range t.scale {
			weights.Row(h)[j] = n.first.weights.Row(j)[h] * float32(scale)
			bias[h] -= float64(weights.Row(h)[j]) * t.mean[j]
		}
	}
	hidden := m.raw(weights, bias)
	model := Model{Hidden: &hidden}
	for k, offset := range start {
		row := make([]float32, m.hidden)
		for h := range row {
			row[h] = float32(unit) * n.second.weights.Row(h)[k]
		}
		model.Output.Weights = append(model.Output.Weights, row)
		model.Output.Bias = append(model.Output.Bias, offset+unit*float64(n.second.weights.Row(m.hidden)[k]))
	}
	return model
}
