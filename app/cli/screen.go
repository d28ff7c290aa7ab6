package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

func init() { commands = append(commands, screenCommand) }

// passMark is what a rung's whole interval must lie above. With 0.5, a coin would
// pass one of the eight rungs in up to a fifth of screens.
const passMark = 0.6

func screenCommand() *cobra.Command {
	var (
		c      recordCall
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "screen (--model M | RECORDING)",
		Short: "Check in a minute or two whether a model can do what the experiments presume",
		Long: fmt.Sprintf("Asks two-way questions, from repeating a stated fact to applying a rule of Hanabi. Chance is 0.5, and a rung\n"+
			"is passed if its 95%% interval lies above %g. Given a recording of the experiment screen, it scores that.", passMark),
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			stdout := cmd.OutOrStdout()
			if (c.Subject.Model == "") == (len(args) == 0) {
				return usagef("give either --model M or a recording of the screen")
			}
			if len(args) == 0 {
				if c.Out == "" {
					dir, err := os.MkdirTemp("", "beliefscope-screen-")
					if err != nil {
						return err
					}
					defer os.RemoveAll(dir)
					c.Out = dir
				}
				cmd.SetOut(io.Discard) // record prints the folder
				if err := c.run(cmd, "screen"); err != nil {
					return err
				}
				args = []string{c.Out}
			}
			rec, err := data.Open(args[0])
			if err != nil {
				return err
			}
			warnAll(cmd, rec.Warnings())
			scores, err := scoreScreen(rec)
			if err != nil {
				return err
			}
			if asJSON {
				return json.NewEncoder(stdout).Encode(scores)
			}
			return printScreen(stdout, rec, scores)
		},
	}
	c.modelFlags(cmd)
	cmd.Flags().StringVar(&c.Out, "out", "", "keep the recording, with every prompt, in this folder")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of rung, accuracy, low, high, passed, mass and missing")
	return cmd
}

type rungScore struct {
	Rung     string  `json:"rung"`
	Accuracy float64 `json:"accuracy"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
	Passed   bool    `json:"passed"`
	// Mass is the mean probability on the options, and Missing counts the questions with no answer.
	Mass    float64 `json:"mass"`
	Missing int     `json:"missing"`
}

func scoreScreen(rec *data.Recording) (scores []rungScore, err error) {
	if rec.Manifest.Experiment != "screen" {
		return nil, fmt.Errorf("%s is a recording of %s: make one of the screen with --model M --out DIR", rec.Name, rec.Manifest.Experiment)
	}
	rungs, errRungs := rec.Strings("rung")
	correct, errCorrect := rec.Floats("correct")
	actions, errActions := rec.Strings(schema.Action)
	column, errColumn := rec.Column("rung")
	masses, errMasses := rec.Floats(schema.ActionMass)
	if err := errors.Join(errRungs, errCorrect, errActions, errColumn, errMasses); err != nil {
		return nil, err
	}
	all := rec.Episodes()
	for _, rung := range column.Levels {
		var hits []bool
		var episodes []int
		mass, missing := 0.0, 0
		for row, episode := range all {
			if rungs[row] != rung {
				continue
			}
			hits, episodes = append(hits, correct[row] == 1), append(episodes, episode)
			if actions[row] == "" {
				missing++
			} else {
				mass += masses[row]
			}
		}
		e, err := stats.Proportion(hits, episodes)
		if err != nil || e.Episodes < 2 {
			return nil, errors.New("an interval needs two episodes or more: raise --episodes")
		}
		scores = append(scores, rungScore{rung, e.Value, e.Low, e.High, e.Low > passMark, mass / float64(max(1, len(hits)-missing)), missing})
	}
	return scores, nil
}

func printScreen(w io.Writer, rec *data.Recording, scores []rungScore) error {
	fmt.Fprintf(w, "%s, %d questions a rung. Chance is 0.5, and a pass needs the interval above %g.\n"+
		"Mass is the probability that fell on the options. A missing answer is not a right one.\n\n", rec.Label(), rec.Len()/len(scores), passMark)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUNG\tACCURACY\t95% INTERVAL\tPASSED\tMASS\tMISSING")
	for _, s := range scores {
		passed := "no"
		if s.Passed {
			passed = "yes"
		}
		fmt.Fprintf(table, "%s\t%.2f\t%.2f to %.2f\t%s\t%.2f\t%d\n", s.Rung, s.Accuracy, s.Low, s.High, passed, s.Mass, s.Missing)
	}
	return table.Flush()
}
