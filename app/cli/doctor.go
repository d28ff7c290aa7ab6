package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/kernelext/lab"
)

func init() { commands = append(commands, doctorCommand) }

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Say what is installed, what is missing and how to mend it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return lab.Doctor(cmd.Context(), cmd.OutOrStdout())
		},
	}
}
