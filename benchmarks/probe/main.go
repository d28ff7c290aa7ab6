// Command probe times the probes beside scikit-learn, uncached, on the same
// data, folds and threads, and prints both sides' answers.
//
//	go run ./benchmarks/probe -python PYTHON     beside scikit-learn
//	go run ./benchmarks/probe -suite notebook    default sweeps, a cached fit, ten times the rows
//	go run ./benchmarks/probe -suite large       a sweep over 2.7 GB of states, with its peak heap
package main

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"os"
	"runtime"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
	"beliefscope/internal/simd"
)

var (
	suite   = flag.String("suite", "peer", "peer, notebook or large")
	python  = flag.String("python", cmp.Or(os.Getenv("BELIEFSCOPE_PYTHON"), "python3"), `a Python with scikit-learn, or "" to time this side only`)
	dtype   = flag.String("dtype", "float64", "the number type that scikit-learn is given")
	only    = flag.String("only", "", "run the cases whose names contain this")
	repeats = flag.Int("repeats", 2, "time each side so many times and keep the best")
)

func main() { bench.Main(run) }

func run(dir string) {
	benchmark, ok := map[string]func(dir string){"peer": besidePeer, "notebook": notebook, "large": large}[*suite]
	if !ok {
		bench.Check(fmt.Errorf("no suite %q: use peer, notebook or large", *suite))
	}
	os.Setenv(home.Variable, dir)
	os.Setenv(cache.Variable, "0")
	fmt.Printf("%d threads, %s kernels\n", runtime.GOMAXPROCS(0), simd.Name())
	benchmark(dir)
}

// best returns the shortest of several runs, in seconds.
func best(work func()) float64 {
	shortest := math.Inf(1)
	for range *repeats {
		took, _ := bench.Time(work)
		shortest = min(shortest, took)
	}
	return shortest
}
