package planted

import (
	"sync"

	"gonum.org/v1/gonum/floats"

	"beliefscope/recorder/model"
)

const (
	blocks = 8
	width  = 48
	heads  = 4
	// background is the standard deviation of the noise in every state, beside
	// a code of one unit per unit of log-probability.
	background = 0.1
)

// basis is a fixed orthonormal basis, so that no feature is a single column.
var basis = sync.OnceValue(func() [][]float64 {
	rng := stream("basis")
	rows := make([][]float64, width)
	for i := range rows {
		rows[i] = make([]float64, width)
		for j := range rows[i] {
			rows[i][j] = rng.NormFloat64()
		}
		for _, earlier := range rows[:i] {
			floats.AddScaled(rows[i], -floats.Dot(rows[i], earlier), earlier)
		}
		floats.Scale(1/floats.Norm(rows[i], 2), rows[i])
	}
	return rows
})

// pass is one forward pass. A planted agent has a single token: every position
// reads, and every edit changes, the same state.
type pass struct {
	states map[model.Site][][]float32
	// code is what the last layer holds, after any edits.
	code []float64
}

// forward writes the code into the stream through the heads of block onset, and
// applies the edits. Each state is seen through noise that depends on the key.
func forward(key string, code []float64, onset int, edits []model.Edit) pass {
	p := pass{states: map[model.Site][][]float32{}}
	rng := stream("states", key)
	observe := func(site model.Site, layer int, x []float64) {
		seen := make([]float64, width)
		for j := range seen {
			seen[j] = x[j] + background*rng.NormFloat64()
		}
		for _, e := range edits {
			if e.Site == site && e.Layer == layer {
				change := effect(e, seen)
				floats.Add(seen, change)
				floats.Add(x, change)
			}
		}
		state := make([]float32, width)
		for j, v := range seen {
			state[j] = float32(v)
		}
		p.states[site] = append(p.states[site], state)
	}
	residual := make([]float64, width)
	for layer := range blocks + 1 {
		written := make([]float64, width)
		for i := 0; layer == onset && i < len(code); i++ {
			floats.AddScaled(written, code[i], basis()[i])
		}
		observe(model.Heads, layer, written)
		floats.Add(residual, written)
		observe(model.Residual, layer, residual)
	}
	for i := range code {
		p.code = append(p.code, floats.Dot(residual, basis()[i]))
	}
	return p
}

// effect is what an edit adds to the state x.
func effect(e model.Edit, x []float64) []float64 {
	change := make([]float64, width)
	for j, v := range e.Vector {
		change[j] = float64(v)
	}
	switch e.Op {
	case model.Replace:
		floats.Sub(change, x)
	case model.ProjectOut:
		if square := floats.Dot(change, change); square > 0 {
			floats.Scale(-floats.Dot(x, change)/square, change)
		}
	}
	floats.Scale(e.Strength, change)
	return change
}

func (p pass) read(reads []model.Read) [][][]float32 {
	var out [][][]float32
	for _, r := range reads {
		states := p.states[r.Site]
		var picked [][]float32
		switch {
		case r.Layers != nil:
			for _, layer := range r.Layers {
				picked = append(picked, states[layer])
			}
		case r.Site == model.Heads:
			picked = states[1:]
		default:
			picked = states
		}
		out = append(out, picked)
	}
	return out
}
