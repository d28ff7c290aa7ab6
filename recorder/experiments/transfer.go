package experiments

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

type transferSettings struct {
	// Examples counts each adapter's training games, and Instances each family's
	// held-out ones.
	Examples  int `json:"examples" min:"1" max:"100000"`
	Instances int `json:"instances" min:"2" max:"10000"`
	// Seeds counts the adapters of each source. Each has its own games and first weights.
	Seeds int `json:"seeds" min:"1" max:"100"`
	backend.Recipe
}

// transferEntry tunes an adapter on each family of games and scores it on all.
// An episode is one adapter, so a run resumes and shards by adapter: first the
// untuned model, then for each seed the control and the families in order.
func transferEntry() Entry {
	defaults := transferSettings{Examples: 320, Instances: 16, Seeds: 1, Recipe: defaultRecipe(8)}
	defaults.LearningRate = 2e-3
	return NewEntry("transfer", "tune on each of 15 normal-form games, and play all of them", 0, defaults, func(setup Setup, s transferSettings) (recorder.Experiment, error) {
		t := &transfer{transferSettings: s, setup: setup, sources: []string{"untuned", "shuffled labels"}}
		for _, f := range matrix.Families() {
			t.sources = append(t.sources, f.Name)
		}
		sample, _, err := pose(matrix.Families()[0], rand.New(rand.NewPCG(0, 0)), true)
		e := recorder.Experiment{
			Episodes: t.episodes(), Alone: true,
			Settings: setup.noteAdapters(map[string]any{schema.GameSetting: "normal-form", "game_hash": shortHash(fmt.Append(nil, sample))}),
			Columns: []data.Column{
				{Name: "source", Type: data.String, Levels: t.sources, Description: "what the model was tuned on"},
				{Name: "target", Type: data.String, Levels: t.sources[2:], Description: "the family of the game played"},
				{Name: "instance", Type: data.Int, Description: "the held-out game within its family: the same for every source"},
				{Name: "equilibrium", Type: data.Floats, Description: "the selected equilibrium strategy"},
				{Name: schema.ActionProbs, Type: data.Floats, Description: "the model's probability of each action, renormalised"},
				{Name: schema.ActionMass, Type: data.Float, Description: "the probability that fell on any legal action"},
				{Name: "performance", Type: data.Float, Description: "1 less the total variation from action_probs to equilibrium"},
			},
			Prepare: func(context.Context, *recorder.Run) error {
				t.queries, t.targets = nil, nil // another run may have had another seed
				return nil
			},
			Play: t.play,
		}
		if s.Seeds > 1 {
			e.Columns = append(e.Columns, data.Column{Name: "seed", Type: data.Int, Description: "which of the source's adapters played, from 0"})
		}
		return e, err
	})
}

// transfer is a run of the experiment. Its episodes are played one at a time.
type transfer struct {
	transferSettings
	setup   Setup
	sources []string
	// queries and targets are the held-out games, family by family.
	queries []model.Query
	targets [][]float64
}

func (t *transfer) episodes() int { return 1 + t.Seeds*(len(t.sources)-1) }

func (t *transfer) play(ctx context.Context, episode recorder.Episode) (_ []data.Row, err error) {
	switch info := episode.Model.Info(); {
	case episode.Index >= t.episodes():
		return nil, fmt.Errorf("transfer has only %d episodes, one per adapter: for more, set seeds, instances or examples", t.episodes())
	case info.Synthetic || t.setup.Tune == nil && t.setup.ready == nil || t.setup.Open == nil:
		return nil, errNoTuning
	case info.Probabilities != "":
		return nil, errors.New("a model behind a server cannot be tuned: use the native or transformers back end")
	case episode.Index == 0:
		return t.score(ctx, episode.Model, episode, 0, 0)
	}
	source, seed := 1+(episode.Index-1)%(len(t.sources)-1), (episode.Index-1)/(len(t.sources)-1)
	name := fmt.Sprintf("%s-%d", strings.ReplaceAll(t.sources[source], " ", "-"), seed)
	files, err := train(ctx, t.setup, name, func() (backend.Tuning, error) { return t.lessons(episode, source, seed) })
	if err != nil {
		return nil, err
	}
	var extra extraModels
	defer func() { err = errors.Join(err, extra.close()) }()
	m, err := extra.openTuned(ctx, t.setup, files)
	if err != nil {
		return nil, err
	}
	return t.score(ctx, m, episode, source, seed)
}

// lessons draws an adapter's training games. The control's come from all the
// families, with each equilibrium shuffled over the actions.
func (t *transfer) lessons(episode recorder.Episode, source, seed int) (backend.Tuning, error) {
	tuning := backend.Tuning{Recipe: t.Recipe, Seed: uint64(seed)}
	families, rng := matrix.Families(), episode.Rand("training games")
	control := source == 1
	for i := range t.Examples {
		family := source - 2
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

// drawTests draws the held-out games, which are the first episode's for every source.
func (t *transfer) drawTests(episode recorder.Episode) error {
	episode.Index = 0
	for _, family := range matrix.Families() {
		rng := episode.Rand("held-out " + family.Name)
		for range t.Instances {
			q, target, err := pose(family, rng, true)
			if err != nil {
				return err
			}
			t.queries, t.targets = append(t.queries, q), append(t.targets, target)
		}
	}
	return nil
}

func (t *transfer) score(ctx context.Context, m model.Model, episode recorder.Episode, source, seed int) (rows []data.Row, _ error) {
	if t.queries == nil {
		if err := t.drawTests(episode); err != nil {
			return nil, err
		}
	}
	answers, err := m.Ask(ctx, t.queries)
	for i, a := range answers {
		probs, mass := ask.Probabilities(a)
		values := map[string]any{"source": t.sources[source], "target": t.sources[2+i/t.Instances], "instance": i % t.Instances, schema.ActionMass: mass}
		if t.Seeds > 1 {
			values["seed"] = seed
		}
		put(values, "equilibrium", t.targets[i])
		put(values, schema.ActionProbs, probs)
		if probs != nil {
			values["performance"] = 1 - floats.Distance(probs, t.targets[i], 1)/2
		}
		rows = append(rows, data.Row{Values: values, Prompt: a.Prompt})
	}
	return rows, err
}

// pose draws a game with shuffled actions, and gives its equilibrium strategy.
func pose(family matrix.Family, rng *rand.Rand, test bool) (model.Query, []float64, error) {
	g := family.Sample(rng)
	for ask.HeldOut(g.Row, g.Column) != test {
		g = family.Sample(rng)
	}
	g = g.Shuffle(rng)
	target, err := g.Selected()
	return ask.Table(g.Row, g.Column), target, err
}
