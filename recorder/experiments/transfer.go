package experiments

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/matrix"
	"beliefscope/internal/list"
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
	// Orders shows each training game in every order that a held-out one has, in the same step.
	Orders bool `json:"orders"`
	backend.Recipe
}

// transferEntry tunes an adapter on each family of games and scores it on all.
// An episode is one adapter, so a run resumes and shards by adapter: first the
// untuned model, then for each seed the control and the families in order.
func transferEntry() Entry {
	defaults := transferSettings{Examples: 320, Instances: 24, Seeds: 1, Orders: true, Recipe: defaultRecipe(8)}
	defaults.WarmUp, defaults.LearningRate = 0.15, 5e-4
	return NewEntry("transfer", "tune on each of 15 normal-form games, and play all of them", 0, defaults, func(setup Setup, s transferSettings) (recorder.Experiment, error) {
		t := &transfer{transferSettings: s, setup: setup, sources: []string{"untuned", "shuffled labels"}}
		for _, f := range matrix.Families() {
			t.sources = append(t.sources, f.Name)
		}
		g := draw(matrix.Families()[0], rand.New(rand.NewPCG(0, 0)), true)
		e := recorder.Experiment{
			Episodes: t.episodes(), Alone: true,
			Settings: setup.noteAdapters(map[string]any{schema.GameSetting: "normal-form", "game_hash": shortHash(fmt.Append(nil, ask.Table(g.Row, g.Column)))}),
			Columns: []data.Column{
				{Name: "source", Type: data.String, Levels: t.sources, Description: "what the model was tuned on"},
				{Name: "target", Type: data.String, Levels: t.sources[2:], Description: "the family of the game played"},
				{Name: "instance", Type: data.Int, Description: "the held-out game within its family: the same for every source"},
				{Name: "order", Type: data.Int, Description: "by how many places the game's actions are rotated: each is listed first once"},
				{Name: "equilibrium", Type: data.Floats, Description: "the selected equilibrium strategy"},
				{Name: schema.ActionProbs, Type: data.Floats, Description: "the model's probability of each action, renormalised"},
				{Name: schema.ActionMass, Type: data.Float, Description: "the probability that fell on any legal action"},
				{Name: "performance", Type: data.Float, Description: "1 less the total variation from action_probs to equilibrium"},
			},
			Prepare: func(context.Context, *recorder.Run) error {
				t.tests = nil // another run may have had another seed
				return setup.checkTuning(s.Recipe, tableTokens)
			},
			Play: t.play,
		}
		if s.Seeds > 1 {
			e.Columns = append(e.Columns, data.Column{Name: "seed", Type: data.Int, Description: "which of the source's adapters played, from 0"})
		}
		return e, checkRecipe(s.Recipe)
	})
}

// transfer is a run of the experiment. Its episodes are played one at a time.
type transfer struct {
	transferSettings
	setup   Setup
	sources []string
	tests   []heldOut
}

// tableTokens is about the length of the longest prompt.
const tableTokens = 150

// A heldOut is a game that no adapter is tuned on, in one order of its actions.
type heldOut struct {
	family          string
	instance, order int
	posed
}

func (t *transfer) queries() []model.Query {
	return list.Map(t.tests, func(h heldOut) model.Query { return h.query })
}

func (t *transfer) episodes() int { return 1 + t.Seeds*(len(t.sources)-1) }

func (t *transfer) play(ctx context.Context, episode recorder.Episode) (_ []data.Row, err error) {
	switch {
	case episode.Index >= t.episodes():
		return nil, fmt.Errorf("transfer has only %d episodes, one per adapter: for more, set seeds, instances or examples", t.episodes())
	case episode.Model.Info().Synthetic || t.setup.Tune == nil && t.setup.ready == nil || t.setup.Open == nil:
		return nil, errNoTuning
	}
	if t.tests == nil {
		if t.tests, err = t.drawTests(episode); err != nil {
			return nil, err
		}
	}
	if episode.Index == 0 {
		answers, err := episode.Model.Ask(ctx, t.queries())
		return t.rows(answers, 0, 0), err
	}
	source, seed := 1+(episode.Index-1)%(len(t.sources)-1), (episode.Index-1)/(len(t.sources)-1)
	name := fmt.Sprintf("%s-%d", strings.ReplaceAll(t.sources[source], " ", "-"), seed)
	files, answers, err := train(ctx, t.setup, name, func() (backend.Tuning, error) { return t.lessons(episode, source, seed) })
	if err != nil || answers != nil {
		return t.rows(answers, source, seed), err
	}
	var extra extraModels
	defer func() { err = errors.Join(err, extra.close()) }()
	m, err := extra.openTuned(ctx, t.setup, files)
	if err != nil {
		return nil, err
	}
	answers, err = m.Ask(ctx, t.queries())
	return t.rows(answers, source, seed), err
}

// lessons draws an adapter's training games. The control's come from all the
// families, with each equilibrium shuffled over the actions.
func (t *transfer) lessons(episode recorder.Episode, source, seed int) (backend.Tuning, error) {
	tuning := backend.Tuning{Recipe: t.Recipe, Seed: uint64(seed), Tests: t.queries()}
	families, rng := matrix.Families(), episode.Rand("training games")
	control := source == 1
	for i := 0; len(tuning.Queries) < t.Examples; i++ {
		family := source - 2
		if control {
			family = i % len(families)
		}
		shown, err := inEveryOrder(draw(families[family], rng, false))
		if err != nil {
			return tuning, err
		}
		if !t.Orders {
			shown = shown[:1]
		}
		var group []int
		for _, p := range shown[:min(len(shown), t.Examples-len(tuning.Queries))] {
			if control {
				rng.Shuffle(len(p.target), func(a, b int) { p.target[a], p.target[b] = p.target[b], p.target[a] })
			}
			group = append(group, len(tuning.Queries))
			tuning.Queries, tuning.Targets = append(tuning.Queries, p.query), append(tuning.Targets, p.target)
		}
		tuning.Groups = append(tuning.Groups, group)
	}
	return tuning, nil
}

// drawTests draws the held-out games, which are the first episode's for every source.
func (t *transfer) drawTests(episode recorder.Episode) (tests []heldOut, _ error) {
	episode.Index = 0
	for _, family := range matrix.Families() {
		rng := episode.Rand("held-out " + family.Name)
		for instance := range t.Instances {
			shown, err := inEveryOrder(draw(family, rng, true))
			if err != nil {
				return nil, err
			}
			for order, p := range shown {
				tests = append(tests, heldOut{family.Name, instance, order, p})
			}
		}
	}
	return tests, nil
}

// rotated moves the first rows and columns of a square table to its end.
func rotated(table [][]float64, places int) [][]float64 {
	order := slices.Concat(list.UpTo(len(table))[places:], list.UpTo(places))
	return list.Map(list.Pick(table, order), func(row []float64) []float64 { return list.Pick(row, order) })
}

func (t *transfer) rows(answers []model.Answer, source, seed int) (rows []data.Row) {
	for i, a := range answers {
		test := t.tests[i]
		probs, mass := ask.Probabilities(a)
		values := map[string]any{"source": t.sources[source], "target": test.family, "instance": test.instance, "order": test.order, schema.ActionMass: mass}
		if t.Seeds > 1 {
			values["seed"] = seed
		}
		put(values, "equilibrium", test.target)
		put(values, schema.ActionProbs, probs)
		if probs != nil {
			values["performance"] = 1 - floats.Distance(probs, test.target, 1)/2
		}
		rows = append(rows, data.Row{Values: values, Prompt: a.Prompt})
	}
	return rows
}

// draw gives a game with shuffled actions, from those that are held out or from the others.
func draw(family matrix.Family, rng *rand.Rand, test bool) matrix.Game {
	g := family.Sample(rng)
	for ask.HeldOut(g.Row, g.Column) != test {
		g = family.Sample(rng)
	}
	return g.Shuffle(rng)
}

// posed is a game's question and its equilibrium strategy.
type posed struct {
	query  model.Query
	target []float64
}

// inEveryOrder poses a game with each action in each place, so that a favourite letter gains nothing.
func inEveryOrder(g matrix.Game) (all []posed, _ error) {
	for places := range g.Row {
		g := matrix.Game{Row: rotated(g.Row, places), Column: rotated(g.Column, places)}
		target, err := g.Selected()
		if err != nil {
			return nil, err
		}
		all = append(all, posed{ask.Table(g.Row, g.Column), target})
	}
	return all, nil
}
