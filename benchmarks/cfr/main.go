// Command cfr times the Kuhn poker solver beside OpenSpiel's C++ CFR+, each on
// one thread for the same number of iterations, and shows the NashConv that each
// reaches. It then times the solver alone to the targets that it must meet.
//
//	go run ./benchmarks/cfr -python PATH
//
// PATH is a Python with open_spiel, and defaults to BELIEFSCOPE_PYTHON.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/games/kuhn"
)

//go:embed openspiel_peer.py
var peerSource string

// rounds is the number of timings, of which the median is shown.
const rounds = 3

type result struct {
	Seconds, NashConv float64
	Iterations        int
}

var python = flag.String("python", os.Getenv("BELIEFSCOPE_PYTHON"), "a Python with open_spiel")

func main() { bench.Main(run) }

func run(string) {
	if *python == "" {
		bench.Check(errors.New("give -python, a Python with open_spiel"))
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PLAYERS\tITERATIONS\tOURS\tOPENSPIEL\tRATIO\tOUR NASHCONV\tITS NASHCONV")
	for _, c := range []struct{ players, iterations int }{{2, 2000}, {3, 300}, {4, 30}} {
		ours := median(solving(kuhn.Rules{Players: c.players}, kuhn.Goal{NashConv: -1, Iterations: c.iterations}))
		theirs := median(func() result {
			return bench.Ask[result](exec.Command(*python, "-c", peerSource, strconv.Itoa(c.players), strconv.Itoa(c.iterations)), "open_spiel")
		})
		fmt.Fprintf(table, "%d\t%d\t%.1f ms\t%.1f ms\t%.0fx\t%.3e\t%.3e\n", c.players, c.iterations,
			1000*ours.Seconds, 1000*theirs.Seconds, theirs.Seconds/ours.Seconds, ours.NashConv, theirs.NashConv)
	}

	fmt.Fprintln(table, "\nSETTING\tTARGET\tITERATIONS\tOURS")
	for _, c := range []struct {
		name   string
		rules  kuhn.Rules
		target float64
	}{{"classic", kuhn.Rules{}, 1e-4}, {"recorded", kuhn.Recorded().Rules, 1e-2}, {"recorded", kuhn.Recorded().Rules, 1e-4}} {
		ours := median(solving(c.rules, kuhn.Goal{NashConv: c.target}))
		fmt.Fprintf(table, "%s\t%g\t%d\t%.1f ms\n", c.name, c.target, ours.Iterations, 1000*ours.Seconds)
	}
	bench.Check(table.Flush())
}

func solving(rules kuhn.Rules, goal kuhn.Goal) func() result {
	return func() result {
		start := time.Now()
		solution := bench.Must(rules.Solve(context.Background(), goal))
		seconds := time.Since(start).Seconds()
		return result{seconds, solution.NashConv(), solution.Iterations}
	}
}

func median(measure func() result) result {
	results := make([]result, rounds)
	for i := range results {
		results[i] = measure()
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return results[rounds/2]
}
