package openai

import (
	"context"

	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

func init() {
	backend.Register("openai", backend.Backend{
		Flags: []string{"base-url", "samples", "concurrency", "timeout"}, ReadsText: true, Remote: true,
		Open: func(ctx context.Context, s backend.Subject) (model.Model, error) {
			return Open(ctx, s.Model, Options{BaseURL: s.BaseURL, Samples: s.Samples, Concurrency: s.Concurrency, Timeout: s.Timeout, Progress: s.Progress})
		},
	})
}
