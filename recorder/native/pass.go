package native

import (
	"context"
	"math"
	"sync"

	"beliefscope/internal/simd"
)

type matrix = simd.Matrix[float32]

// passRows is the most tokens that go through the network together.
const passRows = 768

// pass is the forward pass and its working memory, in which row i of each
// matrix belongs to rows[i].
//
// Nothing computed for a row depends on which rows are beside it, or on how
// they are shared among threads. That is what makes answers repeat to the bit.
type pass struct {
	*network
	store *store
	rows  []*row

	residual, queries, heads matrix
	cos, sin                 matrix
	logits, headSpace        matrix
	roundedHead              *simd.Weights

	bandSpace, attentionSpace sync.Pool
}

func newPass(net *network, s *store) *pass {
	p := &pass{
		network: net, store: s,
		residual: newMatrix(passRows, net.Width),
		queries:  newMatrix(passRows, net.Heads*net.HeadWidth),
		heads:    newMatrix(passRows, net.Heads*net.HeadWidth),
		cos:      newMatrix(passRows, net.HeadWidth/2),
		sin:      newMatrix(passRows, net.HeadWidth/2),
		logits:   newMatrix(logitRows, net.Vocabulary),
	}
	p.bandSpace.New = func() any { return newBandSpace(net.config) }
	p.attentionSpace.New = func() any { return newAttentionSpace(net.config) }
	return p
}

// newMatrix pads rows to an odd number of cache lines, which spreads a column
// over all the sets of the processor's cache.
func newMatrix(rows, cols int) matrix {
	stride := (ceilDiv(cols, simd.Lanes) | 1) * simd.Lanes
	return matrix{Rows: rows, Cols: cols, Stride: stride, Data: simd.Aligned[float32](rows * stride)}
}

// run stores the rows' keys and values, and delivers all that is wanted of them.
// Each row joins the pass at its first layer and leaves it after its last.
func (p *pass) run(ctx context.Context, rows []*row) error {
	simd.Parallel(len(rows), func(i int) {
		if r := rows[i]; r.stored < r.start.layer {
			p.store.copy(r.slot, r.twin.slot, r.stored, r.start.layer)
		}
	})
	p.rows = p.rows[:0]
	var tiles []tile
	for layer := 0; ; layer++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		before := len(p.rows)
		for _, r := range rows {
			if r.start.layer == layer {
				p.rows = append(p.rows, r)
			}
		}
		p.eachBand(before, func(b *band) { b.enter(layer) })
		if layer == p.Blocks {
			break
		}
		joined := len(p.rows)
		p.keepOnly(func(r *row) bool { return layer < r.last() }, p.residual, p.queries, p.cos, p.sin)
		if joined > before || len(p.rows) < joined {
			tiles = p.planAttention()
		}
		p.attend(layer, tiles)
		p.eachBand(0, func(b *band) { b.finishBlock(layer) })
	}
	for _, r := range rows {
		if r.blocks >= r.stored {
			r.stored, r.paused = r.blocks, r.end
		}
	}
	p.keepOnly((*row).wantsLogits, p.residual)
	return p.predict(ctx)
}

// keepOnly drops the other rows, from p.rows and from the given matrices.
func (p *pass) keepOnly(keep func(*row) bool, matrices ...matrix) {
	kept := p.rows[:0]
	for i, r := range p.rows {
		if keep(r) {
			for _, m := range matrices {
				if len(kept) < i {
					copy(m.Row(len(kept)), m.Row(i))
				}
			}
			kept = append(kept, r)
		}
	}
	p.rows = kept
}

// setAngles fills in the rotation of a position. The angle is rounded to
// float32 first, as in Transformers.
func (n *network) setAngles(cos, sin []float32, position int) {
	for i, frequency := range n.frequencies {
		s, c := math.Sincos(float64(float32(float32(position) * frequency)))
		cos[i], sin[i] = float32(c), float32(s)
	}
}
