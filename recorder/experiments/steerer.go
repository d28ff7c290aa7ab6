package experiments

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/games"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// steerer is what steering learns from its training pairs. It is stored with
// the recording, as steering.json.
type steerer struct {
	Layer        int `json:"layer"`
	ReadoutLayer int `json:"readout_layer"`
	// Weights[z] is the probe's direction for value z at Layer, and Means[z] the
	// mean state there, each weighted by its posterior of z. Both are in raw units.
	Weights [][]float64  `json:"weights"`
	Means   [][]float64  `json:"means"`
	Readout *probe.Probe `json:"readout"`
}

// examples holds the training states of each layer, and their posteriors.
type examples struct {
	states     [][][]float32
	posteriors [][]float64
	episodes   []int
}

func fitSteerer(ctx context.Context, run *recorder.Run, game games.Paired, plain bool, settings SteeringSettings) (*steerer, error) {
	blocks := run.Model.Info().Blocks
	first, last := max(1, blocks/4), max(1, 3*blocks/4)
	if plain {
		first = last
	}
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

	var s steerer
	var best *probe.Result
	for layer := first; layer <= last; layer++ {
		fit, err := x.fit(ctx, layer)
		if err != nil {
			return nil, err
		}
		if best == nil || fit.Score.Value > best.Score.Value {
			s.Layer, best = layer, fit
		}
	}
	s.ReadoutLayer = (s.Layer + blocks + 1) / 2
	readout, err := x.fit(ctx, s.ReadoutLayer)
	if err != nil {
		return nil, err
	}
	s.Readout = readout.Probe

	weights, err := best.Probe.Weights()
	if err != nil {
		return nil, err
	}
	states := x.matrix(s.Layer)
	values, width := weights.Dims()
	for z := range values {
		mean, total := make([]float64, width), math.SmallestNonzeroFloat64
		for i, posterior := range x.posteriors {
			floats.AddScaled(mean, posterior[z], states.RawRowView(i))
			total += posterior[z]
		}
		for j := range mean {
			mean[j] /= total
		}
		s.Weights, s.Means = append(s.Weights, weights.RawRowView(z)), append(s.Means, mean)
	}
	return &s, nil
}

// collect reads the cue's states after both histories of n training pairs.
func collect(ctx context.Context, run *recorder.Run, game games.Paired, n int) (*examples, error) {
	episodes, err := run.Each(ctx, "train", n, func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		actual, counterfactual, err := game.Pair(episode.Rand("game"))
		if err != nil {
			return nil, err
		}
		moments := []games.Moment{actual, counterfactual}
		answers, err := episode.Model.Ask(ctx, []model.Query{ask.State(actual), ask.State(counterfactual)})
		var rows []data.Row
		for i, a := range answers {
			if !a.Invalid {
				rows = append(rows, data.Row{
					Values: map[string]any{"posterior": moments[i].Hidden[0].Posterior},
					States: map[string][][]float32{"belief": a.States[0]},
				})
			}
		}
		return rows, err
	})
	if err != nil {
		return nil, err
	}
	var x examples
	for episode, rows := range episodes {
		for _, row := range rows {
			x.states = append(x.states, row.States["belief"])
			x.posteriors = append(x.posteriors, row.Values["posterior"].([]float64))
			x.episodes = append(x.episodes, episode)
		}
	}
	if len(x.states) == 0 {
		return nil, errNeverFinished
	}
	return &x, nil
}

func (x *examples) matrix(layer int) *mat.Dense {
	states := make([][]float32, len(x.states))
	for i, layers := range x.states {
		states[i] = layers[layer]
	}
	return dense(states)
}

// fit trains a probe on one layer, with the exact posteriors as soft labels.
func (x *examples) fit(ctx context.Context, layer int) (*probe.Result, error) {
	return probe.FitMatrix(x.matrix(layer), x.posteriors, x.episodes, probe.Logistic, probe.NoControls(), probe.Context(ctx))
}
