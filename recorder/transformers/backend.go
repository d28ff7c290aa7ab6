package transformers

import (
	"context"
	"errors"

	"beliefscope/internal/list"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

func init() {
	backend.Register("transformers", backend.Backend{
		Flags: []string{"revision", "adapter", "dtype", "python", "device", "trust-remote-code", "allow-pickle"}, ReadsText: true,
		Open: func(ctx context.Context, s backend.Subject) (model.Model, error) {
			if m := running(s); m != nil {
				return m.WithAdapter(ctx, s.Adapter)
			}
			return Open(ctx, s.Model, optionsOf(s))
		},
		Fetch: func(ctx context.Context, s backend.Subject) error { return Fetch(ctx, s.Model, optionsOf(s)) },
		Tune: func(ctx context.Context, s backend.Subject, t backend.Tuning, dir string) (_ []model.Answer, err error) {
			m := running(s)
			if m == nil {
				if m, err = Open(ctx, s.Model, optionsOf(s)); err != nil {
					return nil, err
				}
				defer func() { err = errors.Join(err, m.Close()) }()
			}
			examples, training := Lessons(t, m.Info().Blocks)
			_, err = m.Train(ctx, examples, training, dir)
			return nil, err
		},
	})
}

// running returns the worker that holds the subject's weights already, if there is one.
func running(s backend.Subject) *Model {
	if m, ok := s.Beside.(*Model); ok && m.bare.info.Name == s.Model {
		return m
	}
	return nil
}

func optionsOf(s backend.Subject) Options {
	return Options{
		Python: s.Python, Revision: s.Revision, Adapter: s.Adapter, Device: s.Device, DType: s.DType,
		TrustRemoteCode: s.TrustRemoteCode, AllowPickle: s.AllowPickle, Progress: s.Progress,
	}
}

// Lessons puts an experiment's tuning as [Model.Train] takes it, for a model of so many blocks.
func Lessons(t backend.Tuning, blocks int) ([]Example, Training) {
	examples := make([]Example, len(t.Queries))
	for i, q := range t.Queries {
		examples[i] = Example{Messages: q.Messages, Lead: q.Lead, Options: q.Options, Target: t.Targets[i]}
	}
	training := Training{Rank: t.Rank, Epochs: t.Epochs, LearningRate: t.LearningRate, WarmUp: t.WarmUp, Batch: t.PerStep, Modules: t.Modules, Seed: t.Seed, groups: t.Groups}
	if adapted := t.Blocks(blocks); adapted < blocks {
		training.Layers = list.UpTo(blocks + 1)[blocks+1-adapted:]
	}
	return examples, training
}
