package native

import (
	"context"
	"errors"

	"beliefscope/internal/hub"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

func init() {
	backend.Register("native", backend.Backend{
		Flags: []string{"revision", "adapter", "dtype", "random-weights"}, ReadsText: true,
		Open: open,
		Fetch: func(ctx context.Context, s backend.Subject) error {
			_, err := hub.Fetch(ctx, s.Model, hub.Options{Revision: s.Revision, Progress: s.Progress})
			if err == nil && s.Adapter != "" {
				_, err = hub.Fetch(ctx, s.Adapter, hub.Options{Adapter: true, Progress: s.Progress})
			}
			return err
		},
		CanTune: func(s backend.Subject, recipe backend.Recipe, tokens int) error {
			if m, ok := s.Beside.(*engine); ok {
				return m.canTune(recipe, tokens, chat.Memory())
			}
			return nil // a player
		},
		Tune: func(ctx context.Context, s backend.Subject, t backend.Tuning, dir string) (_ []model.Answer, err error) {
			if m, ok := s.Beside.(*engine); ok && m.info.Name == s.Model {
				return m.tune(ctx, t, dir, s.Progress)
			}
			m, err := open(ctx, s)
			if err != nil {
				return nil, err
			}
			defer func() { err = errors.Join(err, m.Close()) }()
			return m.(*engine).tune(ctx, t, dir, s.Progress)
		},
	})
}

func open(ctx context.Context, s backend.Subject) (model.Model, error) {
	options := Options{Revision: s.Revision, Adapter: s.Adapter, DType: s.DType, Progress: s.Progress}
	if s.Random {
		options.RandomSeed = &s.Seed
	}
	return Open(ctx, s.Model, options)
}
