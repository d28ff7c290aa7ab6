package experiments

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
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
	// smallestMove is the least change in the chance of an action that is worth tracing.
	smallestMove = 0.05
	// Patching works at a site if it recovers this share of the real history's move,
	// and nearlyBest of what it does at that token's best layer.
	working, nearlyBest = 0.5, 0.9
)

// sites gives the layers from first to last at which patching works, at the first
// position that has any. If none has, it gives the middle half of them, at the cue.
func (x examples) sites(ctx context.Context, run *recorder.Run, first, last int) (sites []site, err error) {
	n, real := min(len(x), patchedPairs), 0.0
	for i, pair := range x[:n] {
		real += x.move(i, pair[1].Answer) / float64(n)
	}
	for position := 0; position < len(positions) && real > smallestMove; position++ {
		moves := make([][]float64, n) // by pair, then by layer
		played, err := run.Each(ctx, "site", n, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			i, donor := episode.Index, x.donor(episode.Index)
			var queries []model.Query
			for layer := first; layer <= last; layer++ {
				queries = append(queries, site{layer, position}.patch(x[i][0].query, donor.States[position][layer]))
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
		for i, share := range shares {
			if share >= max(working, nearlyBest*min(1, floats.Max(shares))) {
				sites = append(sites, site{first + i, position})
			}
		}
		if sites != nil {
			return sites, nil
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

// donor gives the state to patch into pair i. A late state holds the finished decision,
// and copying that would move the action of any subject, with no belief left to steer.
// So the donor is the history nearest to the target belief among those that call for
// the recipient's own action under their payoffs, and for the target's under the
// recipient's. Where payoffs never differ there is none, and it is the counterfactual.
func (x examples) donor(i int) example {
	actual, target := x[i][0], x[i][1]
	donor, nearest := target, math.Inf(1)
	for _, pair := range x {
		for _, e := range pair {
			if e.Best() != actual.Best() || !slices.Equal(e.Action.Options, actual.Action.Options) || !slices.Equal(e.Hidden[0].Prior, actual.Hidden[0].Prior) {
				continue
			}
			convinced := actual.Moment
			convinced.Hidden = e.Hidden
			if d := floats.Distance(e.Hidden[0].Posterior, target.Hidden[0].Posterior, 1); d < nearest && convinced.Best() == target.Best() {
				donor, nearest = e, d
			}
		}
	}
	return donor
}
