package native

import (
	"context"
	"math"
	"slices"

	"beliefscope/internal/simd"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// differentiate gives the states of a job's reads that ask for a gradient, and nil for the others.
// It goes back once through the prompt, and once more for each option of several tokens.
func (r *runner) differentiate(ctx context.Context, job chat.Job) ([][][]float32, error) {
	gradients := slices.Grow([][][]float32(nil), len(job.Reads))[:len(job.Reads)]
	lowest, first := r.net.Blocks, len(job.Tokens)
	for i, read := range job.Reads {
		for _, layer := range read.Layers {
			if read.Gradient {
				gradients[i] = append(gradients[i], make([]float32, read.Size(r.net.shape())))
				lowest, first = min(lowest, below(read.Site, layer)), min(first, read.Token)
			}
		}
	}
	if first == len(job.Tokens) {
		return gradients, nil
	}

	r.cache.unpinAll()
	changes := newEdits(job.Edits)
	prompt := r.addPrompt(job, changes, false)
	last := len(prompt) - 1
	logProbs := r.addOptions(prompt[last], job.Options, changes)
	tapes := []*tape{r.newTape(prompt, changes, first, lowest)}
	of := make([]*tape, len(job.Options))
	for i, tokens := range job.Options {
		path := slices.Clip(prompt)
		for _, token := range tokens[:len(tokens)-1] {
			path = append(path, r.follow(path[len(path)-1], token, changes, r.net.Blocks, true))
		}
		if of[i] = tapes[0]; len(tokens) > 1 {
			of[i] = r.newTape(path, changes, first, lowest)
			tapes = append(tapes, of[i])
		}
	}
	if err := r.flush(ctx); err != nil {
		return nil, err
	}
	for i, weight := range oddsWeights(logProbs, job.Toward) {
		for j, token := range job.Options[i] {
			of[i].terms = append(of[i].terms, term{last + j - first, token, weight})
		}
	}
	for _, t := range tapes {
		if t.terms == nil {
			continue
		}
		t.reads, t.into = job.Reads, gradients
		if err := t.backward(ctx); err != nil {
			return nil, err
		}
	}
	return gradients, nil
}

// oddsWeights gives the derivative of one option's log-odds by each option's log-probability. They sum to 0.
func oddsWeights(logProbs [][]float64, toward int) []float32 {
	others := make([]float64, len(logProbs))
	for i, terms := range logProbs {
		for _, x := range terms {
			others[i] += x
		}
	}
	others[toward] = math.Inf(-1)
	largest, total, weights := slices.Max(others), 0.0, make([]float32, len(others))
	for _, x := range others {
		total += math.Exp(x - largest)
	}
	for i, x := range others {
		weights[i] = float32(-math.Exp(x-largest) / total)
	}
	weights[toward] = 1
	return weights
}

// A tape holds what the backward pass needs of one text: the states of its tokens from first on, in the
// layers from lowest up. Row i of each matrix is token first+i. All else is computed again from those.
type tape struct {
	*pass
	path          []*node
	edits         edits
	first, lowest int
	// residuals and attended, which is what attention added, are indexed by layer.
	residuals, attended []matrix
	terms               []term
	reads               []chat.Read
	into                [][][]float32
}

func (r *runner) newTape(path []*node, changes edits, first, lowest int) *tape {
	t := &tape{pass: r.pass, path: path, edits: changes, first: first, lowest: lowest}
	record := func(site model.Site, from int) []matrix {
		layers := make([]matrix, r.net.Blocks+1)
		for layer := from; layer <= r.net.Blocks; layer++ {
			layers[layer] = newMatrix(len(path)-first, r.net.Width)
			for i, n := range path[first:] {
				r.row(n, changes).read(site, layer, layers[layer].Row(i))
			}
		}
		return layers
	}
	t.residuals, t.attended = record(model.Residual, lowest), record(model.AttentionOutput, lowest+1)
	return t
}

// backward adds the gradient of the tape's terms to those that are asked for.
func (t *tape) backward(ctx context.Context) error {
	_, g := t.throughHead(t.residuals[t.Blocks], t.terms)
	for layer := t.Blocks; ; layer-- {
		if t.meet(model.Residual, layer, g); layer == t.lowest {
			return nil
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		back, err := t.transposed(layer - 1)
		if err != nil {
			return err
		}
		t.throughMLP(layer, back, g)
		t.throughAttention(layer, back, g)
	}
}

// meet delivers the gradient of a site's states, and then takes it back through the edits there.
func (t *tape) meet(site model.Site, layer int, g matrix) {
	for i := range g.Rows {
		t.deliver(site, layer, t.first+i, 0, g.Row(i))
		active, _ := t.edits.at(t.first + i)
		for _, e := range slices.Backward(active) {
			if e.Site == site && e.Layer == layer {
				e.linearPart().apply(g.Row(i), t.Heads)
			}
		}
	}
}

func (t *tape) deliver(site model.Site, layer, token, offset int, g []float32) {
	for i, read := range t.reads {
		if !read.Gradient || read.Site != site || read.Token != token {
			continue
		}
		for j, wanted := range read.Layers {
			if wanted == layer {
				simd.Axpy(1, g, t.into[i][j][offset:][:len(g)])
			}
		}
	}
}

// throughMLP adds to g what passes through the second half of a block.
func (t *tape) throughMLP(layer int, back *block, g matrix) {
	b, x, out := &t.blocks[layer-1], cloned(t.residuals[layer-1]), cloned(g)
	t.meet(model.MLP, layer, out)
	addRows(x, t.attended[layer])
	normed := t.norm(x, b.mlpNorm)
	gate, up := b.gate.times(normed), b.up.times(normed)
	throughSwiGLU(back.down.times(out), gate, up)
	t.addThroughNorm(g, addRows(back.gate.times(gate), back.up.times(up)), x, b.mlpNorm)
}

// linearPart is the edit without its constant. As that is symmetric, it is also how a gradient goes back through it.
func (e *edit) linearPart() *edit {
	part := *e
	if e.Op != model.ProjectOut {
		part.Vector = make([]float32, len(e.Vector))
	}
	return &part
}
