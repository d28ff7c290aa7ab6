package native

import (
	"context"

	"beliefscope/internal/hub"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

func init() {
	backend.Register("native", backend.Backend{
		Flags: []string{"revision", "adapter", "dtype", "random-weights", "python"}, ReadsText: true,
		Open: func(ctx context.Context, s backend.Subject) (model.Model, error) {
			options := Options{Revision: s.Revision, Adapter: s.Adapter, DType: s.DType, Progress: s.Progress}
			if s.Random {
				options.RandomSeed = &s.Seed
			}
			return Open(ctx, s.Model, options)
		},
		Fetch: func(ctx context.Context, s backend.Subject) error {
			_, err := hub.Fetch(ctx, s.Model, hub.Options{Revision: s.Revision, Progress: s.Progress})
			if err == nil && s.Adapter != "" {
				_, err = hub.Fetch(ctx, s.Adapter, hub.Options{Adapter: true, Progress: s.Progress})
			}
			return err
		},
		Tune: func(ctx context.Context, s backend.Subject, t backend.Tuning, dir string) error {
			s.Backend, s.DType = "transformers", ""
			return s.Tune(ctx, t, dir)
		},
	})
}
