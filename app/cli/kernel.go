package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beliefscope/kernelext/lab"
)

func init() { commands = append(commands, kernelCommand) }

func kernelCommand() *cobra.Command {
	var module string
	cmd := &cobra.Command{
		Use:   "kernel install|remove",
		Short: "Add the kernel to your own Jupyter or VS Code, or remove it",
		Long: `Add the kernel "Go (Beliefscope)" to your own Jupyter or VS Code, or remove it.

It goes in Jupyter's data folder for this user ($JUPYTER_DATA_DIR moves it), and needs
no Python. Install it again after an upgrade.`,
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, progress := cmd.Context(), cmd.ErrOrStderr()
			switch {
			case len(args) == 1 && args[0] == "install":
				k, err := lab.Prepare(ctx, progress)
				if err != nil {
					return err
				}
				dir, err := k.Register(ctx, progress)
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "Registered the kernel in", dir)
				}
				return err
			case len(args) == 1 && args[0] == "remove":
				dir, err := lab.Unregister()
				if err == nil {
					fmt.Fprintln(cmd.OutOrStdout(), "Removed the kernel from", dir)
				}
				return err
			case len(args) == 2 && args[0] == "serve" && module != "":
				// Jupyter makes this call, as the kernel's description tells it to.
				return lab.ServeKernel(ctx, module, args[1], progress)
			}
			return usagef("say 'kernel install' or 'kernel remove'")
		},
	}
	cmd.Flags().StringVar(&module, "module", "", "sources that cells import")
	cmd.Flags().Lookup("module").Hidden = true
	return cmd
}
