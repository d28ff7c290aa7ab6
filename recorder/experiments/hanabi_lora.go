package experiments

import (
	"context"
	"errors"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
)

type loraSettings struct {
	probeSettings
	// Examples counts the decisions to tune on, one from each training board.
	Examples     int     `json:"examples"`
	Rank         int     `json:"rank"`
	Epochs       int     `json:"epochs"`
	LearningRate float64 `json:"learning_rate"`
}

// tuned teaches the model to follow a rule, then plays the main boards again:
// with the probes of the untuned model, and with new ones.
func tuned(t table, setup Setup, s loraSettings) (recorder.Experiment, error) {
	var old, fresh player
	var extra extraModels
	return recorder.Experiment{
		Columns: gameColumns(),
		Close:   extra.close,
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			if old.probes, err = t.stageProbes(ctx, run, ownProbes, nil, s.probeSettings); err != nil {
				return err
			}
			m, err := extra.tune(ctx, setup, run, func() (Tuning, error) { return t.lessons(ctx, run, s) })
			if err != nil {
				return err
			}
			old.name, old.model = "tuned, old probe", m
			fresh.name, fresh.model = "tuned, new probe", m
			fresh.probes, err = t.stageProbes(ctx, run, "probes-tuned.json", m, s.probeSettings)
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			rows, err := t.games(ctx, episode, [2]player{fresh, fresh}, noteConditions...)
			if err != nil {
				return nil, err
			}
			more, err := t.games(ctx, episode, [2]player{old, old}, "loop", "loop+verb")
			return append(rows, more...), err
		},
	}, errors.Join(s.check(), atLeast("examples", s.Examples, 1), atLeast("rank", s.Rank, 1), atLeast("epochs", s.Epochs, 1))
}

// lessons asks for the answers that a random rule implies. The rule is
// independent of the partner, so the history tells nothing about them.
func (t table) lessons(ctx context.Context, run *recorder.Run, s loraSettings) (Tuning, error) {
	tuning := Tuning{Rank: s.Rank, Epochs: s.Epochs, LearningRate: s.LearningRate}
	episodes, err := run.Each(ctx, trainBoards, s.Examples, func(_ context.Context, episode recorder.Episode) ([]data.Row, error) {
		d, ok, err := t.matched(episode, trainBoards)
		if !ok {
			return nil, err
		}
		d.partner = hanabi.Conventions()[episode.Rand("rule").IntN(4)]
		return []data.Row{{Values: map[string]any{"decision": d}}}, err
	})
	for _, rows := range episodes {
		for _, row := range rows {
			d := row.Values["decision"].(decision)
			queries, err := d.queries(hanabi.Notes{Rule: &d.partner})
			if err != nil {
				return tuning, err
			}
			for i, q := range queries {
				tuning.Queries = append(tuning.Queries, q)
				tuning.Targets = append(tuning.Targets, binary((1-d.toward(i == 0))/2))
			}
		}
	}
	return tuning, err
}
