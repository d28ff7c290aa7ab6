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
		x := p.normFinally(p.residual.View(first, 0, len(rows), p.Width))
		writes := slices.ContainsFunc(rows, func(r *row) bool { return len(r.texts) > 0 })
		if !p.format.refines() || slices.ContainsFunc(rows, func(r *row) bool { return len(r.scores) > 0 }) {
			p.unembed(x)
			simd.Parallel(len(rows), func(i int) { rows[i].score(p.logits.Row(i)) })
		}
		if writes && p.format.refines() {
			if err := p.unembedRounded(x); err != nil {
				return err
			}
		}
		for i, r := range rows {
			for _, t := range r.texts {
				t.token, t.more = t.next(p.logits.Row(i))
			}
		}
	}
	return nil
}

// normFinally overwrites states of the residual stream with the output head's inputs.
func (p *pass) normFinally(x matrix) matrix {
	for i := range x.Rows {
		simd.RMSNorm(x.Row(i), x.Row(i), p.finalNorm, p.Epsilon)
	}
	return x
}

// unembed fills p.logits.
func (p *pass) unembed(x matrix) {
	splitColumns(p.Vocabulary, runtime.GOMAXPROCS(0), func(col, cols int) {
		p.unembedding.Apply(p.logits.View(0, col, x.Rows, cols), x, col/simd.PanelWidth, simd.Store)
	})
}

// unembedRounded is unembed in int8, for choosing the next token of a text: in float32 the
// head would be a third of the cost. Scores never use it. Its weights are made on first use.
func (p *pass) unembedRounded(x matrix) error {
	if p.roundedHead == nil {
		head, err := simd.NewWeights(p.Vocabulary, p.Width, simd.Int8, p.memory.allocate)
		if err != nil {
			return err
		}
		simd.Parallel(head.Panels(), func(panel int) {
			first := panel * simd.PanelWidth
			rows := make([]float32, min(simd.PanelWidth, p.Vocabulary-first)*p.Width)
			for i := range len(rows) / p.Width {
				p.unembedding.Row(rows[i*p.Width:], first+i)
			}
			head.SetPanel(panel, rows)
		})
		p.roundedHead, p.headSpace = head, newMatrix(logitRows, simd.PackedCols(p.Width))
	}
	packed := p.roundedHead.Pack(p.headSpace, x)
	splitColumns(p.Vocabulary, runtime.GOMAXPROCS(0), func(col, cols int) {
		p.roundedHead.Apply(p.logits.View(0, col, x.Rows, cols), packed, col/simd.PanelWidth, simd.Store)
	})
	return nil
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
		p.unembed(p.normFinally(p.residual.View(0, 0, len(lenses), p.Width)))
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
