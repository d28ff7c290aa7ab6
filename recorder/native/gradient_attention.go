package native

import (
	"math"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

// throughAttention adds to g what passes through the first half of a block.
func (t *tape) throughAttention(layer int, back *block, g matrix) {
	b, x, out := &t.blocks[layer-1], t.residuals[layer-1], cloned(g)
	t.meet(model.AttentionOutput, layer, out)
	heads := back.output.times(out)
	t.meet(model.Heads, layer, heads)

	normed := t.norm(x, b.attentionNorm)
	rawQueries := b.query.times(normed)
	queries := cloned(rawQueries)
	if t.headNorms {
		queries = t.norm(queries, b.queryNorm)
	}
	t.turn(queries, layer-1, 1)
	dQueries, dKeys, dValues := newMatrix(g.Rows, queries.Cols), newMatrix(g.Rows, b.key.Out), newMatrix(g.Rows, b.value.Out)
	simd.Parallel(t.KeyHeads, func(keyHead int) {
		of := func(m matrix, head int) matrix { return m.View(0, head*t.HeadWidth, m.Rows, t.HeadWidth) }
		keys, values := t.gather(layer-1, keyHead)
		weights, d := newMatrix(g.Rows, keys.Rows), newMatrix(g.Rows, keys.Rows)
		later := func(m matrix) matrix { return m.View(0, t.first, g.Rows, g.Rows) }
		scale := float32(1 / math.Sqrt(float64(t.HeadWidth)))
		for head := keyHead * t.group(); head < (keyHead+1)*t.group(); head++ {
			simd.Gemm(false, true, scale, of(queries, head), keys, 0, weights)
			simd.Gemm(false, true, 1, of(heads, head), values, 0, d)
			for i := range g.Rows {
				sees := t.first + i + 1
				t.throughPattern(layer, head, weights.Row(i)[:sees], d.Row(i)[:sees])
				clear(weights.Row(i)[sees:])
				clear(d.Row(i)[sees:])
			}
			simd.Gemm(false, false, scale, d, keys, 0, of(dQueries, head))
			simd.Gemm(true, false, scale, later(d), of(queries, head), 1, of(dKeys, keyHead))
			simd.Gemm(true, false, 1, later(weights), of(heads, head), 1, of(dValues, keyHead))
		}
	})
	t.turn(dQueries, layer-1, -1)
	t.turn(dKeys, layer-1, -1)
	if t.headNorms {
		before := [2]matrix{newMatrix(g.Rows, dQueries.Cols), newMatrix(g.Rows, dKeys.Cols)}
		t.addThroughNorm(before[0], dQueries, rawQueries, b.queryNorm)
		t.addThroughNorm(before[1], dKeys, b.key.times(normed), b.keyNorm)
		dQueries, dKeys = before[0], before[1]
	}
	t.addThroughNorm(g, addRows(addRows(back.query.times(dQueries), back.key.times(dKeys)), back.value.times(dValues)), x, b.attentionNorm)
}

// turn rotates each head to its token's position or, with the direction -1, back from it.
func (t *tape) turn(heads matrix, block, direction int) {
	cos, sin := make([]float32, t.HeadWidth/2), make([]float32, t.HeadWidth/2)
	for i := 0; i < heads.Rows && t.rotates(block); i++ {
		t.setAngles(cos, sin, direction*(t.first+i))
		for head := range slices.Chunk(heads.Row(i), t.HeadWidth) {
			simd.Rotate(head, cos, sin)
		}
	}
}

// gather copies the text's keys and values out of the store, a token to a row.
func (t *tape) gather(block, keyHead int) (keys, values matrix) {
	keys, values = newMatrix(len(t.path), t.HeadWidth), newMatrix(len(t.path), t.HeadWidth)
	stored := t.store.head(block, keyHead)
	for i, n := range t.path {
		key, column := keys.Row(i), t.store.column(stored, n.slot)
		for j := range key {
			key[j] = column[j*pageSlots]
		}
		for panel := range t.store.valuePanels() {
			copy(values.Row(i)[panel*simd.PanelWidth:], t.store.panel(stored, panel, n.slot))
		}
	}
	return keys, values
}

// throughPattern turns one head's scores into its weights, after any edits, and the gradient of those weights into that of the scores.
func (t *tape) throughPattern(layer, head int, scores, g []float32) {
	token := len(scores) - 1
	padded := padded(append(make([]float32, 0, len(scores)+simd.Lanes), scores...), len(scores))
	linalg.Scale(padded, 1/simd.ExpSum(padded, simd.Max(padded), 1))
	// stages holds the weights before each edit, and at last after all.
	stages := [][]float32{padded[:len(scores)]}
	var applied edits
	for _, e := range t.edits {
		if e.Site != model.Attention || e.Layer != layer || !e.changes(token) {
			continue
		}
		if next := slices.Clone(stages[len(applied)]); e.applyToPattern(next, head, t.Heads) {
			stages, applied = append(stages, next), append(applied, e)
		}
	}
	copy(scores, stages[len(applied)])
	t.deliver(model.Attention, layer, token, head*len(g), g)
	for i, e := range slices.Backward(applied) {
		if e.Op != model.Boost {
			e.linearPart().applyToPattern(g, head, t.Heads)
			continue
		}
		throughSoftmax(g, stages[i+1])
		for j, before := range stages[i] { // whose logarithm was the score
			g[j] /= max(before, math.SmallestNonzeroFloat32)
		}
	}
	throughSoftmax(g, stages[0])
}

func throughSoftmax(g, weights []float32) {
	mean := simd.Dot(g, weights)
	for j, w := range weights {
		g[j] = w * (g[j] - mean)
	}
}
