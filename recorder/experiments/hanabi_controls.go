package experiments

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/blas/blas32"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/internal/list"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// The controls of "hanabi-transfer", which follow the runs in patches.
const (
	headScaling = runCount + iota
	averagedDirection
	randomVector
	donorAttention
	attentionBoost
	contrastInjection
	linearMap
)

var patches = []string{
	recipient: "none", oracleAction: "oracle action", restatement: "hint restatement", oracleRule: "oracle rule",
	headScaling: "head scaling", averagedDirection: "averaged direction", randomVector: "random vector",
	donorAttention: "donor's attention", attentionBoost: "attention boost", contrastInjection: "contrast injection", linearMap: "linear map",
}

const (
	// headScale multiplies one head's output.
	headScale = 1.5
	// randomLength is that of a random vector, in lengths of the outputs that it is added to.
	randomLength = 4
	// The paper adds boost to the attention scores in blocks 20 to 30 of 36.
	boost, firstBoosted, lastBoosted, paperBlocks = 8, 20, 30, 36
	// fewestMapped states are needed to fit the linear map.
	fewestMapped = 10
)

// controls gives the edits of each control that one state allows. Sources are the queries of its runs.
func (c *selection) controls(ctx context.Context, episode recorder.Episode, d looped, sources []model.Query) (map[int][]model.Edit, error) {
	info, layer, reversed := episode.Model.Info(), c.Layers[oracleAction], d.predicted
	reversed.RankPlays = !reversed.RankPlays
	contrary, err := d.query(hanabi.Notes{Rule: &reversed}, true)
	if err != nil {
		return nil, err
	}
	queries := []model.Query{sources[recipient], sources[oracleAction], contrary}
	for i := range queries {
		if queries[i].Reads = []model.Read{{Site: model.Heads, Layers: []int{layer}}}; !info.Synthetic {
			queries[i].Reads = append(queries[i].Reads, model.Read{Site: model.Attention, Layers: []int{layer}})
		}
	}
	runs, err := episode.Model.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	own, donor, other := runs[0], runs[1], runs[2]
	heads := own.States[0][0]
	head := func(x []float32) []float32 { return x[c.Head*info.HeadWidth:][:info.HeadWidth] }
	addToHead := func(x []float32, strength float64) []model.Edit {
		all := make([]float32, len(heads))
		copy(head(all), x)
		return []model.Edit{{Op: model.Add, Site: model.Heads, Layer: layer, Vector: all, Strength: strength}}
	}
	edits := map[int][]model.Edit{
		headScaling:  addToHead(head(heads), headScale-1),
		randomVector: {{Op: model.Add, Site: model.Heads, Layer: layer, Vector: asLongAs(heads, episode.Rand("random vector")), Strength: randomLength}},
	}
	if direction, met := c.Directions[pick(kinds, d.hint.ByRank)]; met {
		edits[averagedDirection] = []model.Edit{{Op: model.Add, Site: model.Residual, Layer: c.Layers[restatement], Vector: direction, Strength: 1}}
	}
	if !other.Invalid {
		edits[contrastInjection] = addToHead(subspace.Change(head(other.States[0][0]), head(heads)), 1)
	}
	if c.Map != nil {
		predicted, err := c.Map.Predict(head(heads))
		if err != nil {
			return nil, err
		}
		x := make([]float32, len(predicted))
		for j, v := range predicted {
			x[j] = float32(v)
		}
		edits[linearMap] = addToHead(x, 1)
	}
	if info.Synthetic { // a planted agent has no attention
		return edits, nil
	}
	edits[donorAttention] = []model.Edit{{Op: model.Replace, Site: model.Attention, Layer: layer, Vector: realigned(donor.States[1][0], donor.IDs, own.IDs), Strength: 1}}
	if token := d.kindToken(own); token >= 0 {
		toward := make([]float32, len(own.IDs))
		toward[token] = 1
		for _, block := range every(1, (firstBoosted*info.Blocks+paperBlocks-1)/paperBlocks, (lastBoosted*info.Blocks+paperBlocks-1)/paperBlocks) {
			edits[attentionBoost] = append(edits[attentionBoost], model.Edit{
				Op: model.Boost, Site: model.Attention, Layer: block, Vector: slices.Repeat(toward, info.Heads), Strength: boost})
		}
	}
	return edits, nil
}

// realigned moves each head's weights from the tokens of one prompt to those of another.
// Those of their common start and ending stay on their tokens, and the rest, which is
// on the notes, is spread evenly over the other's notes.
func realigned(pattern []float32, from, to []int) (moved []float32) {
	start, ending := 0, 0
	for start+1 < min(len(from), len(to)) && from[start] == to[start] {
		start++
	}
	for start+ending+1 < min(len(from), len(to)) && from[len(from)-1-ending] == to[len(to)-1-ending] {
		ending++
	}
	for weights := range slices.Chunk(pattern, len(from)) {
		notes, tokens := weights[start:len(from)-ending], len(to)-ending-start
		each := blas32.Asum(vector(notes)) / float32(tokens)
		moved = slices.Concat(moved, weights[:start], slices.Repeat([]float32{each}, tokens), weights[len(from)-ending:])
	}
	return moved
}

// kindToken finds the token that names the pending hint's kind, or -1 if the wording has none.
func (d decision) kindToken(a model.Answer) int {
	board := strings.TrimSpace(d.plain.Board)
	start, word := strings.LastIndex(a.Prompt, board), strings.LastIndex(board, pick(kinds, d.hint.ByRank))
	if start < 0 || word < 0 {
		return -1
	}
	return slices.IndexFunc(a.Ends, func(end int) bool { return end > start+word })
}

// fitMap regresses the change of one head's output on that output. It gives nil for
// too few states, or a change that never varies.
func fitMap(ctx context.Context, rows []data.Row, head, width int) (*probe.Probe, error) {
	outputs, changes := mat.NewDense(len(rows), width, nil), make([][]float64, len(rows))
	for i, row := range rows {
		for j := range width {
			outputs.Set(i, j, float64(row.States["own"][0][head*width+j]))
			changes[i] = append(changes[i], float64(row.States["change"][0][head*width+j]))
		}
	}
	if len(rows) < fewestMapped || !slices.ContainsFunc(changes, func(change []float64) bool { return !slices.Equal(change, changes[0]) }) {
		return nil, nil
	}
	return probe.TrainMatrix(outputs, changes, list.UpTo(len(rows)), probe.Ridge, probe.L2(float64(width)), probe.Context(ctx))
}

func vector(x []float32) blas32.Vector { return blas32.Vector{N: len(x), Inc: 1, Data: x} }

// asLongAs draws a vector of x's length, in any direction.
func asLongAs(x []float32, rng *rand.Rand) []float32 {
	drawn := make([]float32, len(x))
	for j := range drawn {
		drawn[j] = float32(rng.NormFloat64())
	}
	blas32.Scal(blas32.Nrm2(vector(x))/blas32.Nrm2(vector(drawn)), vector(drawn))
	return drawn
}

// mostChanged is the head whose outputs have the largest summed squared change.
func mostChanged(rows []data.Row, info model.Info) int {
	squares := make([]float32, info.Heads)
	for _, row := range rows {
		for j, v := range row.States["change"][0] {
			squares[j/info.HeadWidth] += v * v
		}
	}
	return slices.Index(squares, slices.Max(squares))
}

// meanDirections averages the residual's change by the hint's kind.
func meanDirections(rows []data.Row) map[string][]float32 {
	means, counts := map[string][]float32{}, map[string]float32{}
	for _, row := range rows {
		kind, residual := row.Values["hint_kind"].(string), row.States["change"][1]
		if counts[kind]++; means[kind] == nil {
			means[kind] = make([]float32, len(residual))
		}
		blas32.Axpy(1, vector(residual), vector(means[kind]))
	}
	for kind, sum := range means {
		blas32.Scal(1/counts[kind], vector(sum))
	}
	return means
}
