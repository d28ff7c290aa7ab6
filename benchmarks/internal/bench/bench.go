// Package bench is what the benchmarks share: their start and end, their clocks, and asking a peer.
package bench

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// Main parses the flags and runs a benchmark with a temporary folder, which is
// removed also if a [Check] fails.
func Main(benchmark func(dir string)) {
	log.SetFlags(0)
	flag.Parse()
	defer func() {
		if cause := recover(); cause != nil {
			if failed, ours := cause.(failure); ours {
				log.Fatal(failed)
			}
			panic(cause)
		}
	}()
	dir := Must(os.MkdirTemp("", "benchmark"))
	defer os.RemoveAll(dir)
	benchmark(dir)
}

type failure struct{ error }

// Check ends the benchmark if there is an error. Call it on the goroutine of [Main].
func Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

// Must is [Check] for a call that also returns a value.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Time returns the seconds that work takes, on the clock and on the processors.
// It first collects the garbage of earlier work.
func Time(work func()) (seconds, processor float64) {
	used := func() float64 {
		var usage syscall.Rusage
		Check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	}
	runtime.GC()
	before, start := used(), time.Now()
	work()
	return time.Since(start).Seconds(), used() - before
}

// Quantile returns the value that has a share q of the values below it.
func Quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

// Ask runs a peer, a Python that needs a package, and decodes the last line that it prints.
func Ask[T any](peer *exec.Cmd, needs string) (reply T) {
	peer.Stderr = os.Stderr
	out, err := peer.Output()
	if err != nil {
		Check(fmt.Errorf("%s: %w (it needs %s; choose another with -python)", peer.Args[0], err, needs))
	}
	out = bytes.TrimSpace(out)
	Check(json.Unmarshal(out[bytes.LastIndexByte(out, '\n')+1:], &reply))
	return reply
}
