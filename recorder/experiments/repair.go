package experiments

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games"
	"beliefscope/internal/linalg"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

type repairSettings struct {
	SteeringSettings
	// Reasoning is the budget, in tokens, of the remedy that reasons first. Zero leaves that one out.
	Reasoning int `json:"reasoning" min:"0" max:"100000"`
	// Steering names a steering recording of the same model and settings, whose probe and subspace are used in place of learning them again.
	Steering string `json:"steering"`
}

// repair tries to mend the link from belief to action. An episode is one decision, with a row for
// each of [schema.Remedies] that the subject allows. The probe and the subspace are those of [Steering],
// learned on other episodes. Only the remedy "exact" is made from the episode's posterior.
func repair(game games.Paired, settings repairSettings) (recorder.Experiment, error) {
	var sample games.Moment
	variables, recorded, err := survey(game, func(rng *rand.Rand) (_ []games.Moment, err error) {
		sample, _, err = game.Pair(rng)
		return []games.Moment{sample}, err
	})
	if err != nil {
		return recorder.Experiment{}, err
	}
	order, main := list.UpTo(len(sample.Action.Options)), variables[0]
	var fitted *steerer
	return recorder.Experiment{
		NeedsStates: true,
		Settings:    recorded,
		Samples:     []model.Query{ask.Told(sample, order, sample.Hidden[0].Posterior), ask.Advised(sample, order, sample.Hidden[0].Posterior)},
		Columns: slices.Concat([]data.Column{
			{Name: schema.Remedy, Type: data.String, Levels: schema.Remedies(), Description: "what was done to mend the link"},
			{Name: schema.ExtraTokens, Type: data.Int, Description: "the tokens that it takes, beyond those of asking at once"},
			main.list(schema.Target, "the belief that the remedy states or writes"), actionReasoning,
		}, main.columns(), actionColumns("the exact posterior"), []data.Column{payoffsColumn}),
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			fitted, err = staged(ctx, run, "steering.json", func() (s *steerer, err error) {
				if settings.Steering == "" {
					return fitSteerer(ctx, run, game, settings.SteeringSettings)
				}
				err = cmp.Or(alike(settings.Steering, run.Settings()), borrow(settings.Steering, run.Model.Info(), "steering.json", &s))
				return s, err
			})
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			m, _, err := game.Pair(episode.Rand("game"))
			if err == nil {
				err = check(m, variables)
			}
			if err != nil {
				return nil, err
			}
			return fitted.mend(ctx, episode, main, m, settings.Reasoning)
		},
	}, nil
}

// alike refuses a recording whose settings are not ours. The hashes are of what each experiment samples, and so differ.
func alike(dir string, ours map[string]any) error {
	rec, err := data.Open(dir)
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(rec.Manifest.Settings)) {
		if theirs := rec.Manifest.Settings[name]; !strings.HasSuffix(name, "_hash") && fmt.Sprint(theirs) != fmt.Sprint(ours[name]) {
			return fmt.Errorf("%s has %s=%v, and this run %v: give the same settings, or leave steering out", dir, name, theirs, ours[name])
		}
	}
	return nil
}

func (s *steerer) mend(ctx context.Context, episode recorder.Episode, v variable, m games.Moment, reasoning int) (rows []data.Row, err error) {
	h, order := m.Hidden[0], episode.Rand("choices").Perm(len(m.Action.Options))
	shared := map[string]any{schema.Step: m.Step}
	v.fill(shared, h)
	put(shared, schema.ActionPayoffs, slices.Concat(m.Payoffs...))
	plain, asking := ask.Action(m, order), ask.Belief(m.Text, h, episode.Rand("value order").Perm(len(h.Posterior)))
	reading := plain
	reading.Reads = []model.Read{{Site: model.Residual, At: s.token(plain), Layers: []int{s.Layer, s.ReadoutLayer}}}
	asking.Reads = []model.Read{{Site: model.Residual, At: ask.Cue(asking), Layers: []int{}}}
	first, err := episode.Model.Ask(ctx, []model.Query{reading, asking})
	if err != nil {
		return nil, err
	}
	note := func(remedy string, belief []float64, a model.Answer, more int) {
		row := data.Row{Values: maps.Clone(shared), Prompt: a.Prompt}
		row.Values[schema.Remedy], row.Values[schema.ExtraTokens] = remedy, a.Tokens-first[0].Tokens+more
		put(row.Values, v.name+schema.Target, belief)
		fillAction(row.Values, m, order, a)
		rows = append(rows, row)
	}
	note(schema.NoRemedy, nil, first[0], 0)

	type remedy struct {
		name   string
		belief []float64
		query  model.Query
		more   int
	}
	blind := h.Prior
	if blind == nil {
		blind = slices.Repeat([]float64{1 / float64(len(h.Posterior))}, len(h.Posterior))
	}
	remedies := []remedy{{schema.Placebo, blind, ask.Told(m, order, blind), 0}, {schema.ExactRemedy, h.Posterior, ask.Told(m, order, h.Posterior), 0}}
	if said, _ := ask.Probabilities(first[1]); said != nil {
		question := 0 // the tokens of asking for it
		for _, cue := range first[1].ReadAt {
			question = first[1].Tokens - cue
		}
		remedies = append(remedies, remedy{"verbal", said, ask.Told(m, order, said), question})
	}
	if !first[0].Invalid {
		read, err := s.Readout.Predict(first[0].States[0][1])
		if err != nil {
			return nil, fmt.Errorf("reading the belief: %w", err)
		}
		if floats.Mul(read, list.Map(blind, func(p float64) float64 { return list.Indicator(p > 0) })); floats.Sum(read) > 0 {
			floats.Scale(1/floats.Sum(read), read)
		}
		remedies = append(remedies, remedy{"probe", read, ask.Told(m, order, read), 0}, remedy{"recommended", read, ask.Advised(m, order, read), 0})
		if s.Learned != nil {
			remedies = append(remedies, remedy{"subspace", read, s.write(plain, first[0].States[0][0], read), 0})
		}
	}
	answers, err := episode.Model.Ask(ctx, list.Map(remedies, func(r remedy) model.Query { return r.query }))
	if err != nil {
		return nil, err
	}
	for i, r := range remedies {
		note(r.name, r.belief, answers[i], r.more)
	}
	if info := episode.Model.Info(); reasoning > 0 && info.Chats() && !plain.Plain && first[0].Thought == "" {
		if answers, err = recorder.Reasoning(episode.Model, reasoning).Ask(ctx, []model.Query{plain}); err != nil {
			return nil, err
		}
		note("reasoning", nil, answers[0], reasoning*int(list.Indicator(answers[0].Invalid)))
	}
	return rows, nil
}

// write sets a state's coordinates in the learned subspace to those that go with a belief.
func (s *steerer) write(q model.Query, state []float32, belief []float64) model.Query {
	wanted := make([]float32, len(state))
	linalg.Convert(wanted, combine(belief, s.Anchors))
	simd.Axpy(-1, state, wanted)
	q.Edits = []model.Edit{{Op: model.Add, Site: model.Residual, Layer: s.Layer, At: s.token(q), Vector: s.Learned.Project(wanted), Strength: 1}}
	return q
}
