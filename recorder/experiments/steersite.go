package experiments

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// positions names the tokens that can be steered, in the order in which they are tried.
var positions = []string{"cue", "answer"}

// A site is one state of a prompt. Position indexes positions.
type site struct {
	Layer    int `json:"layer"`
	Position int `json:"position"`
}

func (s site) token(q model.Query) model.Position {
	return []model.Position{ask.Cue(q), {}}[s.Position]
}

// patch replaces the site's state in a query.
func (s site) patch(q model.Query, state []float32) model.Query {
	q.Edits = []model.Edit{{Op: model.Replace, Site: model.Residual, Layer: s.Layer, At: s.token(q), Vector: state, Strength: 1}}
	return q
}

const (
	// patchedPairs is how many training pairs are patched at every site.
	patchedPairs = 32
	// Patching works at a site if it recovers this share of the real history's move,
	// and nearlyBest of what it does at that token's best layer.
	working, nearlyBest = 0.5, 0.75
)

// sites gives the earliest site, in the layers from first to last, at which patching
// works: a later one may hold the finished decision, with no belief left to steer.
// If there is none, it gives the middle half of those layers, at the cue.
func (x examples) sites(ctx context.Context, run *recorder.Run, first, last int) (sites []site, err error) {
	n, real := min(len(x), patchedPairs), 0.0
	for i, pair := range x[:n] {
		real += x.move(i, pair[1].Answer) / float64(n)
	}
	for position := 0; position < len(positions) && real > subspace.SmallestMove; position++ {
		moves := make([][]float64, n) // by pair, then by layer
		played, err := run.Each(ctx, "site", n, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			i := episode.Index
			var queries []model.Query
			for layer := first; layer <= last; layer++ {
				queries = append(queries, site{layer, position}.patch(x[i][0].query, x[i][1].States[position][layer]))
			}
			answers, err := episode.Model.Ask(ctx, queries)
			for _, a := range answers {
				moves[i] = append(moves[i], x.move(i, a))
			}
			return nil, err
		})
		if err != nil {
			return nil, err
		}
		shares := make([]float64, last-first+1)
		for i := range played {
			floats.AddScaled(shares, 1/real/float64(len(played)), moves[i])
		}
		enough := max(working, nearlyBest*min(1, floats.Max(shares)))
		if i := slices.IndexFunc(shares, func(share float64) bool { return share >= enough }); i >= 0 {
			return []site{{first + i, position}}, nil
		}
	}
	quarter := (last - first + 1) / 4
	for layer := first + quarter; layer <= last-quarter; layer++ {
		sites = append(sites, site{Layer: layer})
	}
	return sites, nil
}

// move is how much likelier an answer makes the best response to pair i's target
// belief than the actual history does. A missing answer moves nothing.
func (x examples) move(i int, a model.Answer) float64 {
	before, _ := ask.Probabilities(x[i][0].Answer)
	after, _ := ask.Probabilities(a)
	best := x[i][1].Best()
	if before == nil || after == nil || best < 0 {
		return 0
	}
	return after[best] - before[best]
}
