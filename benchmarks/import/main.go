// Command import measures the heap that importing 2 GB of activations holds.
//
//	go run ./benchmarks/import
//
// It needs 4 GB free in the temporary folder, and deletes what it writes.
package main

import (
	"context"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/data/importer"
	"beliefscope/internal/safetensors"
)

// The shape of Llama 3.1 8B's residual stream, in few and so large episodes.
const rows, layers, width, episodes = 4000, 33, 4096, 5

func main() { bench.Main(run) }

func run(dir string) {
	states := filepath.Join(dir, "states.npy")
	writeStates(states)
	var table strings.Builder
	table.WriteString("episode,label\n")
	for row := range rows {
		fmt.Fprintf(&table, "%d,%d\n", row%episodes, row%2)
	}
	file := filepath.Join(dir, "rows.csv")
	bench.Check(os.WriteFile(file, []byte(table.String()), 0o666))

	start := time.Now()
	report := bench.Must(importer.Import(context.Background(), importer.Options{
		Table: file, Activations: states, Out: filepath.Join(dir, "imported"),
	}))
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory) // HeapSys never shrinks, so it is the peak
	fmt.Println(report.Recording.Summary())
	fmt.Printf("%.2f GB in %.1f s, with a peak heap of %d MB\n", 4.0*rows*layers*width/1e9, time.Since(start).Seconds(), memory.HeapSys/1e6)
}

func writeStates(path string) {
	out := bench.Must(os.Create(path))
	header := fmt.Sprintf("%-117s\n", fmt.Sprintf("{'descr': '<f4', 'fortran_order': False, 'shape': (%d, %d, %d)}", rows, layers, width))
	bench.Must(out.Write(append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header))), header...)))
	noise, random := make([]float32, layers*width+rows), rand.New(rand.NewPCG(1, 1))
	for i := range noise {
		noise[i] = float32(random.NormFloat64())
	}
	encoded := safetensors.AppendF32(nil, noise)
	for row := range rows { // each row is a window on the noise
		bench.Must(out.Write(encoded[4*row:][:4*layers*width]))
	}
	bench.Check(out.Close())
}
