package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"beliefscope/data"
	"beliefscope/data/schema"
)

func init() { commands = append(commands, listCommand) }

type listedRecording struct {
	Name       string      `json:"name"`
	Experiment string      `json:"experiment"`
	Source     string      `json:"source"`
	Model      string      `json:"model"`
	Episodes   int         `json:"episodes"`
	Rows       int         `json:"rows"`
	Status     string      `json:"status"`
	Path       string      `json:"path"`
	Kind       schema.Kind `json:"kind"`
	qualifier  string
}

func listCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "list [DIR...]",
		Short: "List recordings",
		Long: "List the recordings in the given folders or, with none, those that can be opened by name:\n" +
			"in $BELIEFSCOPE_DATA, ./recordings, what the notebooks of this lab have saved, and the shipped ones.",
		RunE: func(cmd *cobra.Command, dirs []string) error {
			entries, err := data.List(dirs...)
			if err != nil {
				return err
			}
			listed := []listedRecording{}
			for _, e := range entries {
				if e.Err != nil {
					warnAll(cmd, []string{e.Err.Error()})
					continue
				}
				warnAll(cmd, e.Warnings())
				m := e.Manifest
				listed = append(listed, listedRecording{e.Name, m.Experiment, m.Source, m.Model.Name, m.Recorded, m.Rows, m.Status, e.Dir, m.Kind(), m.Qualifier()})
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				return encoder.Encode(listed)
			}
			if len(listed) == 0 {
				fmt.Fprintln(cmd.ErrOrStderr(), "No recordings. Make one with `beliefscope record` or `beliefscope import`.")
				return nil
			}
			table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
			fmt.Fprintln(table, "NAME\tEXPERIMENT\tSOURCE\tMODEL\tEPISODES\tROWS\tSTATUS")
			for _, r := range listed {
				fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%d\t%s\n", r.Name, r.Experiment, r.Source+r.qualifier, cmp.Or(r.Model, "-"), r.Episodes, r.Rows, r.Status)
			}
			return table.Flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a JSON array")
	return cmd
}
