package experiments

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

type transferSettings struct {
	// Examples counts each adapter's training games, and Instances each family's
	// held-out ones.
	Examples  int `json:"examples" min:"1" max:"100000"`
	Instances int `json:"instances" min:"2" max:"10000"`
	Recipe
}

// transferEntry tunes an adapter on each family of games and scores it on all.
// An episode is one adapter, so a run resumes and shards by adapter: first the
// untuned model, then the control, then the families in order.
func transferEntry() Entry {
	defaults := transferSettings{Examples: 320, Instances: 16, Recipe: defaultRecipe(8)}
	defaults.LearningRate = 2e-3
	return NewEntry("transfer", "tune on each of 15 normal-form games, and play all of them", 0, defaults, func(setup Setup, s transferSettings) (recorder.Experiment, error) {
		sources := []string{"untuned", "shuffled labels"}
		for _, f := range matrix.Families() {
			sources = append(sources, f.Name)
		}
		sample, _, err := pose(matrix.Families()[0], rand.New(rand.NewPCG(0, 0)), true)
		return recorder.Experiment{
			Episodes: len(sources), Alone: true,
			Settings: map[string]any{schema.GameSetting: "normal-form", "game_hash": shortHash(fmt.Append(nil, sample))},
			Columns: []data.Column{
				{Name: "source", Type: data.String, Levels: sources, Description: "what the model was tuned on"},
				{Name: "target", Type: data.String, Levels: sources[2:], Description: "the family of the game played"},
				{Name: "instance", Type: data.Int, Description: "the held-out game within its family: the same for every source"},
				{Name: "equilibrium", Type: data.Floats, Description: "the selected equilibrium strategy"},
				{Name: schema.ActionProbs, Type: data.Floats, Description: "the model's probability of each action, renormalised"},
				{Name: schema.ActionMass, Type: data.Float, Description: "the probability that fell on any legal action"},
				{Name: "performance", Type: data.Float, Description: "1 less the total variation from action_probs to equilibrium"},
			},
			Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
				if episode.Index >= len(sources) {
					return nil, fmt.Errorf("transfer has only %d episodes, one per adapter: for more games, set instances or examples", len(sources))
				}
				return s.play(ctx, setup, episode, sources[episode.Index])
			},
		}, err
	})
}

func (s transferSettings) play(ctx context.Context, setup Setup, episode recorder.Episode, source string) (_ []data.Row, err error) {
	if episode.Model.Info().Synthetic || setup.Tune == nil || setup.Open == nil {
		return nil, errNoTuning
	}
	if episode.Model.Info().Probabilities != "" {
		return nil, errors.New("a model behind a server cannot be tuned: use the native or transformers back end")
	}
	if episode.Index == 0 {
		return s.score(ctx, episode.Model, episode, source)
	}
	tuning, err := s.lessons(episode)
	if err != nil {
		return nil, err
	}
	files, err := train(ctx, setup, tuning)
	if err != nil {
		return nil, err
	}
	var extra extraModels
	defer func() { err = errors.Join(err, extra.close()) }()
	m, err := extra.openTuned(ctx, setup, files)
	if err != nil {
		return nil, err
	}
	return s.score(ctx, m, episode, source)
}

// lessons draws an adapter's training games. The control's come from all the
// families, with each equilibrium shuffled over the actions.
func (s transferSettings) lessons(episode recorder.Episode) (Tuning, error) {
	tuning := Tuning{Recipe: s.Recipe}
	families, rng := matrix.Families(), episode.Rand("training games")
	control := episode.Index == 1
	for i := range s.Examples {
		family := episode.Index - 2
		if control {
			family = i % len(families)
		}
		q, target, err := pose(families[family], rng, false)
		if err != nil {
			return tuning, err
		}
		if control {
			rng.Shuffle(len(target), func(a, b int) { target[a], target[b] = target[b], target[a] })
		}
		tuning.Queries, tuning.Targets = append(tuning.Queries, q), append(tuning.Targets, target)
	}
	return tuning, nil
}

func (s transferSettings) score(ctx context.Context, m model.Model, episode recorder.Episode, source string) (rows []data.Row, err error) {
	episode.Index = 0 // every source plays the first episode's games
	for _, family := range matrix.Families() {
		rng := episode.Rand("held-out " + family.Name)
		queries, targets := make([]model.Query, s.Instances), make([][]float64, s.Instances)
		for i := range queries {
			if queries[i], targets[i], err = pose(family, rng, true); err != nil {
				return nil, err
			}
		}
		answers, err := m.Ask(ctx, queries)
		if err != nil {
			return nil, err
		}
		for i, a := range answers {
			probs, mass := ask.Probabilities(a)
			values := map[string]any{"source": source, "target": family.Name, "instance": i, schema.ActionMass: mass}
			put(values, "equilibrium", targets[i])
			put(values, schema.ActionProbs, probs)
			if probs != nil {
				values["performance"] = 1 - floats.Distance(probs, targets[i], 1)/2
			}
			rows = append(rows, data.Row{Values: values, Prompt: a.Prompt})
		}
	}
	return rows, nil
}

// tableRules comes first, so that a batch computes it once: training time goes
// with the tokens that follow.
const tableRules = "Each row is your choice, each column a rival's. A cell has your points, then theirs. Choose a row."

// pose draws a game with shuffled actions, and gives its equilibrium strategy.
func pose(family matrix.Family, rng *rand.Rand, test bool) (model.Query, []float64, error) {
	g := family.Sample(rng)
	for heldOut(g) != test {
		g = family.Sample(rng)
	}
	g = g.Shuffle(rng)
	options := []string{" A", " B", " C"}[:len(g.Row)]
	lines := make([]string, len(g.Row))
	for i, row := range g.Row {
		lines[i] = strings.TrimSpace(options[i]) + ":"
		for j, payoff := range row {
			lines[i] += fmt.Sprintf(" %g,%g", payoff, g.Column[i][j])
		}
	}
	messages := []model.Message{{Role: "system", Content: tableRules}, {Role: "user", Content: strings.Join(lines, "\n")}}
	target, err := g.Selected()
	return model.Query{Messages: messages, Lead: "Row", Options: options}, target, err
}

// heldOut keeps a quarter of all games from training, by their set of outcomes,
// so that no relabelling of a test game is ever trained on.
func heldOut(g matrix.Game) bool {
	var outcomes []string
	for i, row := range g.Row {
		for j, payoff := range row {
			outcomes = append(outcomes, fmt.Sprint(payoff, g.Column[i][j]))
		}
	}
	slices.Sort(outcomes)
	return sha256.Sum256(fmt.Append(nil, outcomes))[0]%4 == 0
}
