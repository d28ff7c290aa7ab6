package native

import (
	"math"
	"slices"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// This file has the steps of the backward pass that gradients of states and tuning share.
// Each takes g, the gradient of a step's outputs, back to its inputs.

// A term is a weight times the log-probability that a token follows a row.
type term struct {
	row, token int
	weight     float32
}

// throughHead gives each term's log-probability, and the gradient of their weighted sum in x, the last layer.
func (p *pass) throughHead(x matrix, terms []term) (logProbs []float64, g matrix) {
	const negligible = 1e-8 // a probability
	of, rows := map[int][]int{}, []int{}
	for i, t := range terms {
		if of[t.row] = append(of[t.row], i); len(of[t.row]) == 1 {
			rows = append(rows, t.row)
		}
	}
	logProbs, normed := make([]float64, len(terms)), newMatrix(x.Rows, p.Width)
	for rows := range slices.Chunk(rows, logitRows) {
		p.unembed(p.normFinally(picked(x, rows)))
		simd.Parallel(len(rows), func(i int) {
			logits, weights := p.logits.Row(i), make([]float32, p.Width)
			add := func(token int, factor float64) {
				p.unembedding.Row(weights, token)
				simd.Axpy(float32(factor), weights, normed.Row(rows[i]))
			}
			total, sum := logSumExp(logits), 0.0
			for _, at := range of[rows[i]] {
				t := terms[at]
				logProbs[at], sum = float64(logits[t.token])-total, sum+float64(t.weight)
				add(t.token, float64(t.weight))
			}
			if math.Abs(sum) < 1e-6 { // as for odds, in which the softmax's own term cancels
				return
			}
			least := float32(total + math.Log(negligible))
			for token, logit := range logits {
				if logit > least {
					add(token, -sum*math.Exp(float64(logit)-total))
				}
			}
		})
	}
	g = newMatrix(x.Rows, p.Width)
	p.addThroughNorm(g, normed, x, p.finalNorm)
	return logProbs, g
}

// whole extends a row of a [newMatrix] to whole vectors.
func whole(m matrix, row int) []float32 { return m.Data[row*m.Stride:][:roundUp(m.Cols, simd.Lanes)] }

func swiGLU(gate, up matrix) matrix {
	dst := newMatrix(gate.Rows, gate.Cols)
	simd.Parallel(gate.Rows, func(i int) { simd.SwiGLU(whole(dst, i), whole(gate, i), whole(up, i)) })
	return dst
}

// throughSwiGLU overwrites gate and up with their gradients.
func throughSwiGLU(g, gate, up matrix) {
	simd.Parallel(g.Rows, func(i int) {
		gates, ups, byUp := gate.Row(i), up.Row(i), make([]float32, len(whole(g, i)))
		simd.SwiGLU(byUp, whole(gate, i), whole(g, i))
		for j, d := range g.Row(i) {
			sigmoid := float32(0.5)
			if both := d * gates[j]; both != 0 {
				sigmoid = byUp[j] / both
			}
			gates[j], ups[j] = d*ups[j]*sigmoid*(1+gates[j]*(1-sigmoid)), byUp[j]
		}
	})
}

// norm gives the RMS norm of each row, or of each head if weight is a head's width. Without weights it is a copy.
func (c *config) norm(x matrix, weight []float32) matrix {
	normed := cloned(x)
	for i := 0; weight != nil && i < x.Rows; i++ {
		for part := range slices.Chunk(normed.Row(i), len(weight)) {
			simd.RMSNorm(part, part, weight, c.Epsilon)
		}
	}
	return normed
}

// addThroughNorm adds to dst the gradient of x, given that of norm(x, weight).
func (c *config) addThroughNorm(dst, g, x matrix, weight []float32) matrix {
	if weight == nil {
		return addRows(dst, g)
	}
	n, weighted := len(weight), make([]float32, len(weight))
	for i := range x.Rows {
		for at := 0; at < x.Cols; at += n {
			x, dst := x.Row(i)[at:][:n], dst.Row(i)[at:][:n]
			for j, d := range g.Row(i)[at:][:n] {
				weighted[j] = d * weight[j]
			}
			square := simd.Dot(x, x)/float32(n) + c.Epsilon
			factor := float32(1 / math.Sqrt(float64(square)))
			simd.Axpy(factor, weighted, dst)
			simd.Axpy(-factor*simd.Dot(weighted, x)/float32(n)/square, x, dst)
		}
	}
	return dst
}

// turn rotates each row's heads to its position or, with the direction -1, back from it.
func (n *network) turn(heads matrix, block int, positions []int, direction int) matrix {
	cos, sin := make([]float32, n.HeadWidth/2), make([]float32, n.HeadWidth/2)
	for i := 0; i < heads.Rows && n.rotates(block); i++ {
		n.setAngles(cos, sin, direction*positions[i])
		for head := range slices.Chunk(heads.Row(i), n.HeadWidth) {
			simd.Rotate(head, cos, sin)
		}
	}
	return heads
}

// throughTurn takes g, which it spoils, back through the rotation and the norm of the raw queries or keys.
func (n *network) throughTurn(g, raw matrix, norm []float32, block int, positions []int) matrix {
	return n.addThroughNorm(newMatrix(g.Rows, g.Cols), n.turn(g, block, positions, -1), raw, norm)
}

// headOf gives one head's columns.
func (c *config) headOf(m matrix, head int) matrix {
	return m.View(0, head*c.HeadWidth, m.Rows, c.HeadWidth)
}

// A mixing is one head's attention in one text: the keys and values of all its tokens, and the queries of the last few.
type mixing struct{ queries, keys, values matrix }

func (m mixing) scale() float32 { return float32(1 / math.Sqrt(float64(m.keys.Cols))) }

// pattern gives the weights. A row is passed to change, as far as its token sees, before the next is made.
func (m mixing) pattern(change func(row int, weights []float32)) matrix {
	weights := newMatrix(m.queries.Rows, m.keys.Rows)
	simd.Gemm(false, true, m.scale(), m.queries, m.keys, 0, weights)
	for i := range weights.Rows {
		sees := weights.Cols - weights.Rows + i + 1
		scores := padded(whole(weights, i), sees)
		linalg.Scale(scores, 1/simd.ExpSum(scores, simd.Max(scores), 1))
		clear(weights.Row(i)[sees:])
		change(i, scores[:sees])
	}
	return weights
}

// backward adds to the gradients in d. Through takes one token's from its weights to their scores, and may edit the weights.
func (m mixing) backward(g matrix, d mixing, through func(g, weights []float32)) {
	scores := newMatrix(m.queries.Rows, m.keys.Rows)
	simd.Gemm(false, true, 1, g, m.values, 0, scores)
	weights := m.pattern(func(i int, weights []float32) {
		through(scores.Row(i)[:len(weights)], weights)
		clear(scores.Row(i)[len(weights):])
	})
	simd.Gemm(false, false, m.scale(), scores, m.keys, 1, d.queries)
	simd.Gemm(true, false, m.scale(), scores, m.queries, 1, d.keys)
	simd.Gemm(true, false, 1, weights, g, 1, d.values)
}

func throughSoftmax(g, weights []float32) {
	mean := simd.Dot(g, weights)
	for j, w := range weights {
		g[j] = w * (g[j] - mean)
	}
}

func cloned(m matrix) matrix { return addRows(newMatrix(m.Rows, m.Cols), m) }

func addRows(dst, x matrix) matrix {
	for i := range x.Rows {
		simd.Axpy(1, x.Row(i), dst.Row(i))
	}
	return dst
}

// picked copies some rows.
func picked(m matrix, rows []int) matrix {
	dst := newMatrix(len(rows), m.Cols)
	for i, row := range rows {
		copy(dst.Row(i), m.Row(row))
	}
	return dst
}

// addAt adds the rows of x to some rows of dst.
func addAt(dst matrix, rows []int, x matrix) matrix {
	for i, row := range rows {
		simd.Axpy(1, x.Row(i), dst.Row(row))
	}
	return dst
}

// transposed gives a block's linear layers the other way round. They are made on
// first use, and take as much memory again as the block.
func (n *network) transposed(index int) (*block, error) {
	b := &n.blocks[index]
	if b.back != nil {
		return b.back, nil
	}
	back := new(block)
	for i, from := range b.linears() {
		var err error
		if back.linears()[i].Weights, err = from.Transposed(n.memory.allocate); err != nil {
			return nil, err
		}
	}
	b.back = back
	return back, nil
}
