package native

import (
	"context"
	"math"
	"runtime"
	"slices"

	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/chat"
)

// logitRows is the most rows whose logits are held at once.
const logitRows = 4 * simd.TileRows

// predict turns the rows' final states into their scores and next tokens.
func (p *pass) predict(ctx context.Context) error {
	for first := 0; first < len(p.rows); first += logitRows {
		if err := ctx.Err(); err != nil {
			return err
		}
		rows := p.rows[first:min(first+logitRows, len(p.rows))]
		p.unembed(p.residual.View(first, 0, len(rows), p.Width))
		simd.Parallel(len(rows), func(i int) { rows[i].score(p.logits.Row(i)) })
		for i, r := range rows {
			for _, t := range r.texts {
				t.token, t.more = t.next(p.logits.Row(i))
			}
		}
	}
	return nil
}

// unembed fills p.logits from states of the residual stream, which it overwrites.
func (p *pass) unembed(x matrix) {
	for i := range x.Rows {
		simd.RMSNorm(x.Row(i), x.Row(i), p.finalNorm, p.Epsilon)
	}
	splitColumns(p.Vocabulary, runtime.GOMAXPROCS(0), func(col, cols int) {
		p.unembedding.Apply(p.logits.View(0, col, x.Rows, cols), x, col/simd.PanelWidth, simd.Store)
	})
}

// lens is a state of the residual stream, and what is wanted of its logits.
type lens struct {
	chat.Read
	residual, into []float32
}

// look fills in the lenses, once their states have been read.
func (p *pass) look(ctx context.Context, all []lens) error {
	for lenses := range slices.Chunk(all, logitRows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		for i, l := range lenses {
			copy(p.residual.Row(i), l.residual)
		}
		p.unembed(p.residual.View(0, 0, len(lenses), p.Width))
		simd.Parallel(len(lenses), func(i int) { lenses[i].fill(p.logits.Row(i)) })
	}
	return nil
}

func (l lens) fill(logits []float32) {
	var top []int // the likeliest first, and of equals the earliest
	for id, logit := range logits {
		place := len(top)
		for place > 0 && logit > logits[top[place-1]] {
			place--
		}
		if place < l.Top {
			top = slices.Insert(top[:min(len(top), l.Top-1)], place, id)
		}
	}
	total := logSumExp(logits)
	for i, id := range slices.Concat(l.Of, top) {
		l.into[i] = float32(float64(logits[id]) - total)
	}
	for i, id := range top {
		l.into[len(l.Of)+l.Top+i] = float32(id)
	}
}

func (r *row) score(logits []float32) {
	if len(r.scores) == 0 {
		return
	}
	total := logSumExp(logits)
	for _, s := range r.scores {
		*s.into = float64(logits[s.token]) - total
	}
}

// logSumExp sums short pieces in float32 and joins them in float64, where a
// large term cannot swallow the many small ones.
func logSumExp(logits []float32) float64 {
	var space [32 * simd.Lanes]float32
	largest, sum := math.Inf(-1), 0.0
	for piece := range slices.Chunk(logits, len(space)) {
		piece = padded(space[:], copy(space[:], piece))
		top := simd.Max(piece)
		part := float64(simd.ExpSum(piece, top, 1))
		next := max(largest, float64(top))
		largest, sum = next, sum*math.Exp(largest-next)+part*math.Exp(float64(top)-next)
	}
	return largest + math.Log(sum)
}
