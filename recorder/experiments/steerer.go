package experiments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/subspace"
	"beliefscope/recorder/model"
)

// steerer is what steering learns from its training pairs. It is stored with
// the recording, as steering.json.
type steerer struct {
	site
	ReadoutLayer int `json:"readout_layer"`
	// Weights[z] is the probe's direction for value z at the site, and Means[z] the
	// mean state there, each weighted by its posterior of z. Both are in raw units.
	Weights [][]float64  `json:"weights"`
	Means   [][]float64  `json:"means"`
	Readout *probe.Probe `json:"readout"`
	// Learned is the subspace whose exchange best exchanges the action. It needs gradients, so a planted
	// agent has none, and nor has a model that reasons first. Anchors[z] is the state that goes with being sure of z.
	Learned subspace.Basis `json:"learned"`
	Anchors [][]float64    `json:"anchors"`
}

// An example is one history of a training pair, and the model's run on it.
type example struct {
	games.Moment
	query model.Query
	// Answer.States is by position, then by layer.
	model.Answer
}

// examples holds training pairs, each with its actual history first.
type examples [][2]example

func fitSteerer(ctx context.Context, run *recorder.Run, game games.Paired, settings SteeringSettings) (*steerer, error) {
	blocks := run.Model.Info().Blocks
	first, last := 1, max(1, blocks-1)
	if settings.Layer != 0 {
		first, last = settings.Layer, settings.Layer
	}
	if first < 1 || last >= blocks {
		return nil, fmt.Errorf("%w: cannot steer at layer %d and read a later one: choose from 1 to %d", ErrSetting, last, blocks-1)
	}
	x, err := collect(ctx, run, game, settings.Train)
	if err != nil {
		return nil, err
	}
	sites, err := x.sites(ctx, run, first, last)
	if err != nil {
		return nil, err
	}

	var s steerer
	var best *probe.Result
	for _, at := range sites {
		fit, err := x.fit(ctx, at)
		if err != nil {
			return nil, err
		}
		if best == nil || fit.Score.Value > best.Score.Value {
			s.site, best = at, fit
		}
	}
	s.ReadoutLayer = (s.Layer + blocks + 1) / 2
	readout, err := x.fit(ctx, site{s.ReadoutLayer, s.Position})
	if err != nil {
		return nil, err
	}
	s.Readout = readout.Probe

	weights, err := best.Probe.Weights()
	if err != nil {
		return nil, err
	}
	states, posteriors, _ := x.at(s.site)
	values, width := weights.Dims()
	for z := range values {
		mean, total := make([]float64, width), math.SmallestNonzeroFloat64
		for i, posterior := range posteriors {
			floats.AddScaled(mean, posterior[z], states.RawRowView(i))
			total += posterior[z]
		}
		for j := range mean {
			mean[j] /= total
		}
		s.Weights, s.Means = append(s.Weights, weights.RawRowView(z)), append(s.Means, mean)
	}
	if run.Model.Info().Synthetic || x[0][0].Thought != "" {
		return &s, nil
	}
	s.Anchors, err = anchors(states, posteriors)
	if err == nil {
		s.Learned, err = x.learn(ctx, run.Model, s.site, min(values-1, mostLearned))
	}
	return &s, err
}

// mostLearned is the highest rank of a learned subspace, which has one direction fewer than there are values.
const mostLearned = 4

func (x examples) learn(ctx context.Context, m model.Model, at site, rank int) (subspace.Basis, error) {
	var trials []subspace.Trial
	for _, pair := range x {
		q := pair[0].query
		if q.Toward = pair[1].Best(); q.Toward >= 0 {
			trials = append(trials, subspace.Trial{Query: q, Layer: at.Layer, At: at.token(q), Change: subspace.Change(pair[0].States[at.Position][at.Layer], pair[1].States[at.Position][at.Layer])})
		}
	}
	if trials == nil {
		return nil, nil
	}
	return subspace.Learn(ctx, m, trials, rank, rand.New(rand.NewPCG(0, 0)))
}

// anchors regresses the states on the posteriors.
func anchors(states *mat.Dense, posteriors [][]float64) (rows [][]float64, err error) {
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(len(posteriors), len(posteriors[0]), slices.Concat(posteriors...)), mat.SVDThin) {
		return nil, errors.New("the posteriors are not finite")
	}
	var fitted mat.Dense
	svd.SolveTo(&fitted, states, svd.Rank(1e-6))
	for z := range posteriors[0] {
		rows = append(rows, fitted.RawRowView(z))
	}
	return rows, nil
}

// collect asks for the action after both histories of n training pairs, and reads every site.
func collect(ctx context.Context, run *recorder.Run, game games.Paired, n int) (x examples, err error) {
	all := make([]examples, n) // each episode writes its own
	_, err = run.Each(ctx, "train", n, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		actual, counterfactual, err := game.Pair(episode.Rand("game"))
		if err != nil {
			return nil, err
		}
		order := episode.Rand("choices").Perm(len(actual.Action.Options))
		queries := []model.Query{ask.Action(actual, order), ask.Action(counterfactual, order)}
		for i, q := range queries {
			for position := range positions {
				queries[i].Reads = append(queries[i].Reads, model.Read{Site: model.Residual, At: site{Position: position}.token(q)})
			}
		}
		answers, err := episode.Model.Ask(ctx, queries)
		if err == nil && !answers[0].Invalid && !answers[1].Invalid {
			all[episode.Index] = examples{{{actual, ask.Action(actual, order), answers[0]}, {Moment: counterfactual, Answer: answers[1]}}}
		}
		return nil, err
	})
	if x = slices.Concat(all...); err == nil && len(x) == 0 {
		err = errNeverFinished
	}
	return x, err
}

// at gives the states of a site, with each one's exact posterior and its pair.
func (x examples) at(s site) (_ *mat.Dense, posteriors [][]float64, pairs []int) {
	var states [][]float32
	for i, pair := range x {
		for _, e := range pair {
			states, posteriors, pairs = append(states, e.States[s.Position][s.Layer]), append(posteriors, e.Hidden[0].Posterior), append(pairs, i)
		}
	}
	return dense(states), posteriors, pairs
}

// fit trains a probe at one site, with the exact posteriors as soft labels.
func (x examples) fit(ctx context.Context, s site) (*probe.Result, error) {
	states, posteriors, pairs := x.at(s)
	return probe.FitMatrix(states, posteriors, pairs, probe.Logistic, probe.NoControls(), probe.Context(ctx))
}
