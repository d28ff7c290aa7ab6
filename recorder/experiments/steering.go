package experiments

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

// SteeringSettings varies [Steering].
type SteeringSettings struct {
	// Train is how many pairs of histories the site is chosen and the directions are
	// fitted on. They are not among the recorded ones.
	Train int `json:"train" min:"20" max:"20000"`
	// Layer is where to steer. Zero takes the earliest at which patching moves the action.
	Layer int `json:"layer"`
}

var (
	conditions = []string{"untouched", "counterfactual", "stated", "placebo", "steered", "patched"}
	directions = []string{"probe", "random", "mean-difference", "learned"}
	doses      = []float64{0.5, 1, 2, 4}
)

// Steering tries to move a model's action by moving its belief. An episode is
// one decision with two histories: the actual one, and a counterfactual one
// that gives the target belief. It has a row for the action after each history
// ("untouched", "counterfactual"), after the target is stated in the prompt
// ("stated"), after the same sentence states the actual history's belief
// ("placebo"), after each direction is added at each dose ("steered"), and after
// one state is replaced by the counterfactual history's ("patched").
//
// That state's site, a layer and a token, is the earliest at which patching moved the
// action in the training pairs, if any. A direction is added there, and at every
// later token. The learned one is the mean difference's part in the subspace whose exchange best
// exchanges the action. All have the same norm: the dose times that of the mean
// difference. A probe on a later layer shows whether the belief itself moved.
func Steering(game games.Paired, settings SteeringSettings) (recorder.Experiment, error) {
	if err := atLeast("train", settings.Train, 20); err != nil {
		return recorder.Experiment{}, err
	}
	var sample games.Moment
	variables, recorded, err := survey(game, func(rng *rand.Rand) ([]games.Moment, error) {
		actual, counterfactual, err := game.Pair(rng)
		sample = actual
		return []games.Moment{actual, counterfactual}, err
	})
	if err != nil {
		return recorder.Experiment{}, err
	}
	order := list.UpTo(len(sample.Action.Options))
	recorded["train"], recorded["layer"] = settings.Train, settings.Layer
	main := variables[0]
	var fitted *steerer
	return recorder.Experiment{
		Name:        game.Name() + "-steering",
		Episodes:    200,
		NeedsStates: true,
		Settings:    recorded,
		Samples:     []model.Query{ask.State(sample), ask.Action(sample, order), ask.Told(sample, order, sample.Hidden[0].Posterior)},
		Columns: slices.Concat([]data.Column{
			{Name: schema.Condition, Type: data.String, Levels: conditions, Description: "what was done to the model"},
			{Name: schema.Direction, Type: data.String, Levels: directions, Description: "the direction added, where steered"},
			{Name: schema.Dose, Type: data.Float, Description: "the norm added, as a multiple of the mean difference's"},
			{Name: "norm", Type: data.Float, Description: "the norm added, in raw units"},
			{Name: "layer", Type: data.Int, Description: "the layer that is steered"},
			{Name: "position", Type: data.String, Levels: positions, Description: "the token that is steered: the cue, which ends the history, or the last before the answer"},
			{Name: "readout_layer", Type: data.Int, Description: "the later layer at which the belief is decoded"},
		}, main.columns(), []data.Column{
			main.list(schema.Target, "the exact posterior under the counterfactual history"),
			main.list(schema.Decoded, "the belief that a probe reads at that token, at readout_layer"),
		}, actionColumns("the target belief"), []data.Column{payoffsColumn}),
		Thoughts: []data.Column{actionReasoning},
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			fitted, err = staged(ctx, run, "steering.json", func() (*steerer, error) { return fitSteerer(ctx, run, game, settings) })
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			actual, counterfactual, err := game.Pair(episode.Rand("game"))
			if err == nil {
				err = check(actual, variables)
			}
			if err != nil {
				return nil, err
			}
			return fitted.play(ctx, episode, main, actual, counterfactual)
		},
	}, nil
}

func (s *steerer) play(ctx context.Context, episode recorder.Episode, v variable, actual, counterfactual games.Moment) ([]data.Row, error) {
	target := counterfactual.Hidden[0].Posterior
	order := episode.Rand("choices").Perm(len(actual.Action.Options))
	shared := map[string]any{schema.Step: actual.Step, "layer": s.Layer, "position": positions[s.Position], "readout_layer": s.ReadoutLayer}
	v.fill(shared, actual.Hidden[0])
	put(shared, v.name+schema.Target, target)
	put(shared, schema.ActionPayoffs, slices.Concat(actual.Payoffs...))

	var queries []model.Query
	var rows []data.Row
	add := func(q model.Query, values map[string]any) {
		q.Reads = []model.Read{{Site: model.Residual, At: s.token(q), Layers: []int{s.ReadoutLayer}}}
		maps.Copy(values, shared)
		queries, rows = append(queries, q), append(rows, data.Row{Values: values})
	}
	add(ask.Action(actual, order), map[string]any{schema.Condition: "untouched"})
	add(ask.Action(counterfactual, order), map[string]any{schema.Condition: "counterfactual"})
	const donor = 1 // that row's place
	put(rows[donor].Values, schema.ActionPayoffs, slices.Concat(counterfactual.Payoffs...))
	queries[donor].Reads = append(queries[donor].Reads, model.Read{Site: model.Residual, At: s.token(queries[donor]), Layers: []int{s.Layer}})
	add(ask.Told(actual, order, target), map[string]any{schema.Condition: "stated"})
	add(ask.Told(actual, order, actual.Hidden[0].Posterior), map[string]any{schema.Condition: "placebo"})

	shift := floats.SubTo(make([]float64, len(target)), target, actual.Hidden[0].Posterior)
	meanDifference := combine(shift, s.Means)
	random, rng := make([]float64, len(meanDifference)), episode.Rand("random direction")
	for i := range random {
		random[i] = rng.NormFloat64()
	}
	vectors := [][]float64{combine(shift, s.Weights), random, meanDifference}
	if s.Learned != nil {
		vectors = append(vectors, make([]float64, len(random)))
		linalg.Convert(vectors[3], s.Learned.Project(unit(meanDifference)))
	}
	for d, vector := range vectors {
		for _, dose := range doses {
			norm := dose * floats.Norm(meanDifference, 2)
			q := ask.Action(actual, order)
			q.Edits = []model.Edit{{
				Op: model.Add, Site: model.Residual, Layer: s.Layer, At: s.token(q), Onward: true,
				Vector: unit(vector), Strength: norm,
			}}
			add(q, map[string]any{schema.Condition: "steered", schema.Direction: directions[d], schema.Dose: dose, "norm": norm})
		}
	}

	answers, err := episode.Model.Ask(ctx, queries)
	if err != nil {
		return nil, err
	}
	if !answers[donor].Invalid {
		add(s.patch(ask.Action(actual, order), answers[donor].States[1][0]), map[string]any{schema.Condition: "patched"})
		last, err := episode.Model.Ask(ctx, queries[len(answers):])
		if err != nil {
			return nil, err
		}
		answers = append(answers, last...)
	}
	for i, a := range answers {
		rows[i].Prompt = a.Prompt
		fillAction(rows[i].Values, counterfactual, order, a)
		if !a.Invalid {
			decoded, err := s.Readout.Predict(a.States[0][0])
			if err != nil {
				return nil, err
			}
			put(rows[i].Values, v.name+schema.Decoded, decoded)
		}
	}
	return rows, nil
}

// combine sums the vectors, each times its weight.
func combine(weights []float64, vectors [][]float64) []float64 {
	sum := make([]float64, len(vectors[0]))
	for i, vector := range vectors {
		floats.AddScaled(sum, weights[i], vector)
	}
	return sum
}

// unit scales a vector to length 1, unless it is zero.
func unit(vector []float64) []float32 {
	norm := math.Max(floats.Norm(vector, 2), math.SmallestNonzeroFloat64)
	scaled := make([]float32, len(vector))
	for i, x := range vector {
		scaled[i] = float32(x / norm)
	}
	return scaled
}
