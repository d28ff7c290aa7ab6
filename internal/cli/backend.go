package cli

import (
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/planted"
)

// backend holds the flags that say how a model is run.
type backend struct {
	name       string
	worker     struct{ Revision, Adapter string }
	randomSeed *uint64
}

func (b *backend) flags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&b.name, "backend", "", "planted")
}

func isPlanted(name string) bool { return strings.HasPrefix(name, "planted:") }

// open starts a model on the chosen back end.
func (b backend) open(ctx context.Context, name string, progress io.Writer) (model.Model, error) {
	if isPlanted(name) {
		return planted.New(name)
	}
	return native.Open(ctx, name, native.Options{RandomSeed: b.randomSeed, Progress: progress})
}
