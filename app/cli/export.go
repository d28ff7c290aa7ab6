package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"beliefscope/data"
	"beliefscope/internal/where"
)

func init() { commands = append(commands, exportCommand) }

func exportCommand() *cobra.Command {
	var format string
	var conditions []string
	var prompts, raw bool
	cmd := &cobra.Command{
		Use:   "export DIR",
		Short: "Print a recording's rows as CSV or JSON Lines",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if format != "csv" && format != "jsonl" {
				return usagef("--format is %q; it must be csv or jsonl", format)
			}
			rec, err := openWhere(args[0], conditions)
			if err == nil && prompts {
				rec, err = withPrompts(rec)
			}
			if err != nil {
				return err
			}
			warnAll(cmd, rec.Warnings())
			if format == "jsonl" {
				return rec.WriteJSONL(cmd.OutOrStdout())
			}
			return rec.WriteCSV(cmd.OutOrStdout(), raw)
		},
	}
	cmd.Flags().StringVar(&format, "format", "csv", "csv or jsonl")
	cmd.Flags().BoolVar(&prompts, "prompts", false, "add each row's exact prompt")
	cmd.Flags().BoolVar(&raw, "raw", false, "in CSV, put no apostrophe before text that a spreadsheet would run as a formula")
	whereFlag(cmd, &conditions)
	return cmd
}

// withPrompts adds each row's exact prompt, as a last column.
func withPrompts(rec *data.Recording) (_ *data.Recording, err error) {
	prompts := make([]string, rec.Len())
	for row := range prompts {
		if prompts[row], err = rec.Prompt(row); err != nil {
			return nil, err
		}
	}
	name := "prompt"
	for rec.Has(name) {
		name = "exact_" + name
	}
	return rec.With(data.Column{Name: name}, prompts)
}

func whereFlag(cmd *cobra.Command, conditions *[]string) {
	cmd.Flags().StringArrayVar(conditions, "where", nil, "keep the rows that pass this `condition`: COLUMN=VALUE, or with !=, <, <=, > or >=; repeatable")
}

// openWhere opens the rows of a recording that pass the conditions of --where.
func openWhere(dir string, texts []string) (*data.Recording, error) {
	conditions, err := where.Parse(texts)
	if err != nil {
		return nil, usagef("--where: %w", err)
	}
	rec, err := data.Open(dir)
	if err != nil || len(conditions) == 0 {
		return rec, err
	}
	rows, err := where.Some(rec.Frame(), conditions)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", rec.Name, err)
	}
	return rec.Subset(rows)
}
