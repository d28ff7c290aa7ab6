package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/recorder/experiments"
)

func init() { commands = append(commands, fetchCommand) }

func fetchCommand() *cobra.Command {
	var j experiments.Job
	cmd := &cobra.Command{
		Use:   "fetch MODEL",
		Short: "Download a model and install what runs it, without loading it",
		Long: "Download a model and install what runs it, without loading it, as on a cluster's login node.\n" +
			"Give the flags that record will get. With --backend transformers it installs PyTorch for a GPU, unless --device is cpu.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s := j.Subject
			s.Model, s.Progress = args[0], cmd.ErrOrStderr()
			switch can, err := s.Can(); {
			case err != nil:
				return usageError{err}
			case can.Fetch == nil:
				return usagef("only the native and transformers back ends have anything to fetch")
			default:
				return can.Fetch(cmd.Context(), s)
			}
		},
	}
	localFlags(cmd, &j)
	return cmd
}
