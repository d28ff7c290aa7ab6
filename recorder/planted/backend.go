package planted

import (
	"context"

	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
)

func init() {
	backend.Register("planted", backend.Backend{
		// These change nothing, so that a command can be tried on an agent as it stands.
		Flags: []string{"revision", "dtype", "python", "device"},
		Open:  func(_ context.Context, s backend.Subject) (model.Model, error) { return New(s.Model) },
	})
}
