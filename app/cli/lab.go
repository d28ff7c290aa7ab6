package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"beliefscope/kernelext/lab"
)

func init() { commands = append(commands, labCommand) }

func labCommand() *cobra.Command {
	var port int
	var noBrowser bool
	cmd := &cobra.Command{
		Use:   "lab",
		Short: "Set up what is missing, then start JupyterLab",
		Long: `Set up what is missing, then start JupyterLab on this machine's loopback address.

Everything is installed in a private folder ($BELIEFSCOPE_HOME); your own Jupyter is
left alone. Outside a checkout, the notebooks are laid out in ./notebooks, and a
notebook that you have changed is never overwritten. The address goes to stdout.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if port < 0 || port > 65535 {
				return usagef("--port must be from 0 to 65535, not %d", port)
			}
			err := lab.Serve(cmd.Context(), port, !noBrowser, cmd.OutOrStdout(), cmd.ErrOrStderr())
			if err != nil && cmd.Context().Err() != nil {
				return errors.New("set-up was interrupted: run the same command to go on")
			}
			return err
		},
	}
	cmd.Flags().IntVar(&port, "port", 8888, "port to listen on; the next free one if it is busy, any free one if 0")
	cmd.Flags().BoolVar(&noBrowser, "no-browser", false, "only print the address")
	return cmd
}
