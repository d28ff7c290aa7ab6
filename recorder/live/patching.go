package live

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// pairRuns holds what a pair's own two runs give. States are by token, then layer.
type pairRuns struct {
	// ends are the tokens, counted from the end, where both prompts agree on them.
	ends                          []int
	margin                        float64
	own, donor, random, gradients [][][]float32
}

func margin(a model.Answer) float64 { return a.LogProbs[1] - a.LogProbs[0] }

// begin runs both prompts of a pair, and notes its effect.
func (w *sweep) begin(pair int, gradients bool) (r pairRuns, err error) {
	p := w.pairs[pair]
	for _, token := range w.tokens {
		if token >= 0 {
			token -= len(p.recipient.ids)
		}
		r.ends = append(r.ends, token)
	}
	own, donor := p.recipient.query, p.donor.query
	donor.Reads = readAt(model.Read{Site: w.site, Layers: w.layers}, r.ends)
	if own.Reads, own.Toward = donor.Reads, 1; gradients {
		own.Reads = slices.Concat(own.Reads, readAt(model.Read{Site: w.site, Layers: w.layers, Gradient: true}, r.ends))
	}
	runs, err := w.Ask(context.Background(), []model.Query{own, donor})
	if err != nil {
		return r, unnumbered{err}
	}
	r.margin, r.own, r.gradients, r.donor = margin(runs[0]), runs[0].States[:len(r.ends)], runs[0].States[len(r.ends):], runs[1].States
	w.effects = append(w.effects, margin(runs[1])-r.margin)
	if !w.noControl {
		r.random = w.randomised(r.own, r.donor, rand.New(rand.NewPCG(uint64(pair), 2)))
	}
	return r, nil
}

// tokensOf gives the places, among the sweep's tokens, that a cell patches.
func (w *sweep) tokensOf(c cell) []int {
	if w.byHead() {
		return list.UpTo(len(w.tokens))
	}
	return []int{c.place}
}

// patchAll patches every pair at the cells of these numbers.
func (w *sweep) patchAll(cells []int) error {
	for pair := range w.pairs {
		r, err := w.begin(pair, false)
		if err == nil {
			err = w.patch(w.pairs[pair], r, cells)
		}
		if err != nil {
			return fmt.Errorf("pair %d: %w", pair, err)
		}
	}
	return nil
}

// askFloats bounds the numbers in the edits of one call to the model.
const askFloats = 4 << 20

func (w *sweep) patch(p speltPair, r pairRuns, cells []int) error {
	var queries []model.Query
	var into []*[]float64
	floats := 0
	add := func(c cell, op model.Op, vectors [][][]float32, result *[]float64) {
		q := p.recipient.query
		e := model.Edit{Op: op, Site: w.site, Layer: w.layers[c.layer], Strength: 1}
		if w.byHead() {
			e.Heads = []int{c.place}
		}
		q.Edits = slices.Clip(q.Edits)
		for _, i := range w.tokensOf(c) {
			e.At, e.Vector = model.Token(r.ends[i]), vectors[i][c.layer]
			q.Edits, floats = append(q.Edits, e), floats+len(e.Vector)
		}
		queries, into = append(queries, q), append(into, result)
	}
	for n, i := range cells {
		c := &w.cells[i]
		if add(*c, model.Replace, r.donor, &c.shifts); !w.noControl {
			add(*c, model.Add, r.random, &c.random)
		}
		if floats < askFloats && n < len(cells)-1 {
			continue
		}
		answers, err := w.Ask(context.Background(), queries)
		if err != nil {
			return err
		}
		for j, a := range answers {
			*into[j] = append(*into[j], margin(a)-r.margin)
		}
		queries, into, floats = nil, nil, 0
	}
	return nil
}

// randomised gives, for each state, a random vector as long as its difference from the donor's: head by head, if heads are patched.
func (w *sweep) randomised(own, donor [][][]float32, rng *rand.Rand) [][][]float32 {
	parts := 1
	if w.byHead() {
		parts = w.Info().Heads
	}
	random := make([][][]float32, len(own))
	for i, layers := range own {
		for j, state := range layers {
			state = subspace.Change(donor[i][j], state)
			for x := range slices.Chunk(state, len(state)/parts) {
				square := simd.Dot(x, x)
				for k := range x {
					x[k] = float32(rng.NormFloat64())
				}
				linalg.Scale(x, float32(math.Sqrt(float64(square/simd.Dot(x, x)))))
			}
			random[i] = append(random[i], state)
		}
	}
	return random
}
