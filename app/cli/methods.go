package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beliefscope/analysis/methods"
	"beliefscope/data"
)

func init() { commands = append(commands, methodsCommand) }

func methodsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "methods DIR...",
		Short: "Write a methods paragraph from recordings, or folders of them",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, dirs []string) error {
			var recordings []*data.Recording
			for _, dir := range dirs {
				entries, _ := data.List(dir) // a name is no folder
				if len(entries) == 0 {
					entries = []data.Entry{{Dir: dir}}
				}
				for _, entry := range entries {
					rec, err := data.Open(entry.Dir)
					if err != nil {
						return err
					}
					recordings = append(recordings, rec)
				}
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), methods.Write(recordings...))
			return err
		},
	}
}
