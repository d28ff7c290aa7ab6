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
	"log"
	"os"
	"runtime"
	"runtime/pprof"
	"time"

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
	profile = flag.String("cpuprofile", "", "write a CPU profile to this file")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	benchmark, ok := map[string]func(dir string) error{"peer": besidePeer, "notebook": notebook, "large": large}[*suite]
	if !ok {
		return fmt.Errorf("no suite %q: use peer, notebook or large", *suite)
	}
	dir, err := os.MkdirTemp("", "probe-benchmark")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	os.Setenv(home.Variable, dir)
	os.Setenv(cache.Variable, "0")
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	fmt.Printf("%d threads, %s kernels\n", runtime.GOMAXPROCS(0), simd.Name())
	return benchmark(dir)
}

// best returns the shortest of several runs, in seconds.
func best(work func() error) (seconds float64, err error) {
	for i := range *repeats {
		runtime.GC()
		start := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		if took := time.Since(start).Seconds(); i == 0 || took < seconds {
			seconds = took
		}
	}
	return seconds, nil
}
