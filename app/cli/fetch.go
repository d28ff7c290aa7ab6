package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/internal/hub"
	"beliefscope/recorder/transformers"
)

func init() { commands = append(commands, fetchCommand) }

func fetchCommand() *cobra.Command {
	var b backend
	cmd := &cobra.Command{
		Use:   "fetch MODEL",
		Short: "Download a model and install what runs it, without loading it",
		Long: "Download a model and install what runs it, without loading it, as on a cluster's login node.\n" +
			"Give the flags that record will get. With --backend transformers it installs PyTorch for a GPU, unless --device is cpu.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			w := b.worker
			w.Progress = cmd.ErrOrStderr()
			switch {
			case b.name == "transformers":
				return transformers.Fetch(cmd.Context(), args[0], w)
			case b.name != "" && b.name != "native" || isPlanted(args[0]):
				return usagef("only the native and transformers back ends have anything to fetch")
			}
			_, err := hub.Fetch(cmd.Context(), args[0], hub.Options{Revision: w.Revision, Progress: w.Progress})
			if err == nil && w.Adapter != "" {
				_, err = hub.Fetch(cmd.Context(), w.Adapter, hub.Options{Adapter: true, Progress: w.Progress})
			}
			return err
		},
	}
	b.localFlags(cmd)
	return cmd
}
