package experiments

import (
	"context"
	"errors"
	"fmt"

	"beliefscope/data"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
)

type loraSettings struct {
	probeSettings
	Recipe
	// Examples counts the decisions to tune on, one from each training board.
	Examples int `json:"examples"`
}

// tunedProbes is the side file with the probes of the tuned model.
const tunedProbes = "probes-tuned.json"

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
			files, err := stageAdapter(ctx, setup, run, func() (Tuning, error) { return t.lessons(ctx, run, s) })
			if err != nil {
				return err
			}
			m, err := extra.openTuned(ctx, setup, files)
			if err != nil {
				return err
			}
			old.name, old.model = "tuned, old probe", m
			fresh.name, fresh.model = "tuned, new probe", m
			fresh.probes, err = t.stageProbes(ctx, run, tunedProbes, m, s.probeSettings)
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
	}, errors.Join(s.probeSettings.check(), s.Recipe.check(), atLeast("examples", s.Examples, 1))
}

// lessons asks for the answers that a random rule implies. The rule is
// independent of the partner, so the history tells nothing about them.
func (t table) lessons(ctx context.Context, run *recorder.Run, s loraSettings) (Tuning, error) {
	tuning := Tuning{Recipe: s.Recipe}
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

// tunedPlayer seats the model that a "hanabi-lora" recording tuned, with its probes.
func (e *extraModels) tunedPlayer(ctx context.Context, setup Setup, dir string, base model.Info) (p player, err error) {
	var files adapter
	if err = borrow(dir, base, adapterFile, &files); err == nil {
		err = borrow(dir, base, tunedProbes, &p.probes)
	}
	if err != nil {
		return p, fmt.Errorf("tuned must name a hanabi-lora recording of this model: %w", err)
	}
	p.name = base.Name + ", tuned"
	p.model, err = e.openTuned(ctx, setup, files)
	return p, err
}
