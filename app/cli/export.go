package cli

import (
	"github.com/spf13/cobra"

	"beliefscope/data"
)

func init() { commands = append(commands, exportCommand) }

func exportCommand() *cobra.Command {
	var format string
	var options data.ExportOptions
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Print a recording's rows as CSV or JSON Lines",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "csv" && format != "jsonl" {
				return usagef("--format is %q; it must be csv or jsonl", format)
			}
			rec, err := data.Open(args[0])
			if err != nil {
				return err
			}
			warnAll(cmd, rec.Warnings())
			if format == "jsonl" {
				return rec.WriteJSONL(cmd.OutOrStdout(), options)
			}
			return rec.WriteCSV(cmd.OutOrStdout(), options)
		},
	}
	cmd.Flags().StringVar(&format, "format", "csv", "csv or jsonl")
	cmd.Flags().BoolVar(&options.Prompts, "prompts", false, "add each row's exact prompt")
	cmd.Flags().BoolVar(&options.Raw, "raw", false, "in CSV, put no apostrophe before text that a spreadsheet would run as a formula")
	return cmd
}
