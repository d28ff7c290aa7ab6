// Command cells times warm notebook cells through the Beliefscope kernel and
// through plain GoNB, from request to reply, beside the build of a Go program that
// only prints.
//
//	go run ./benchmarks/cells [-plain=false] [NOTEBOOK...]
//
// Each notebook (default: all) runs once to fill the build and fit caches, and
// is then timed. Every timed cell is altered, so that it is really compiled and
// linked, as after an edit. Notebooks that need the kernel's magics or
// preloaded imports have no plain time.
//
// The program that only prints is altered and built after each timed cell, with the
// linker flags of cells, so that a busy moment slows both alike. Each cell's times go
// to stderr as it ends, and each notebook's line to stdout.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"beliefscope/kernelext/lab"
)

func main() {
	log.SetFlags(0)
	withPlain := flag.Bool("plain", true, "time plain GoNB too")
	warm := flag.Bool("warm", true, "run each notebook once before timing it")
	flag.Parse()
	ctx := context.Background()
	kernel, err := lab.Prepare(ctx, os.Stderr)
	if err != nil {
		log.Fatal(err)
	}
	paths := flag.Args()
	if len(paths) == 0 {
		if paths, err = lab.FindNotebooks("notebooks"); err != nil {
			log.Fatal(err)
		}
	}

	dir, err := os.MkdirTemp("", "print")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	const layout = "%-50s %5v %8s %8s %11s %6s %11s\n"
	fmt.Printf(layout, "notebook", "cells", "median", "90th", "print-only", "ratio", "plain GoNB")
	report := func(name string, t timings) {
		ratio := fmt.Sprintf("%.1f", quantile(t.cells, 0.5)/quantile(t.builds, 0.5))
		fmt.Printf(layout, name, len(t.cells), seconds(t.cells, 0.5), seconds(t.cells, 0.9), seconds(t.builds, 0.5), ratio, seconds(t.plain, 0.5))
	}
	var all timings
	for _, path := range paths {
		if *warm {
			log.Printf("%s: warming", path)
			_, _ = timeCells(ctx, kernel, path, false, func(int, time.Duration) {}) // The timed run reports any failure.
		}
		var t timings
		t.cells, err = timeCells(ctx, kernel, path, false, func(cell int, took time.Duration) {
			build := timeBuild(dir)
			t.builds = append(t.builds, build)
			log.Printf("%s: cell %d: %.2f s; print-only build: %.2f s", path, cell+1, took.Seconds(), build.Seconds())
		})
		if err != nil {
			log.Fatal(err)
		}
		if *withPlain {
			log.Printf("%s: on plain GoNB", path)
			t.plain, _ = timeCells(ctx, kernel, path, true, func(int, time.Duration) {})
		}
		report(path, t)
		all = timings{append(all.cells, t.cells...), append(all.builds, t.builds...), append(all.plain, t.plain...)}
	}
	report("all", all)
}

type timings struct{ cells, builds, plain []time.Duration }

// timeBuild builds, in dir, a program that only prints and has not been built before.
func timeBuild(dir string) time.Duration {
	source := fmt.Sprintf("package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println(%d) }\n", time.Now().UnixNano())
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o644); err != nil {
		log.Fatal(err)
	}
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", "print", "main.go")
	build.Dir, build.Stderr = dir, os.Stderr
	start := time.Now()
	if err := build.Run(); err != nil {
		log.Fatal(err)
	}
	return time.Since(start)
}

var script = regexp.MustCompile(`^%%\w`)

// timeCells returns the time of each cell that ran, or none if one failed.
func timeCells(ctx context.Context, kernel *lab.Kernel, path string, plain bool, each func(cell int, took time.Duration)) ([]time.Duration, error) {
	nb, err := lab.ReadNotebook(path)
	if err != nil {
		return nil, err
	}
	for i := range nb.Cells {
		cell := &nb.Cells[i]
		if cell.Type == "code" && cell.Source != "" && !script.MatchString(cell.Source) {
			cell.Source = fmt.Sprintf("%s\nvar _ = %d", cell.Source, time.Now().UnixNano())
		}
	}
	var times []time.Duration
	options := lab.RunOptions{Plain: plain, AfterCell: func(i int) {
		times = append(times, nb.Cells[i].Elapsed)
		each(i, nb.Cells[i].Elapsed)
	}}
	if plain && slices.ContainsFunc(nb.Cells, usesMagic) {
		return nil, nil // Plain GoNB would skip the line and report success.
	}
	if err := kernel.Run(ctx, nb, options); err != nil {
		return nil, err
	}
	return times, nil
}

var magic = regexp.MustCompile(`(?m)^%(recordings|episode|probe|figure)\b`)

func usesMagic(cell lab.Cell) bool { return cell.Type == "code" && magic.MatchString(cell.Source) }

func quantile(times []time.Duration, q float64) float64 {
	if len(times) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(times))[int(q*float64(len(times)))].Seconds()
}

func seconds(times []time.Duration, q float64) string {
	if len(times) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f s", quantile(times, q))
}
