package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/data"
)

func init() { commands = append(commands, mergeCommand) }

func mergeCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "merge DIR... --out DIR",
		Short: "Join the shards of a run into one recording",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, shards []string) error {
			if out == "" {
				return usagef("--out is required")
			}
			if err := data.Merge(cmd.Context(), shards, out); err != nil {
				return err
			}
			return printSummary(cmd, "merged", out)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "new or empty `folder` for the whole recording")
	return cmd
}
