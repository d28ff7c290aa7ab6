// Package peer checks what package live finds in a model, on any real back end,
// against the answers of TransformerLens that reference/inside.py stored.
package peer

import (
	"compress/gzip"
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/recorder/internal/conformance"
	"beliefscope/recorder/live"
	"beliefscope/recorder/model"
)

// stored holds numbers in the order of live's frames.
type stored struct {
	Texts, Options, Guesses []string
	IDs                     []float64
	Attention, Lens, Edited []float64
	Outputs                 map[model.Site][]float64
	Effect                  float64
	// Shifts is by block, from 0, and then by token or head.
	Shifts map[model.Site][][]float64
}

// Run checks a back end on two tiny checkpoints.
func Run(t *testing.T, open conformance.Open) {
	for _, name := range []string{"llama", "qwen3"} {
		t.Run(name, func(t *testing.T) { check(t, open(t, conformance.Dir(name), ""), name, 1) })
	}
}

// RunReal checks it on [conformance.RealModel]. The sweeps take every step-th block.
func RunReal(t *testing.T, open conformance.Open, step int) {
	check(t, open(t, need.Model(t, conformance.RealModel), ""), "smollm2", step)
}

func load(t *testing.T, name string) (want stored) {
	file, err := os.Open(conformance.Dir(name + "-inside.json.gz"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err == nil {
		err = json.NewDecoder(text).Decode(&want)
	}
	if err != nil {
		t.Fatal(err)
	}
	return want
}

func compare(t *testing.T, what string, got, want []float64) {
	t.Helper()
	if len(got) != len(want) || len(want) == 0 {
		t.Fatalf("%s: %d numbers, want %d", what, len(got), len(want))
	}
	gap := 0.0
	for i := range want {
		gap = max(gap, math.Abs(got[i]-want[i]))
	}
	if t.Logf("%s: %d numbers, at most %.2g from TransformerLens", what, len(want), gap); !(gap <= 1e-3) {
		t.Fail()
	}
}

func check(t *testing.T, opened model.Model, name string, step int) {
	defer opened.Close()
	m, want := live.Model{Model: opened}, load(t, name)
	must := func(r live.Result, err error) live.Result {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return r
	}
	own := live.Text(want.Texts[0], want.Options...)
	compare(t, "ids", must(m.Tokens(own)).Frame().Col("id").Float(), want.IDs)
	compare(t, "attention", must(m.Attention(own, live.From(0))).Frame().Col("weight").Float(), want.Attention)
	lens := must(m.Lens(own, live.From(0))).Frame()
	compare(t, "lens", lens.Col("log_prob").Float(), want.Lens)
	for i, next := range slices.Collect(slices.Chunk(lens.Col("next").Records(), len(want.Options)+5)) {
		if got := next[len(want.Options)]; got != want.Guesses[i] {
			t.Errorf("the lens's guess %d is %q, want %q", i, got, want.Guesses[i])
		}
	}
	checkQueries(t, m, own.Query, want)

	pair := []live.Pair{{Recipient: own, Donor: live.Text(want.Texts[1], want.Options...)}}
	for site, byBlock := range want.Shifts {
		var layers []int
		for block := 0; block < len(byBlock); block += step {
			layers = append(layers, block+1-firstLayerOffset(site))
		}
		swept := must(m.Patch(pair, live.Site(site), live.Layers(layers...), live.From(0), live.NoControl())).Frame()
		var shifts, shares []float64
		for place := range byBlock[0] {
			for block := 0; block < len(byBlock); block += step {
				shifts, shares = append(shifts, byBlock[block][place]), append(shares, byBlock[block][place]/want.Effect)
			}
		}
		compare(t, "shifts from patching "+string(site), swept.Col("shift").Float(), shifts)
		if math.Abs(want.Effect) >= 0.1 { // a smaller effect has no shares
			compare(t, "shares from patching "+string(site), swept.Col("share").Float(), shares)
		}
	}
}

// firstLayerOffset is 1 for the residual stream, which TransformerLens patches before each block.
func firstLayerOffset(site model.Site) int {
	if site == model.Residual {
		return 1
	}
	return 0
}

// checkQueries covers the reads and edits that no call of live makes.
func checkQueries(t *testing.T, m model.Model, q model.Query, want stored) {
	info, sites := m.Info(), []model.Site{model.AttentionOutput, model.MLP}
	reading, editing := q, q
	for _, site := range sites {
		reading.Reads = append(reading.Reads, model.Read{Site: site, At: model.Token(0), Onward: true, Layers: []int{2}})
	}
	editing.Edits = []model.Edit{
		{Op: model.Boost, Site: model.Attention, Layer: 1, Heads: []int{1}, Vector: slices.Repeat([]float32{0, 0, 1}, info.Heads), Strength: 3},
		{Op: model.Replace, Site: model.Heads, Layer: 2, Heads: []int{2}, Vector: make([]float32, info.Heads*info.HeadWidth), Strength: 1},
	}
	for i := range editing.Edits {
		editing.Edits[i].At, editing.Edits[i].Onward = model.Token(0), true
	}
	answers, err := m.Ask(t.Context(), []model.Query{reading, editing})
	if err != nil {
		t.Fatal(err)
	}
	for i, site := range sites {
		var got []float64
		for _, x := range slices.Concat(answers[0].States[i]...) {
			got = append(got, float64(x))
		}
		compare(t, string(site), got, want.Outputs[site])
	}
	compare(t, "a boosted head and a silenced one", answers[1].LogProbs, want.Edited)
}
