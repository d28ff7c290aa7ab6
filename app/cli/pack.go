package cli

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"beliefscope/data"
)

func init() { commands = append(commands, packCommand) }

func packCommand() *cobra.Command {
	var out string
	var options data.PackOptions
	cmd := &cobra.Command{
		Use:     "pack DIR --out DIR",
		Short:   "Slim a recording for sharing, and report the error that introduces",
		Example: "  beliefscope pack runs/kuhn --layers 0,10,20,30 --out recordings/kuhn",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if out == "" {
				return usagef("--out is required")
			}
			if !slices.Contains([]string{data.Int8, data.BF16, data.F32}, options.StateType) {
				return usagef("--dtype is %q; it must be int8, bf16 or f32", options.StateType)
			}
			changes, err := data.Pack(cmd.Context(), args[0], out, options)
			if err != nil {
				return err
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			if len(changes) > 0 {
				fmt.Fprintln(table, "READ\tLAYER\tLARGEST ERROR\tRMS ERROR IN STANDARD DEVIATIONS")
			}
			for _, e := range changes {
				fmt.Fprintf(table, "%s\t%d\t%.3g\t%.3g\n", e.Read, e.Layer, e.Max, e.Relative)
			}
			return cmp.Or(table.Flush(), printSummary(cmd, fmt.Sprintf("packed into %.2f MB", megabytesIn(out)), out))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "new or empty `folder` for the packed recording")
	flags.IntSliceVar(&options.Layers, "layers", nil, "layers to keep (default all)")
	flags.StringSliceVar(&options.Reads, "reads", nil, "reads to keep, the default one first (default all)")
	flags.BoolVar(&options.NoStates, "no-states", false, "keep only rows and prompts")
	flags.BoolVar(&options.NoAttachments, "no-attachments", false, "drop side files, such as fitted probes and a tuned adapter")
	flags.StringVar(&options.StateType, "dtype", data.Int8, "number type of the states: int8, bf16 or f32")
	flags.IntVar(&options.Episodes, "episodes", 0, "keep only the first `N` episodes (default all)")
	return cmd
}

func megabytesIn(dir string) float64 {
	entries, _ := os.ReadDir(dir)
	total := 0.0
	for _, e := range entries {
		if info, err := e.Info(); err == nil {
			total += float64(info.Size()) / 1e6
		}
	}
	return total
}
