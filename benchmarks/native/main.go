// Command native times the native back end beside its peers, with the same model,
// threads and prompts: PyTorch in f32 and bf16, and llama.cpp in Q8_0.
//
//	pip install --no-binary llama-cpp-python llama-cpp-python gguf torch transformers peft accelerate
//	go run ./benchmarks/native -python PATH
//
// That builds llama.cpp for this processor. PATH defaults to BELIEFSCOPE_PYTHON. The
// contestants run one after another, as the larger model would not fit in memory six
// times, and their answers are compared with ours in f32.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"gonum.org/v1/gonum/floats"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/internal/hub"
	"beliefscope/internal/simd"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/native"
	"beliefscope/recorder/transformers"
)

var (
	names    = flag.String("model", "HuggingFaceTB/SmolLM2-135M-Instruct,HuggingFaceTB/SmolLM2-1.7B-Instruct", "hub names or folders of Llama-shaped models")
	python   = flag.String("python", os.Getenv("BELIEFSCOPE_PYTHON"), "a Python with the peers")
	rounds   = flag.Int("rounds", 9, "the most timed rounds, up to 25")
	patience = flag.Duration("patience", 20*time.Second, "a contestant starts no round after this long")
	episodes = flag.Int("episodes", 8, "episodes of matrix-type to record with the first model")
	only     = flag.String("only", "", "race only the entrants that match this pattern, such as int8|llama; answers are compared with the first's")
	once     = flag.String("once", "", "answer one query in this number type, and exit")
)

func main() { bench.Main(run) }

// An entrant is an engine in one number type.
type entrant struct{ engine, dtype string }

var entrants = []entrant{
	{"native", "f32"}, {"native", "bf16"}, {"native", "int8"}, {"PyTorch", "f32"}, {"PyTorch", "bf16"}, {"llama.cpp", "Q8_0"},
}

type contestant interface {
	run(work) reply
	Close() error
}

func run(scratch string) {
	if *once != "" {
		answerOnce()
		return
	}
	if *python == "" || *rounds < 1 || *rounds > 25 {
		bench.Check(errors.New("give -python, a Python with the peers, and from 1 to 25 rounds"))
	}
	for i, name := range strings.Split(*names, ",") {
		snapshot := bench.Must(hub.Fetch(context.Background(), name, hub.Options{Progress: os.Stderr}))
		fmt.Printf("\n%s, %d threads, %s kernels. Medians, in tokens a second.\n", name, runtime.GOMAXPROCS(0), simd.Name())
		fmt.Printf("%-16s %8s %8s %8s %8s %7s %9s %10s\n", "", "prompt", "suffixes", "generate", "batched", "rounds", "log-prob", "record, s")
		var exact []float64
		for _, e := range entrants {
			if !bench.Must(regexp.MatchString(*only, e.engine+" "+e.dtype)) {
				continue
			}
			logProbs, note := e.race(snapshot.Dir)
			if exact == nil {
				exact = logProbs
			}
			fmt.Printf(" %9.1e", floats.Distance(logProbs, exact, 1)/float64(len(exact)))
			if i == 0 && *episodes > 0 && e.engine != "llama.cpp" { // which has no hidden states to record
				fmt.Printf(" %10.1f", e.record(snapshot.Dir, filepath.Join(scratch, e.engine+e.dtype)))
			} else {
				fmt.Printf(" %10s", "")
			}
			fmt.Println(" ", note)
		}
	}
}

func openNative(dir, dtype string) model.Model {
	return bench.Must(native.Open(context.Background(), dir, native.Options{DType: dtype}))
}

func (e entrant) start(dir string) (c contestant, note string) {
	if e.engine != "native" {
		return startPeer(dir, e.dtype)
	}
	note = timeFirstAnswer(dir, e.dtype)
	return ours{openNative(dir, e.dtype)}, note
}

// race prints the entrant's speeds, and gives its answers in the first round.
func (e entrant) race(dir string) (logProbs []float64, note string) {
	c, note := e.start(dir)
	defer c.Close()
	c.run(roundOfWork(0, suffixTokens)[0]) // to warm up
	var speeds [4][]float64
	for round, start := 1, time.Now(); round == 1 || round <= *rounds && time.Since(start) < *patience; round++ {
		for i, w := range roundOfWork(round, promptTokens) {
			r := c.run(w)
			if r.Tokens != w.tokens {
				bench.Check(fmt.Errorf("%s did %d tokens and not %d: this model splits the benchmark's words, or cannot count", e, r.Tokens, w.tokens))
			}
			if speeds[i] = append(speeds[i], float64(r.Tokens)/r.Seconds); round == 1 {
				logProbs = append(logProbs, r.LogProbs...)
			}
		}
	}
	fmt.Printf("%-16s %8.1f %8.1f %8.1f %8.1f %7d", e.engine+" "+e.dtype, median(speeds[0]), median(speeds[1]), median(speeds[2]), median(speeds[3]), len(speeds[0]))
	return logProbs, note
}

// record times a whole recording, from opening the model to the last file.
func (e entrant) record(dir, out string) (seconds float64) {
	experiment := bench.Must(bench.Must(experiments.Find("matrix-type")).New(experiments.Setup{}))
	ctx, start := context.Background(), time.Now()
	var m model.Model
	if e.engine == "native" {
		m = openNative(dir, e.dtype)
	} else {
		m = bench.Must(transformers.Open(ctx, dir, transformers.Options{DType: e.dtype, Python: *python, Device: "cpu"}))
	}
	defer m.Close()
	bench.Check(recorder.Record(ctx, experiment, m, recorder.Options{Out: out, Episodes: *episodes}))
	return time.Since(start).Seconds()
}

func median(x []float64) float64 { return bench.Quantile(x, 0.5) }
