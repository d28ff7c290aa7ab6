// Sweep times a patching sweep of one 40-token pair, by layer and position, beside
// TransformerLens on the same cores, and beside attribution patching.
//
//	go run ./benchmarks/sweep -python PYTHON
//
// PYTHON must have transformer-lens. Every token is patched before every block, with
// no random control, and the two prompts differ from their first token on.
package main

import (
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"runtime"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/internal/simd"
	"beliefscope/recorder/live"
)

//go:embed lens_peer.py
var peerSource string

const name = "HuggingFaceTB/SmolLM2-135M-Instruct"

var (
	python = flag.String("python", "", "an interpreter with transformer-lens (default: no peer)")
	step   = flag.Int("step", 1, "patch before every step-th block only, for a short run")

	texts   = []string{"Their moves so far:" + strings.Repeat(" X,", 17) + " then", "His moves so far:" + strings.Repeat(" Y,", 17) + " then"}
	options = []string{" X", " Y"}
)

// timing holds a sweep's shifts in log-odds by token, and then by layer.
type timing struct {
	Name               string
	Seconds, Processor float64
	Shifts             []float64
}

func main() { bench.Main(run) }

func run(string) {
	m := bench.Must(live.Open(name))
	pair := live.Pair{Recipient: live.Text(texts[0], options...), Donor: live.Text(texts[1], options...)}
	var layers []int
	for layer := 0; layer < m.Info().Blocks; layer += max(*step, 1) {
		layers = append(layers, layer)
	}
	var swept live.Result
	seconds, processor := bench.Time(func() {
		swept = bench.Must(m.Patch([]live.Pair{pair}, live.Layers(layers...), live.From(0), live.NoControl()))
	})
	all := []timing{{"Beliefscope, native", seconds, processor, swept.Frame().Col("shift").Float()}}
	fmt.Printf("%s in f32, %d tokens by %d layers, %d threads, %s\n",
		name, len(all[0].Shifts)/len(layers), len(layers), runtime.GOMAXPROCS(0), simd.Name())
	if *python != "" {
		request := bench.Must(json.Marshal(map[string]any{"name": name, "threads": runtime.GOMAXPROCS(0), "texts": texts, "options": options, "layers": layers}))
		peer := exec.Command(*python, "-c", peerSource, string(request))
		peer.Env = append(os.Environ(), "TQDM_DISABLE=1")
		all = append(all, bench.Ask[[]timing](peer, "transformer-lens")...)
	}
	// Attribution first transposes the weights, once for a model.
	for _, label := range []string{"attribution, with its checks: first call", "attribution, with its checks: another"} {
		seconds, processor = bench.Time(func() {
			swept = bench.Must(m.Attribute([]live.Pair{pair}, live.Layers(layers...), live.From(0), live.NoControl()))
		})
		all = append(all, timing{label, seconds, processor, swept.Frame().Col("estimate").Float()})
	}
	fmt.Printf("%-42s %8s %10s %14s %12s %12s\n", "", "seconds", "processor", "times as long", "largest gap", "correlation")
	for _, t := range all {
		fmt.Printf("%-42s %8.2f %10.1f %14.3f %12.1g %12.2f\n", t.Name, t.Seconds, t.Processor, t.Seconds/all[0].Seconds,
			floats.Distance(t.Shifts, all[0].Shifts, math.Inf(1)), stat.Correlation(t.Shifts, all[0].Shifts, nil))
	}
}
