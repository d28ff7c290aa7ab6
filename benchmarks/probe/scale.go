package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime/metrics"
	"strings"
	"time"

	"beliefscope/analysis/probe"
	"beliefscope/benchmarks/internal/bench"
	"beliefscope/data"
	"beliefscope/internal/cache"
)

// notebook times the default calls, with nested folds and all controls.
func notebook(dir string) {
	for _, size := range []struct {
		rows, layers int
		targets      []string
	}{
		{800, 9, []string{"two", "number"}}, {400, 5, []string{"sixteen"}}, {2000, 9, []string{"two", "sixteen"}},
		{2000, 1, []string{"two", "number"}}, {20000, 1, []string{"two", "number"}},
	} {
		shape := fmt.Sprintf("%dx%dx576", size.rows, size.layers)
		if !strings.Contains(shape, *only) {
			continue
		}
		path := filepath.Join(dir, shape)
		record(path, size.rows, size.layers, 576)
		for _, target := range size.targets {
			var result *probe.SweepResult
			sweep := func() { result = bench.Must(probe.Sweep(bench.Must(data.Open(path)), target)) }
			os.Setenv(cache.Variable, "")
			first, _ := bench.Time(sweep)
			cached := best(sweep)
			fmt.Printf("open and sweep %-12s %-8s %6.2f s, cached %3.0f ms, %s %v\n", shape, target, first, 1000*cached, result.Metric, result.Score)
		}
	}
}

// large sweeps 10,000 rows of 33 layers of width 4,096, at one penalty and
// without controls, which add time but no memory. An interrupt stops it.
func large(dir string) {
	rec := record(filepath.Join(dir, "large"), 10_000, 33, 4096)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	peak := make(chan uint64)
	go watchHeap(ctx, peak)
	start := time.Now()
	sweep, err := probe.Sweep(rec, "two", probe.L2(1000), probe.NoControls(), probe.Context(ctx))
	stop()
	fmt.Printf("%.0f s, peak heap %d MB\n", time.Since(start).Seconds(), <-peak>>20)
	bench.Check(err)
	fmt.Println(sweep)
}

// watchHeap reports the most heap, live or not yet collected, seen until ctx is done.
func watchHeap(ctx context.Context, peak chan<- uint64) {
	sample, most := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}, uint64(0)
	for ctx.Err() == nil {
		metrics.Read(sample)
		most = max(most, sample[0].Value.Uint64())
		time.Sleep(20 * time.Millisecond)
	}
	peak <- most
}
