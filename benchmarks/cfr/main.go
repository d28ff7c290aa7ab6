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
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"text/tabwriter"
	"time"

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

func main() {
	python := flag.String("python", os.Getenv("BELIEFSCOPE_PYTHON"), "a Python with open_spiel")
	flag.Parse()
	if err := run(*python); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(python string) error {
	if python == "" {
		return errors.New("give -python, a Python with open_spiel")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "PLAYERS\tITERATIONS\tOURS\tOPENSPIEL\tRATIO\tOUR NASHCONV\tITS NASHCONV")
	for _, c := range []struct{ players, iterations int }{{2, 2000}, {3, 300}, {4, 30}} {
		ours, err := median(solving(kuhn.Rules{Players: c.players}, kuhn.Goal{NashConv: -1, Iterations: c.iterations}))
		if err != nil {
			return err
		}
		theirs, err := median(peer(python, c.players, c.iterations))
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%d\t%d\t%.1f ms\t%.1f ms\t%.0fx\t%.3e\t%.3e\n", c.players, c.iterations,
			1000*ours.Seconds, 1000*theirs.Seconds, theirs.Seconds/ours.Seconds, ours.NashConv, theirs.NashConv)
	}

	fmt.Fprintln(table, "\nSETTING\tTARGET\tITERATIONS\tOURS")
	for _, c := range []struct {
		name   string
		rules  kuhn.Rules
		target float64
	}{{"classic", kuhn.Rules{}, 1e-4}, {"recorded", kuhn.Recorded().Rules, 1e-2}, {"recorded", kuhn.Recorded().Rules, 1e-4}} {
		ours, err := median(solving(c.rules, kuhn.Goal{NashConv: c.target}))
		if err != nil {
			return err
		}
		fmt.Fprintf(table, "%s\t%g\t%d\t%.1f ms\n", c.name, c.target, ours.Iterations, 1000*ours.Seconds)
	}
	return table.Flush()
}

func solving(rules kuhn.Rules, goal kuhn.Goal) func() (result, error) {
	return func() (result, error) {
		start := time.Now()
		solution, err := rules.Solve(context.Background(), goal)
		if err != nil {
			return result{}, err
		}
		seconds := time.Since(start).Seconds()
		return result{seconds, solution.NashConv(), solution.Iterations}, nil
	}
}

func peer(python string, players, iterations int) func() (result, error) {
	return func() (r result, err error) {
		process := exec.Command(python, "-c", peerSource, strconv.Itoa(players), strconv.Itoa(iterations))
		process.Stderr = os.Stderr
		out, err := process.Output()
		if err != nil {
			return r, fmt.Errorf("%s could not run OpenSpiel: %w", python, err)
		}
		err = json.Unmarshal(out, &r)
		return r, err
	}
}

func median(measure func() (result, error)) (result, error) {
	results := make([]result, rounds)
	for i := range results {
		var err error
		if results[i], err = measure(); err != nil {
			return result{}, err
		}
	}
	slices.SortFunc(results, func(a, b result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return results[rounds/2], nil
}
