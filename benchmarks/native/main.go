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
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"time"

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
	once     = flag.String("once", "", "answer one query in this number type, and exit")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// An entrant is an engine in one number type.
type entrant struct{ engine, dtype string }

var entrants = []entrant{
	{"native", "f32"}, {"native", "bf16"}, {"native", "int8"}, {"PyTorch", "f32"}, {"PyTorch", "bf16"}, {"llama.cpp", "Q8_0"},
}

type contestant interface {
	run(context.Context, work) (reply, error)
	Close() error
}

func run(ctx context.Context) error {
	if *once != "" {
		return answerOnce(ctx)
	}
	if *python == "" || *rounds < 1 || *rounds > 25 {
		return errors.New("give -python, a Python with the peers, and from 1 to 25 rounds")
	}
	for i, name := range strings.Split(*names, ",") {
		snapshot, err := hub.Fetch(ctx, name, hub.Options{Progress: os.Stderr})
		if err != nil {
			return err
		}
		fmt.Printf("\n%s, %d threads, %s kernels. Medians, in tokens a second.\n", name, runtime.GOMAXPROCS(0), simd.Name())
		fmt.Printf("%-16s %8s %8s %8s %7s %9s %10s\n", "", "prompt", "suffixes", "generate", "rounds", "log-prob", "record, s")
		var exact []float64
		for _, e := range entrants {
			logProbs, note, err := e.race(ctx, snapshot.Dir)
			if err != nil {
				return err
			}
			if exact == nil {
				exact = logProbs
			}
			gap := 0.0
			for j := range exact {
				gap += math.Abs(logProbs[j]-exact[j]) / float64(len(exact))
			}
			fmt.Printf(" %9.1e", gap)
			if i == 0 && *episodes > 0 && e.engine != "llama.cpp" { // which has no hidden states to record
				err = e.record(ctx, snapshot.Dir)
			} else {
				fmt.Printf(" %10s", "")
			}
			if fmt.Println(" ", note); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e entrant) start(ctx context.Context, dir string) (c contestant, note string, err error) {
	if e.engine != "native" {
		return startPeer(ctx, dir, e.dtype)
	}
	if note, err = timeFirstAnswer(ctx, dir, e.dtype); err != nil {
		return nil, "", err
	}
	m, err := native.Open(ctx, dir, native.Options{DType: e.dtype})
	return ours{m}, note, err
}

// race prints the entrant's speeds, and gives its answers in the first round.
func (e entrant) race(ctx context.Context, dir string) (logProbs []float64, note string, err error) {
	c, note, err := e.start(ctx, dir)
	if err != nil {
		return nil, "", err
	}
	defer c.Close()
	if _, err := c.run(ctx, roundOfWork(0, suffixTokens)[0]); err != nil { // to warm up
		return nil, "", err
	}
	var speeds [3][]float64
	for round, start := 1, time.Now(); round == 1 || round <= *rounds && time.Since(start) < *patience; round++ {
		for i, w := range roundOfWork(round, promptTokens) {
			r, err := c.run(ctx, w)
			if err != nil {
				return nil, "", err
			}
			if r.Tokens != w.tokens {
				return nil, "", fmt.Errorf("%s did %d tokens and not %d: this model splits the benchmark's words, or cannot count", e, r.Tokens, w.tokens)
			}
			if speeds[i] = append(speeds[i], float64(r.Tokens)/r.Seconds); round == 1 {
				logProbs = append(logProbs, r.LogProbs...)
			}
		}
	}
	fmt.Printf("%-16s %8.1f %8.1f %8.1f %7d", e.engine+" "+e.dtype, median(speeds[0]), median(speeds[1]), median(speeds[2]), len(speeds[0]))
	return logProbs, note, nil
}

// record times a whole recording, from opening the model to the last file.
func (e entrant) record(ctx context.Context, dir string) error {
	out, err := os.MkdirTemp("", "native-benchmark")
	if err != nil {
		return err
	}
	defer os.RemoveAll(out)
	entry, err := experiments.Find("matrix-type")
	if err != nil {
		return err
	}
	experiment, err := entry.New(experiments.Setup{})
	if err != nil {
		return err
	}
	start := time.Now()
	var m model.Model
	if e.engine == "native" {
		m, err = native.Open(ctx, dir, native.Options{DType: e.dtype})
	} else {
		m, err = transformers.Open(ctx, dir, transformers.Options{DType: e.dtype, Python: *python, Device: "cpu"})
	}
	if err != nil {
		return err
	}
	defer m.Close()
	err = recorder.Record(ctx, experiment, m, recorder.Options{Out: out, Episodes: *episodes})
	fmt.Printf(" %10.1f", time.Since(start).Seconds())
	return err
}

func median(x []float64) float64 { return slices.Sorted(slices.Values(x))[len(x)/2] }
