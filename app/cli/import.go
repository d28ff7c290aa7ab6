package cli

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beliefscope/data/importer"
	_ "beliefscope/internal/table/parquet" // for every command that reads a table
)

func init() { commands = append(commands, importCommand) }

func importCommand() *cobra.Command {
	var o importer.Options
	var tables, activations, unfold, episode []string
	cmd := &cobra.Command{
		Use:   "import --table FILE [--activations FILE[:MEMBER]] [--episode COLUMN] --out DIR",
		Short: "Make a recording of your own table and activations",
		Example: "  beliefscope import --table rows.csv --activations states.npz --episode game --out recordings/mine\n" +
			"  beliefscope import --table rows.csv --hidden type --posterior red=p_red --belief red=said_red --out recordings/mine",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if len(tables) == 0 || o.Out == "" {
				return usagef("--table and --out are required")
			}
			o.Table, o.MoreTables, o.Unfold, o.Episode = tables[0], tables[1:], strings.Join(unfold, ","), strings.Join(episode, ",")
			if len(activations) > 0 {
				o.Activations, o.MoreActivations = activations[0], activations[1:]
			}
			report, err := importer.Import(cmd.Context(), o)
			if err != nil {
				return errors.New(withFlags(cmd, err.Error()))
			}
			warnWithFlags(cmd, report.Warnings())
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "imported", withFlags(cmd, report.Summary()))
			return err
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&tables, "table", nil, "`file` with a row per decision: CSV, TSV, JSON or JSON Lines, gzipped or not, or Parquet; repeat it for more rows")
	flags.StringArrayVar(&unfold, "unfold", nil, "`column` of lists of objects, each of which becomes a row; repeat it for lists within those")
	whereFlag(cmd, &o.Where)
	flags.StringArrayVar(&activations, "activations", nil, ".npy, .npz or safetensors `file[:member]`; a member such as 'layer_*' takes one per layer.\nFor a file per layer or per batch, repeat it, or give a folder or a quoted pattern")
	flags.StringVar(&o.Out, "out", "", "`folder` for the recording")
	flags.BoolVar(&o.Replace, "replace", false, "overwrite a different imported recording in that folder")
	flags.StringArrayVar(&episode, "episode", nil, "`column` that identifies an episode, or none; repeat it if several do together (default: one such as episode or game_id)")
	flags.StringVar(&o.Round, "round", "", "`column` that counts steps, and restarts with each episode (default round, step or turn)")
	flags.StringVar(&o.ID, "id", "", "`column` by which rows are joined to activations (default id)")
	flags.StringVar(&o.IDs, "ids", "", "the activations' ids: a `member` of their file, or another file[:member] (default ids)")
	flags.IntSliceVar(&o.Layers, "layers", nil, "the number of each layer in the file")
	flags.BoolVar(&o.BF16, "bf16", false, "read NumPy's 2-byte void type as bf16")
	flags.StringVar(&o.Hidden, "hidden", "", "`column` with the hidden variable's true value")
	flags.StringSliceVar(&o.Levels, "levels", nil, "the hidden variable's values, in the order that lists use")
	flags.StringSliceVar(&o.Posterior, "posterior", nil, "the exact posterior: a column of lists or objects, or LEVEL=COLUMN,...")
	flags.StringSliceVar(&o.Belief, "belief", nil, "the model's verbal belief: a column of lists or objects, or LEVEL=COLUMN,...")
	flags.StringVar(&o.Action, "action", "", "`column` with what the model did")
	flags.StringVar(&o.BestAction, "best-action", "", "`column` with the best response")
	flags.StringVar(&o.Prompt, "prompt", "", "`column` with the text that the model saw (default prompt)")
	flags.StringVar(&o.Model, "model", "", "the model's `name`, for figures")
	flags.BoolVar(&o.Untrained, "untrained", false, "the model had random weights, as a control")
	flags.StringVar(&o.Experiment, "experiment", "", "the experiment's `name` (default imported)")
	flags.StringVar(&o.Separator, "separator", "", "the table's separator: a `character` or tab (default detected)")
	flags.StringVar(&o.Decimal, "decimal", "", "the table's decimal `mark`, . or , (default detected)")
	flags.StringVar(&o.Encoding, "encoding", "", "the table's encoding, a `name` such as windows-1252 (default UTF-8)")
	flags.StringSliceVar(&o.Text, "text", nil, "columns to keep exactly as written")
	return cmd
}

var goName = regexp.MustCompile(`\b(?:Options|probe|frame)\.(?:As)?([A-Z]\w*)(?:\(\))?`)

// withFlags rewrites a message from the library for the command line: where it
// says Options.BestAction or probe.AsClasses(), it names the command's flag.
func withFlags(cmd *cobra.Command, message string) string {
	return goName.ReplaceAllStringFunc(message, func(text string) string {
		name := goName.FindStringSubmatch(text)[1]
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if strings.EqualFold(strings.ReplaceAll(f.Name, "-", ""), name) {
				text = "--" + f.Name
			}
		})
		return text
	})
}

func warnWithFlags(cmd *cobra.Command, warnings []string) {
	for _, warning := range warnings {
		warnAll(cmd, []string{withFlags(cmd, warning)})
	}
}
