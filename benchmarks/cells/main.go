// Command cells times warm notebook cells through the Beliefscope kernel and
// through plain GoNB, from request to reply.
//
//	go run ./benchmarks/cells [-plain=false] [NOTEBOOK...]
//
// Each notebook (default: all) runs once to fill the build and fit caches, and
// is then timed. Every timed cell is altered, so that it is really compiled and
// linked, as after an edit. Notebooks that need the kernel's magics or
// preloaded imports have no plain time.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"text/tabwriter"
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

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "notebook\tcells\tmedian\t90th percentile\tplain GoNB median")
	var all, allPlain []time.Duration
	for _, path := range paths {
		if *warm {
			_, _ = timeCells(ctx, kernel, path, false) // The timed run reports any failure.
		}
		times, err := timeCells(ctx, kernel, path, false)
		if err != nil {
			log.Fatal(err)
		}
		var plain []time.Duration
		if *withPlain {
			plain, _ = timeCells(ctx, kernel, path, true)
		}
		fmt.Fprintf(table, "%s\t%d\t%s\t%s\t%s\n", path, len(times), quantile(times, 0.5), quantile(times, 0.9), quantile(plain, 0.5))
		all, allPlain = append(all, times...), append(allPlain, plain...)
	}
	fmt.Fprintf(table, "all\t%d\t%s\t%s\t%s\n", len(all), quantile(all, 0.5), quantile(all, 0.9), quantile(allPlain, 0.5))
	if err := table.Flush(); err != nil {
		log.Fatal(err)
	}
}

var script = regexp.MustCompile(`^%%\w`)

// timeCells returns the time of each cell that ran, or none if one failed.
func timeCells(ctx context.Context, kernel *lab.Kernel, path string, plain bool) ([]time.Duration, error) {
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
	options := lab.RunOptions{Plain: plain, AfterCell: func(i int) { times = append(times, nb.Cells[i].Elapsed) }}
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

func quantile(times []time.Duration, q float64) string {
	if len(times) == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f s", slices.Sorted(slices.Values(times))[int(q*float64(len(times)))].Seconds())
}
