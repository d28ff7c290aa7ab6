package native

import (
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// A tunedBlock is a block with an adapter that is being learnt.
type tunedBlock struct {
	*network
	index  int
	layers [linearLayers]lora
}

// forward gives the block's output for the rows of a sheet or, in the last block, for its ends.
// Backward takes a gradient of that output back to x.
func (t *tunedBlock) forward(s *sheet, x matrix) (out matrix, backward func(g matrix) matrix) {
	b, l, wanted := &t.blocks[t.index], &t.layers, s.ends
	if t.index < t.Blocks-1 {
		wanted = list.UpTo(x.Rows)
	}
	normed := t.norm(x, b.attentionNorm)
	rawQueries, rawKeys := l[queryLayer].forward(normed), l[keyLayer].forward(normed)
	all := mixing{
		t.turn(t.norm(rawQueries, b.queryNorm), t.index, s.positions, 1), t.turn(t.norm(rawKeys, b.keyNorm), t.index, s.positions, 1), l[valueLayer].forward(normed),
	}
	heads := picked(t.attend(s, all), wanted)
	between := addRows(l[outputLayer].forward(heads), picked(x, wanted))
	normedAgain := t.norm(between, b.mlpNorm)
	gate, up := l[gateLayer].forward(normedAgain), l[upLayer].forward(normedAgain)

	return addRows(l[downLayer].forward(swiGLU(gate, up)), between), func(g matrix) matrix {
		throughSwiGLU(l[downLayer].backward(swiGLU(gate, up), g), gate, up)
		t.addThroughNorm(g, addRows(l[gateLayer].backward(normedAgain, gate), l[upLayer].backward(normedAgain, up)), between, b.mlpNorm)

		d := t.throughAttention(s, all, addAt(newMatrix(x.Rows, heads.Cols), wanted, l[outputLayer].backward(heads, g)))
		before := l[valueLayer].backward(normed, d.values)
		addRows(before, l[queryLayer].backward(normed, t.throughTurn(d.queries, rawQueries, b.queryNorm, t.index, s.positions)))
		addRows(before, l[keyLayer].backward(normed, t.throughTurn(d.keys, rawKeys, b.keyNorm, t.index, s.positions)))
		return t.addThroughNorm(addAt(newMatrix(x.Rows, x.Cols), wanted, g), before, x, b.attentionNorm)
	}
}

// rowFloats is about how many numbers forward keeps of each row.
func (c *config) rowFloats() int { return 2*c.Inner + 4*c.Width + 3*(c.Heads+c.KeyHeads)*c.HeadWidth }

// eachMixing calls work for every head and text of a sheet. Calls for one key head do not overlap.
func (c *config) eachMixing(s *sheet, all mixing, work func(m mixing, text stretch, head int)) {
	simd.Parallel(c.KeyHeads, func(keyHead int) {
		for _, text := range s.texts {
			keys, values := picked(c.headOf(all.keys, keyHead), text.path), picked(c.headOf(all.values, keyHead), text.path)
			for head := keyHead * c.group(); head < (keyHead+1)*c.group(); head++ {
				work(mixing{c.headOf(text.own(all.queries), head), keys, values}, text, head)
			}
		}
	})
}

func (t *tunedBlock) attend(s *sheet, all mixing) matrix {
	heads := newMatrix(all.queries.Rows, all.queries.Cols)
	t.eachMixing(s, all, func(m mixing, text stretch, head int) {
		simd.Gemm(false, false, 1, m.pattern(func(int, []float32) {}), m.values, 0, t.headOf(text.own(heads), head))
	})
	return heads
}

func (t *tunedBlock) throughAttention(s *sheet, all mixing, g matrix) mixing {
	d := mixing{newMatrix(g.Rows, g.Cols), newMatrix(g.Rows, all.keys.Cols), newMatrix(g.Rows, all.keys.Cols)}
	t.eachMixing(s, all, func(m mixing, text stretch, head int) {
		own := mixing{t.headOf(text.own(d.queries), head), newMatrix(len(text.path), t.HeadWidth), newMatrix(len(text.path), t.HeadWidth)}
		m.backward(t.headOf(text.own(g), head), own, throughSoftmax)
		addAt(t.headOf(d.keys, head/t.group()), text.path, own.keys)
		addAt(t.headOf(d.values, head/t.group()), text.path, own.values)
	})
	return d
}
