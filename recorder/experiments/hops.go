package experiments

import (
	"context"
	"math/rand/v2"
	"slices"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// Hops asks every question of a game's chain about one history, each on a
// branch of its own. An episode is one row. Each hop has its columns, and a read
// of the same name taken where the model is about to answer that question.
func Hops(game games.Chained) (recorder.Experiment, error) {
	variables, settings, err := survey(game, func(rng *rand.Rand) ([]games.Moment, error) {
		m, err := game.Chain(rng)
		return []games.Moment{m}, err
	})
	if err != nil {
		return recorder.Experiment{}, err
	}
	e := recorder.Experiment{Name: game.Name() + "-hops", Episodes: 200, Settings: settings, Columns: []data.Column{surfaceColumn}}
	var names []string
	for _, v := range variables {
		names = append(names, v.name)
		e.Columns = slices.Concat(e.Columns, v.columns(), v.verbalColumns())
		e.Thoughts = append(e.Thoughts, v.reasoningColumn())
		e.Reads = append(e.Reads, data.Read{Name: v.name, Site: string(model.Residual), Position: "the last token before " + v.name + " is named"})
	}
	settings[schema.HopsSetting] = names
	e.Play = func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
		m, err := game.Chain(episode.Rand("game"))
		if err == nil {
			err = check(m, variables)
		}
		if err != nil {
			return nil, err
		}
		orders := episode.Rand("value order")
		queries := make([]model.Query, len(m.Hidden))
		for hop, h := range m.Hidden {
			order := orders.Perm(len(h.Posterior))
			queries[hop] = ask.Choice(m.Text, h.Question, order)
			queries[hop].Facts = planted.Facts{History: m.Text, Hidden: h, Order: order, Hops: hop}
			queries[hop].Reads = []model.Read{{Site: model.Residual}}
		}
		answers, err := episode.Model.Ask(ctx, queries)
		if err != nil {
			return nil, err
		}
		row := data.Row{Values: map[string]any{schema.Step: m.Step}, Prompt: answers[len(answers)-1].Prompt, States: map[string][][]float32{}}
		put(row.Values, schema.Surface, m.Surface)
		for hop, v := range variables {
			v.fill(row.Values, m.Hidden[hop])
			fillVerbal(row, v.name, v.name, answers[hop])
		}
		return []data.Row{row}, nil
	}
	return e, nil
}
