package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"beliefscope/data"
)

func init() { commands = append(commands, checkCommand) }

func checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check DIR...",
		Short: "Verify every file of a recording",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var problems []error
			for _, dir := range dirs {
				err := data.Check(cmd.Context(), dir)
				if err == nil {
					err = printSummary(cmd, "ok", dir)
				}
				problems = append(problems, err)
			}
			return errors.Join(problems...)
		},
	}
}

// printSummary prints one line about a recording, and its warnings.
func printSummary(cmd *cobra.Command, verb, dir string) error {
	rec, err := data.Open(dir)
	if err != nil {
		return err
	}
	warnAll(cmd, rec.Warnings())
	_, err = fmt.Fprintln(cmd.OutOrStdout(), verb, rec.Summary())
	return err
}

func warnAll(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
	}
}
