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
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/kernelext/lab"
)

var (
	withPlain = flag.Bool("plain", true, "time plain GoNB too")
	warm      = flag.Bool("warm", true, "run each notebook once before timing it")
)

func main() { bench.Main(run) }

func run(dir string) {
	kernel, paths := bench.Must(lab.Prepare(context.Background(), os.Stderr)), flag.Args()
	if len(paths) == 0 {
		paths = bench.Must(lab.FindNotebooks("notebooks"))
	}

	const layout = "%-50s %5v %8s %8s %11s %6s %11s\n"
	fmt.Printf(layout, "notebook", "cells", "median", "90th", "print-only", "ratio", "plain GoNB")
	report := func(name string, t timings) {
		ratio := "-"
		if len(t.cells) > 0 {
			ratio = fmt.Sprintf("%.1f", bench.Quantile(t.cells, 0.5)/bench.Quantile(t.builds, 0.5))
		}
		fmt.Printf(layout, name, len(t.cells), seconds(t.cells, 0.5), seconds(t.cells, 0.9), seconds(t.builds, 0.5), ratio, seconds(t.plain, 0.5))
	}
	var all timings
	for _, path := range paths {
		if *warm {
			log.Printf("%s: warming", path)
			_, _ = timeCells(kernel, path, false, func(int, float64) {}) // The timed run reports any failure.
		}
		var t timings
		t.cells = bench.Must(timeCells(kernel, path, false, func(cell int, took float64) {
			build := timeBuild(dir)
			t.builds = append(t.builds, build)
			log.Printf("%s: cell %d: %.2f s; print-only build: %.2f s", path, cell+1, took, build)
		}))
		if *withPlain {
			log.Printf("%s: on plain GoNB", path)
			t.plain, _ = timeCells(kernel, path, true, func(int, float64) {})
		}
		report(path, t)
		all = timings{append(all.cells, t.cells...), append(all.builds, t.builds...), append(all.plain, t.plain...)}
	}
	report("all", all)
}

// timings are in seconds.
type timings struct{ cells, builds, plain []float64 }

// timeBuild builds, in dir, a program that only prints and has not been built before.
func timeBuild(dir string) float64 {
	source := fmt.Sprintf("package main\n\nimport \"fmt\"\n\nfunc main() { fmt.Println(%d) }\n", time.Now().UnixNano())
	bench.Check(os.WriteFile(filepath.Join(dir, "main.go"), []byte(source), 0o644))
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", "print", "main.go")
	build.Dir, build.Stderr = dir, os.Stderr
	took, _ := bench.Time(func() { bench.Check(build.Run()) })
	return took
}

var script = regexp.MustCompile(`^%%\w`)

// timeCells returns the time of each cell that ran, or none if one failed.
func timeCells(kernel *lab.Kernel, path string, plain bool, each func(cell int, took float64)) ([]float64, error) {
	nb := bench.Must(lab.ReadNotebook(path))
	for i := range nb.Cells {
		cell := &nb.Cells[i]
		if cell.Type == "code" && cell.Source != "" && !script.MatchString(cell.Source) {
			cell.Source = fmt.Sprintf("%s\nvar _ = %d", cell.Source, time.Now().UnixNano())
		}
	}
	var times []float64
	options := lab.RunOptions{Plain: plain, AfterCell: func(i int) {
		times = append(times, nb.Cells[i].Elapsed.Seconds())
		each(i, nb.Cells[i].Elapsed.Seconds())
	}}
	if plain && slices.ContainsFunc(nb.Cells, usesMagic) {
		return nil, nil // Plain GoNB would skip the line and report success.
	}
	if err := kernel.Run(context.Background(), nb, options); err != nil {
		return nil, err
	}
	return times, nil
}

var magic = regexp.MustCompile(`(?m)^%(recordings|episode|probe|figure)\b`)

func usesMagic(cell lab.Cell) bool { return cell.Type == "code" && magic.MatchString(cell.Source) }

func seconds(times []float64, q float64) string {
	if len(times) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f s", bench.Quantile(times, q))
}
