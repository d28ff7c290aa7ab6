package experiments

import (
	"context"
	"fmt"
	"math"
	"slices"

	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/games/hanabi"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

type loraSettings struct {
	probeSettings
	backend.Recipe
	// Examples counts the questions to tune on.
	Examples int `json:"examples" min:"1" max:"100000"`
	// NoRule is the share of them that state no rule.
	NoRule float64 `json:"no_rule"`
}

// tunedProbes is the side file with the probes of the tuned model.
const tunedProbes = "probes-tuned.json"

// hanabiTokens is about the length of the longest prompt.
const hanabiTokens = 1000

// tuned teaches the model to follow a rule, then plays the main boards again:
// with the probes of the untuned model, and with new ones.
func tuned(setup Setup, s loraSettings) (recorder.Experiment, error) {
	if s.NoRule < 0 || s.NoRule >= 1 {
		return recorder.Experiment{}, fmt.Errorf("%w: no_rule is %g: give a share from 0 to under 1", ErrSetting, s.NoRule)
	}
	var old, fresh player
	var extra extraModels
	return recorder.Experiment{
		NeedsStates: true,
		Columns:     gameColumns(),
		Close:       extra.close,
		Prepare: func(ctx context.Context, run *recorder.Run) (err error) {
			if err := setup.checkTuning(s.Recipe, hanabiTokens); err != nil {
				return err
			}
			if old.probes, err = s.stageProbes(ctx, run, ownProbes, nil); err != nil {
				return err
			}
			files, err := staged(ctx, run, adapterFile, func() (adapter, error) {
				files, _, err := train(ctx, setup, "rule", func() (backend.Tuning, error) { return s.lessons(ctx, run) })
				return files, err
			})
			if err != nil {
				return err
			}
			m, err := extra.openTuned(ctx, setup, files)
			if err != nil {
				return err
			}
			old.name, old.model = "tuned, old probe", m
			fresh.name, fresh.model = "tuned, new probe", m
			fresh.probes, err = s.stageProbes(ctx, run, tunedProbes, m)
			return err
		},
		Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
			rows, err := s.games(ctx, episode, [2]player{fresh, fresh}, schema.NoteConditions()...)
			if err != nil {
				return nil, err
			}
			more, err := s.games(ctx, episode, [2]player{old, old}, schema.Loop, schema.LoopVerb)
			return append(rows, more...), err
		},
	}, checkRecipe(s.Recipe)
}

// lesson is a question that the untuned model met without notes, and its answer.
type lesson struct {
	decision
	acting bool
	// second says that it took the second option.
	second bool
}

// lessons draws questions from the untuned model's own games. Most get a random
// rule and the answer that it implies; the rule is independent of the partner,
// so the history tells nothing about it. The rest get no notes and the model's
// own answer, which keeps its unassisted play as it was.
func (s loraSettings) lessons(ctx context.Context, run *recorder.Run) (backend.Tuning, error) {
	tuning := backend.Tuning{Recipe: s.Recipe}
	episodes, err := run.Each(ctx, trainBoards, s.Train, s.unassisted)
	if err != nil {
		return tuning, err
	}
	pools := map[bool][]lesson{} // by acting
	for _, row := range slices.Concat(episodes...) {
		l := row.Values["lesson"].(lesson)
		pools[l.acting] = append(pools[l.acting], l)
	}
	rng := recorder.Episode{}.Rand("lessons")
	for _, acting := range []bool{true, false} {
		pool := pools[acting]
		rng.Shuffle(len(pool), func(i, j int) { pool[i], pool[j] = pool[j], pool[i] })
		ruled, plain := s.shares(acting)
		for i := 0; i < ruled+plain && len(pool) > 0; i++ {
			l, notes := pool[i%len(pool)], hanabi.Notes{}
			if i < ruled {
				l.partner = hanabi.Conventions()[rng.IntN(4)]
				notes.Rule, l.second = &l.partner, l.toward(acting) < 0
			}
			q, err := l.query(notes, acting)
			if err != nil {
				return tuning, err
			}
			target := []float64{1, 0}
			if l.second {
				slices.Reverse(target)
			}
			tuning.Queries, tuning.Targets = append(tuning.Queries, q), append(tuning.Targets, target)
		}
	}
	return tuning, nil
}

// shares counts the examples of one question, with a rule and without. The action
// has two thirds of the first kind and half of the second; the card has the rest.
func (s loraSettings) shares(acting bool) (ruled, plain int) {
	plain = int(math.Round(s.NoRule * float64(s.Examples)))
	ruled = s.Examples - plain
	if acting {
		return ruled - ruled/3, plain - plain/2
	}
	return ruled / 3, plain / 2
}

// unassisted plays a training board without notes, and gives a row for each lesson.
func (t table) unassisted(ctx context.Context, episode recorder.Episode) (rows []data.Row, err error) {
	s, orders := deal(episode, trainBoards), episode.Rand("option order")
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		d, err := t.pending(s, hint, orders)
		if err != nil {
			return nil, err
		}
		response, answered, err := d.choose(ctx, episode.Model, hanabi.Notes{}, &data.Row{Values: map[string]any{}})
		if err != nil {
			return nil, err
		}
		if answered {
			rows = append(rows, data.Row{Values: map[string]any{"lesson": lesson{d, true, !response.Play}}})
		}
		if answered && d.hasChoice() {
			rows = append(rows, data.Row{Values: map[string]any{"lesson": lesson{d, false, response.Slot != hint.Slots[0]}}})
		}
		if err := s.Respond(response); err != nil {
			return nil, err
		}
	}
	return rows, nil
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
