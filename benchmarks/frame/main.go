// Command frame times package frame beside gota's own methods, on the same rows.
//
//	go run ./benchmarks/frame
package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"text/tabwriter"
	"time"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/analysis/frame"
	"beliefscope/benchmarks/internal/bench"
)

type table = dataframe.DataFrame

// decisions returns n shuffled rows, in 10 conditions of 30 steps, each with its own id.
func decisions(n int, seed uint64) table {
	random := rand.New(rand.NewPCG(seed, 0))
	ids := random.Perm(n)
	names, conditions := make([]string, n), make([]string, n)
	episodes, steps, payoffs := make([]int, n), make([]int, n), make([]float64, n)
	for i, id := range ids {
		episodes[i], steps[i], payoffs[i] = id/30, id%30, random.NormFloat64()
		names[i], conditions[i] = fmt.Sprint("row-", id), fmt.Sprint("condition-", id/30%10)
	}
	return bench.Must(frame.New(
		frame.Column("id", ids), frame.Column("name", names), frame.Column("episode", episodes),
		frame.Column("condition", conditions), frame.Column("step", steps), frame.Column("payoff", payoffs),
	))
}

// median times up to seven runs, fewer if they take over two seconds, and returns the rows made.
func median(task func() table) (string, int) {
	var times []float64
	var df table
	for began := time.Now(); len(times) < 7 && time.Since(began) < 2*time.Second; {
		took, _ := bench.Time(func() { df = task() })
		times = append(times, took)
		bench.Check(df.Err)
	}
	return fmt.Sprintf("%.1f ms", 1000*bench.Quantile(times, 0.5)), df.Nrow()
}

func main() { bench.Main(run) }

func run(string) {
	big, other := decisions(100_000, 1), decisions(100_000, 2)
	small, smallOther := decisions(10_000, 1), decisions(10_000, 2)
	keys := frame.By("condition", "step")
	tasks := []struct {
		name       string
		ours, gota func() table // gota is nil where it cannot do the task in minutes
	}{
		{"group 100,000 rows by two keys, and average",
			func() table { return bench.Must(frame.Summarise(big, keys, frame.Average("payoff"))) },
			func() table {
				return big.GroupBy(keys...).Aggregation([]dataframe.AggregationType{dataframe.Aggregation_MEAN}, []string{"payoff"})
			}},
		{"the same, with intervals from 2,000 resamples", func() table { return bench.Must(frame.Summarise(big, keys, frame.Mean("payoff"))) }, nil},
		{"sort 100,000 rows by two keys",
			func() table { return bench.Must(frame.Sort(big, "condition", "payoff")) },
			func() table { return big.Arrange(dataframe.Sort("condition"), dataframe.Sort("payoff")) }},
		{"join 10,000 to 10,000 on an int",
			func() table { return bench.Must(frame.Join(small, smallOther, "id")) },
			func() table { return small.InnerJoin(smallOther, "id") }},
		{"join 100,000 to 100,000 on an int", func() table { return bench.Must(frame.Join(big, other, "id")) }, nil},
		{"join 100,000 to 100,000 on text", func() table { return bench.Must(frame.Join(big, other, "name")) }, nil},
	}
	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "task\tframe\tgota")
	for _, task := range tasks {
		ours, rows := median(task.ours)
		theirs, theirRows := "not run", rows
		if task.gota != nil {
			theirs, theirRows = median(task.gota)
		}
		if rows != theirRows {
			bench.Check(fmt.Errorf("%s: frame made %d rows and gota %d", task.name, rows, theirRows))
		}
		fmt.Fprintf(out, "%s\t%s\t%s\n", task.name, ours, theirs)
	}
	bench.Check(out.Flush())
}
