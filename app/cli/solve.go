package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"beliefscope/games/kuhn"
	"beliefscope/games/matrix"
	"beliefscope/internal/list"
)

func init() { commands = append(commands, solveCommand) }

type solveOptions struct {
	asJSON, strategy bool
	rules            kuhn.Rules
	goal             kuhn.Goal
}

func solveCommand() *cobra.Command {
	var o solveOptions
	cmd := &cobra.Command{
		Use:   "solve FILE.nfg|kuhn",
		Short: "Find the equilibria of a matrix game, or solve Kuhn poker",
		Long: "List every Nash equilibrium of a two-player game in Gambit's .nfg format, or solve\n" +
			"Generalized Kuhn Poker by CFR+. All flags but --json are for kuhn.",
		Example: "  beliefscope solve chicken.nfg\n  beliefscope solve kuhn --deck 5 --rounds 3 --bets 1,2",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if args[0] == "kuhn" {
				return o.solveKuhn(cmd)
			}
			for _, name := range []string{"players", "deck", "rounds", "bets", "stack", "nash-conv", "iterations", "strategy"} {
				if cmd.Flags().Changed(name) {
					return usagef("--%s is for `solve kuhn`, not for a file", name)
				}
			}
			return o.solveFile(cmd, args[0])
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&o.asJSON, "json", false, "print JSON")
	flags.IntVar(&o.rules.Players, "players", 2, "players, 2 to 4")
	flags.IntVar(&o.rules.Deck, "deck", 0, "cards in the deck (default: players + 1)")
	flags.IntVar(&o.rules.Rounds, "rounds", 1, "betting rounds, 1 to 3")
	flags.IntSliceVar(&o.rules.Bets, "bets", []int{1}, "bet sizes, rising")
	flags.IntVar(&o.rules.Stack, "stack", 0, "each player's chips before the ante (default: no limit)")
	flags.Float64Var(&o.goal.NashConv, "nash-conv", 1e-4, "stop once NashConv is under this")
	flags.IntVar(&o.goal.Iterations, "iterations", 0, "stop after this many (default: a minute or two's worth at most)")
	flags.BoolVar(&o.strategy, "strategy", false, "also print the strategy in every information set")
	return cmd
}

func (o solveOptions) solveFile(cmd *cobra.Command, path string) error {
	game, err := matrix.LoadNFG(path)
	if err != nil {
		return err
	}
	solution, err := game.Solve()
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	warnAll(cmd, solution.Warnings())
	if o.asJSON {
		result := struct {
			Equilibria [][2][]float64 `json:"equilibria"`
			Payoffs    [][2]float64   `json:"payoffs"`
			Degenerate bool           `json:"degenerate"`
		}{Degenerate: solution.Degenerate}
		for _, e := range solution.Equilibria {
			result.Equilibria, result.Payoffs = append(result.Equilibria, [2][]float64{e.Row, e.Column}), append(result.Payoffs, e.Payoffs)
		}
		return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
	}
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ROW PLAYER\tCOLUMN PLAYER\tPAYOFFS")
	for _, e := range solution.Equilibria {
		row := describeMix(e.Row, func(i int) string { return game.Action(0, i) })
		column := describeMix(e.Column, func(i int) string { return game.Action(1, i) })
		fmt.Fprintf(table, "%s\t%s\t%.6g, %.6g\n", row, column, e.Payoffs[0], e.Payoffs[1])
	}
	return table.Flush()
}

// describeMix lists the actions in use. Names come from a file, so control
// characters in them are escaped.
func describeMix(chances []float64, name func(int) string) string {
	var parts []string
	for i, p := range chances {
		if quoted := strconv.Quote(name(i)); p > 0 {
			parts = append(parts, fmt.Sprintf("%s: %.4g", quoted[1:len(quoted)-1], p))
		}
	}
	return strings.Join(parts, ", ")
}

type kuhnResult struct {
	InfoSets        int           `json:"infosets"`
	Values          []float64     `json:"values"`
	NashConv        float64       `json:"nash_conv"`
	UniformNashConv float64       `json:"uniform_nash_conv"`
	Iterations      int           `json:"iterations"`
	Converged       bool          `json:"converged"`
	Strategy        []kuhnInfoSet `json:"strategy,omitempty"`
}

type kuhnInfoSet struct {
	Seat          int       `json:"seat"`
	Card          int       `json:"card"`
	History       []string  `json:"history"`
	Moves         []string  `json:"moves"`
	Probabilities []float64 `json:"probabilities"`
}

func (o solveOptions) solveKuhn(cmd *cobra.Command) error {
	// The library reads 0 as its default, which here would hide a mistake.
	if o.rules.Players == 0 || o.rules.Rounds == 0 || !(o.goal.NashConv > 0) || o.goal.Iterations < 0 {
		return usagef("--players, --rounds, --nash-conv and --iterations must be above 0")
	}
	uniform, err := o.rules.Uniform()
	if err != nil {
		return usageError{err}
	}
	if sets := uniform.Len(); sets > 5000 {
		fmt.Fprintf(cmd.ErrOrStderr(), "Solving %d information sets can take a minute or two; --iterations sets a limit.\n", sets)
	}
	solution, err := o.rules.Solve(cmd.Context(), o.goal)
	if err != nil {
		return err
	}
	result := kuhnResult{
		InfoSets: solution.Len(), Values: solution.Values(), NashConv: solution.NashConv(),
		UniformNashConv: uniform.NashConv(), Iterations: solution.Iterations, Converged: solution.Converged,
	}
	if !result.Converged {
		warnAll(cmd, []string{fmt.Sprintf("NashConv is still %.3g after %d iterations; raise --iterations to go on", result.NashConv, result.Iterations)})
	}
	if o.strategy {
		for set, chances := range solution.All() {
			result.Strategy = append(result.Strategy, kuhnInfoSet{set.Seat, set.Card, moveNames(set.History), moveNames(set.Moves), chances})
		}
	}
	if o.asJSON {
		return json.NewEncoder(cmd.OutOrStdout()).Encode(result)
	}
	return result.print(cmd.OutOrStdout())
}

func moveNames(moves []kuhn.Move) []string { return list.Map(moves, kuhn.Move.String) }

func (r kuhnResult) print(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "Information sets\t%d\nValues by seat\t%+.5f\n", r.InfoSets, r.Values)
	fmt.Fprintf(table, "NashConv\t%.3g after %d iterations\nNashConv of uniform play\t%.5f\n", r.NashConv, r.Iterations, r.UniformNashConv)
	if r.Strategy != nil {
		fmt.Fprintln(table, "\nSEAT\tCARD\tAFTER\tPLAYS")
	}
	for _, set := range r.Strategy {
		mix := describeMix(set.Probabilities, func(i int) string { return set.Moves[i] })
		fmt.Fprintf(table, "%d\t%d\t%s\t%s\n", set.Seat, set.Card, strings.Join(set.History, ", "), mix)
	}
	return table.Flush()
}
