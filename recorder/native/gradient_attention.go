package native

import (
	"math"
	"slices"

	"beliefscope/internal/list"
	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

// throughAttention adds to g what passes through the first half of a block.
func (t *tape) throughAttention(layer int, back *block, g matrix) {
	b, x, out := &t.blocks[layer-1], t.residuals[layer-1], cloned(g)
	t.meet(model.AttentionOutput, layer, out)
	heads := back.output.times(out)
	t.meet(model.Heads, layer, heads)

	normed, positions := t.norm(x, b.attentionNorm), list.UpTo(len(t.path))[t.first:]
	rawQueries := b.query.times(normed)
	queries := t.turn(t.norm(rawQueries, b.queryNorm), layer-1, positions, 1)
	d := mixing{newMatrix(g.Rows, queries.Cols), newMatrix(len(t.path), b.key.Out), newMatrix(len(t.path), b.value.Out)}
	simd.Parallel(t.KeyHeads, func(keyHead int) {
		keys, values := t.gather(layer-1, keyHead)
		for head := keyHead * t.group(); head < (keyHead+1)*t.group(); head++ {
			mixing{t.headOf(queries, head), keys, values}.backward(t.headOf(heads, head),
				mixing{t.headOf(d.queries, head), t.headOf(d.keys, keyHead), t.headOf(d.values, keyHead)},
				func(g, weights []float32) { t.throughPattern(layer, head, g, weights) })
		}
	})
	later := func(m matrix) matrix { return m.View(t.first, 0, g.Rows, m.Cols) }
	before := back.value.times(later(d.values))
	addRows(before, back.query.times(t.throughTurn(d.queries, rawQueries, b.queryNorm, layer-1, positions)))
	addRows(before, back.key.times(t.throughTurn(later(d.keys), b.key.times(normed), b.keyNorm, layer-1, positions)))
	t.addThroughNorm(g, before, x, b.attentionNorm)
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

// throughPattern edits one head's weights, and turns their gradient into that of the scores.
func (t *tape) throughPattern(layer, head int, g, weights []float32) {
	// stages holds the weights before each edit, and at last after all.
	token, stages := len(weights)-1, [][]float32{slices.Clone(weights)}
	var applied edits
	for _, e := range t.edits {
		if e.Site != model.Attention || e.Layer != layer || !e.changes(token) {
			continue
		}
		if next := slices.Clone(stages[len(applied)]); e.applyToPattern(next, head, t.Heads) {
			stages, applied = append(stages, next), append(applied, e)
		}
	}
	copy(weights, stages[len(applied)])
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
