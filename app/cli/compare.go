package cli

import (
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"beliefscope/analysis/compare"
	"beliefscope/data"
	"beliefscope/internal/list"
)

func init() { commands = append(commands, compareCommand) }

func compareCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "compare A B [--json]",
		Short: "Measure how two recordings differ, with intervals and the episodes needed",
		Args:  cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			var both [2]*data.Recording
			for i, name := range names {
				if both[i], err = data.Open(name); err != nil {
					return err
				}
			}
			result, err := compare.Recordings(both[0], both[1])
			if err != nil {
				return err
			}
			for _, warning := range result.Warnings() {
				fmt.Fprintln(cmd.ErrOrStderr(), "warning:", warning)
			}
			if asJSON {
				return printDifferences(cmd, result)
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintf(table, "%s\nmeasure\tA\tB\tA minus B [95%% interval]\tepisodes\tneeded\n", result)
			for _, d := range result.Differences {
				needed := "–"
				if d.Needed > 0 {
					needed = fmt.Sprint(d.Needed)
				}
				fmt.Fprintf(table, "%s\t%.3f\t%.3f\t%s\t%d\t%s\n", d.Measure, d.A, d.B, d.Estimate, d.Episodes, needed)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array with an object for each measure")
	return cmd
}

func printDifferences(cmd *cobra.Command, result compare.Result) error {
	type row struct {
		Measure    string  `json:"measure"`
		A          float64 `json:"a"`
		B          float64 `json:"b"`
		Difference float64 `json:"difference"`
		Low        float64 `json:"low"`
		High       float64 `json:"high"`
		Paired     bool    `json:"paired"`
		Episodes   int     `json:"episodes"`
		Needed     *int    `json:"episodes_needed"`
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", " ")
	return encoder.Encode(list.Map(result.Differences, func(d compare.Difference) row {
		r := row{d.Measure, d.A, d.B, d.Value, d.Low, d.High, result.Paired, d.Episodes, nil}
		if d.Needed > 0 {
			r.Needed = &d.Needed
		}
		return r
	}))
}
