package native

import (
	"context"
	"math"
	"runtime"
	"slices"

	"beliefscope/internal/simd"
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
		x := p.residual.View(first, 0, len(rows), p.Width)
		for i := range rows {
			simd.RMSNorm(x.Row(i), x.Row(i), p.finalNorm, p.Epsilon)
		}
		splitColumns(p.Vocabulary, runtime.GOMAXPROCS(0), func(col, cols int) {
			p.unembedding.Apply(p.logits.View(0, col, len(rows), cols), x, col/simd.PanelWidth, simd.Store)
		})
		simd.Parallel(len(rows), func(i int) { rows[i].score(p.logits.Row(i)) })
		for i, r := range rows {
			for _, t := range r.texts {
				t.token, t.more = t.next(p.logits.Row(i))
			}
		}
	}
	return nil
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
