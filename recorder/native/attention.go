package native

import (
	"math"

	"beliefscope/internal/simd"
	"beliefscope/recorder/model"
)

// tile is up to simd.TileRows query heads that attend together, because they
// share a key head and their tokens follow one another in one text.
//
// The heads of a key head's group are numbered through the pass's rows: head h
// of row r is r·group + h.
type tile struct {
	first, count int
	// spans holds at least the text up to the tile's last token.
	spans []span
}

func (c *config) group() int { return c.Heads / c.KeyHeads }

func (p *pass) planAttention() []tile {
	var tiles []tile
	for start, end := 0, 1; start < len(p.rows); start, end = end, end+1 {
		for end < len(p.rows) && p.rows[end].parent == p.rows[end-1].node {
			end++
		}
		spans := p.rows[end-1].spans()
		for first := start * p.group(); first < end*p.group(); first += simd.TileRows {
			tiles = append(tiles, tile{first, min(simd.TileRows, end*p.group()-first), spans})
		}
	}
	return tiles
}

type attentionSpace struct{ queries, weights, mixed matrix }

func newAttentionSpace(c *config) *attentionSpace {
	return &attentionSpace{queries: newMatrix(simd.TileRows, c.HeadWidth), mixed: newMatrix(simd.TileRows, c.HeadWidth)}
}

// attend fills p.heads. It goes one key head after another, so that the keys and
// values in use stay in the processor's cache.
func (p *pass) attend(block int, tiles []tile) {
	simd.Parallel(p.KeyHeads*len(tiles), func(i int) {
		space := p.attentionSpace.Get().(*attentionSpace)
		defer p.attentionSpace.Put(space)
		p.attendTile(space, block, i/len(tiles), tiles[i%len(tiles)])
	})
}

func (p *pass) attendTile(space *attentionSpace, block, keyHead int, t tile) {
	group, stored := p.group(), p.store.head(block, keyHead)
	head := func(m matrix, i int) []float32 {
		return m.Row((t.first + i) / group)[(keyHead*group+(t.first+i)%group)*p.HeadWidth:][:p.HeadWidth]
	}
	// sees is the number of tokens that the tile's i-th head attends to.
	sees := func(i int) int { return p.rows[(t.first+i)/group].position + 1 }
	length := sees(t.count - 1)
	if space.weights.Cols < length {
		space.weights = newMatrix(simd.TileRows, roundUp(length, 8*simd.Lanes))
	}
	weights := space.weights

	queries := space.queries.View(0, 0, t.count, p.HeadWidth)
	for i := range t.count {
		copy(queries.Row(i), head(p.queries, i))
		clear(space.mixed.Row(i))
	}
	eachSpan(t.spans, 0, length, func(s span) {
		p.store.score(stored, weights.View(0, s.position, t.count, s.length), queries, s.slot)
	})

	var totals [simd.TileRows]float32
	scale := float32(1 / math.Sqrt(float64(p.HeadWidth)))
	for i := range t.count {
		scores := padded(weights.Row(i), sees(i))
		totals[i] = simd.ExpSum(scores, simd.Max(scores), scale)
		if r := p.rows[(t.first+i)/group]; r.watches(model.Attention, block+1) {
			totals[i] = p.visitPattern(r, block+1, keyHead*group+(t.first+i)%group, scores[:sees(i)], totals[i])
		}
	}

	// Each step mixes in the tokens that the heads from i on all see. Zero weights
	// would not do for a mask: a later token's value may be infinite.
	for i, done := 0, 0; i < t.count; i++ {
		mixed := space.mixed.View(i, 0, t.count-i, p.HeadWidth)
		eachSpan(t.spans, done, sees(i), func(s span) {
			p.store.mix(stored, mixed, weights.View(i, s.position, mixed.Rows, s.length), s.slot)
		})
		done = sees(i)
		out := head(p.heads, i)
		clear(out)
		simd.Axpy(1/totals[i], mixed.Row(0), out)
	}
}

// visitPattern edits, and then reads, one head's weights, which are still to be
// divided by total. It returns their new divisor. A read leaves them as they are.
func (p *pass) visitPattern(r *row, layer, head int, weights []float32, total float32) float32 {
	pattern := make([]float32, len(weights))
	for i, w := range weights {
		pattern[i] = w / total
	}
	for _, e := range r.edits {
		if e.Layer == layer && e.Site == model.Attention && e.applyToPattern(pattern, head, p.Heads) {
			copy(weights, pattern)
			total = 1
		}
	}
	for _, wanted := range r.reads {
		if wanted.layer == layer && wanted.site == model.Attention {
			copy(wanted.into[head*len(pattern):], pattern)
		}
	}
	return total
}

// eachSpan visits the parts of spans that lie between two positions.
func eachSpan(spans []span, from, to int, visit func(span)) {
	if from == to {
		return
	}
	for _, s := range spans {
		if start, end := max(s.position, from), min(s.position+s.length, to); start < end {
			visit(span{start, s.slot + start - s.position, end - start})
		}
	}
}

// padded extends the first n scores to whole vectors, with scores of no weight.
func padded(scores []float32, n int) []float32 {
	scores = scores[:roundUp(n, simd.Lanes)]
	for i := n; i < len(scores); i++ {
		scores[i] = float32(math.Inf(-1))
	}
	return scores
}
