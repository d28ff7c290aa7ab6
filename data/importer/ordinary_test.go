package importer

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/data"
	"beliefscope/internal/need"
	"beliefscope/internal/safetensors"
)

// npy saves []float32 as states of width 1, and a string as ids of a byte each.
func npy(values any) []byte {
	var descr, shape string
	var body []byte
	switch v := values.(type) {
	case []float32:
		descr, shape, body = "<f4", fmt.Sprint(len(v), ", 1"), safetensors.AppendF32(nil, v)
	case string:
		descr, shape, body = "|S1", fmt.Sprint(len(v), ","), []byte(v)
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}\n", descr, shape)
	return append(fmt.Appendf([]byte("\x93NUMPY\x01\x00"), "%c\x00%s", len(header), header), body...)
}

func npz(members map[string]any) []byte {
	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	for name, values := range members {
		must(must(archive.Create(name + ".npy")).Write(npy(values)))
	}
	must(0, archive.Close())
	return buf.Bytes()
}

type states = []float32

func TestFilesPerLayerAndPerBatch(t *testing.T) {
	t.Chdir(t.TempDir())
	low, middle, high := states{1, 2, 3, 4}, states{11, 12, 13, 14}, states{21, 22, 23, 24}
	for name, content := range map[string][]byte{
		"layers/layer_2.npy": npy(low), "layers/layer_10.npy": npy(middle), "layers/notes.txt": nil, "layers/._layer_2.npy": {1},
		"batches/b_9.npy": npy(low[:3]), "batches/b_10.npy": npy(low[3:]),
		"halves/a.npy": npy(low[:2]), "halves/b.npy": npy(low[2:]),
		"keyed/0.npz":       npz(map[string]any{"ids": "db", "layer_1": states{4, 2}, "layer_5": states{14, 12}}),
		"keyed/1.npz":       npz(map[string]any{"ids": "ca", "layer_1": states{3, 1}, "layer_5": states{13, 11}}),
		"apart/layer1.npz":  npz(map[string]any{"ids": "dcba", "x": states{4, 3, 2, 1}}),
		"apart/layer2.npz":  npz(map[string]any{"ids": "abcd", "x": middle}),
		"loose/layer_7.npy": npy(states{2, 1, 3, 4}), "loose/ids.npy": npy("bacd"),
		"early.npy": npy(low), "late.npy": npy(middle), "kept.npy": npy(states{2, 4}),
		"negative.npz": npz(map[string]any{"layer_-1": high, "layer_-2": middle, "layer_-3": low}),
		"hyphen.npz":   npz(map[string]any{"layer-1": low, "layer-2": middle}),
		"lens.npz":     npz(map[string]any{"blocks.0.hook_resid_pre": low, "blocks.0.hook_resid_post": middle, "blocks.10.hook_resid_post": high}),
		"modules.npz":  npz(map[string]any{"model.layers.0": low, "model.layers.1": middle}),
		"samples.npz":  npz(map[string]any{"sample_ids": "cadb", "x": states{3, 1, 4, 2}}),
		"others.npz":   npz(map[string]any{"sample_ids": "wxyz", "x": low}),
		"spare.npz":    npz(map[string]any{"ids": "dzb", "x": states{4, 0, 2}}),
	} {
		must(0, errors.Join(os.MkdirAll(filepath.Dir(name), 0o777), os.WriteFile(name, content, 0o666)))
	}
	const table = "episode,id,y\n0,a,0\n1,b,1\n2,c,0\n3,d,1\n"
	for _, c := range []struct {
		files  string
		layers []int
		where  string
		want   string // each layer's states, or a part of the error
		warns  string
	}{
		{files: "layers", want: "2:[1 2 3 4] 10:[11 12 13 14]"},
		{files: "layers/layer_*.npy", layers: []int{1, 3}, want: "1:[1 2 3 4] 3:[11 12 13 14]"},
		{files: "layers/layer_10.npy layers/layer_2.npy", want: "2:[1 2 3 4] 10:[11 12 13 14]"},
		{files: "late.npy early.npy", layers: []int{9, 3}, want: "3:[1 2 3 4] 9:[11 12 13 14]"},
		{files: "late.npy early.npy", want: "number them with Options.Layers"},
		{files: "batches", want: "0:[1 2 3 4]"},
		{files: "keyed/*.npz:layer_*", want: "1:[1 2 3 4] 5:[11 12 13 14]"},
		{files: "apart", want: "1:[1 2 3 4] 2:[11 12 13 14]"},
		{files: "loose", want: "7:[1 2 3 4]"},
		{files: "batches/b_9.npy kept.npy", want: "this and 1 more files have 5 rows, but"},
		{files: "none/*.npy", want: "no such file"},
		{files: "negative.npz", want: "1:[1 2 3 4] 2:[11 12 13 14] 3:[21 22 23 24]", warns: "-1 is numbered 3"},
		{files: "negative.npz", layers: []int{-1, -2, -3}, want: "1:[1 2 3 4] 2:[11 12 13 14] 3:[21 22 23 24]", warns: "from the end"},
		{files: "late.npy early.npy", layers: []int{-1, 4}, want: "4:[1 2 3 4] 5:[11 12 13 14]", warns: "from the end"},
		{files: "hyphen.npz", want: "1:[1 2 3 4] 2:[11 12 13 14]"},
		{files: "lens.npz", want: "0:[1 2 3 4] 1:[11 12 13 14] 11:[21 22 23 24]"},
		{files: "lens.npz:blocks.10.hook_resid_post", want: "11:[21 22 23 24]"},
		{files: "modules.npz", want: "0:[1 2 3 4] 1:[11 12 13 14]", warns: "taken for layer 0"},
		{files: "samples.npz", want: "0:[1 2 3 4]"},
		{files: "others.npz", want: "0:[1 2 3 4]", warns: `"sample_ids"`},
		{files: "early.npy", where: "y=1", want: "0:[2 4]"},
		{files: "kept.npy", where: "y=1", want: "0:[2 4]"},
		{files: "spare.npz", where: "y=1", want: "0:[2 4]"},
		{files: "halves", where: "y=1", want: "may each hold a layer of the rows kept, or a batch"},
	} {
		t.Run(c.files, func(t *testing.T) {
			o := Options{MoreActivations: strings.Fields(c.files), Layers: c.layers}
			if c.where != "" {
				o.Where = []string{c.where}
			}
			report, err := run(t, table, o)
			if err != nil {
				if !strings.Contains(err.Error(), c.want) {
					t.Errorf("error = %v, want %s", err, c.want)
				}
				return
			}
			var got []string
			for _, layer := range report.Recording.Layers() {
				got = append(got, fmt.Sprintf("%d:%v", layer, must(report.Recording.States(layer)).RawMatrix().Data))
			}
			same(t, "states", strings.Join(got, " "), c.want)
			warnsOf(t, Report{warnings: report.Recording.Warnings()}, c.warns)
		})
	}
}

func TestALogOfMixedLines(t *testing.T) {
	const log = `{"kind": "settings", "model": "m"}
{"hand": "x", "player": 0, "card": "K", "said": {"Q": 1, "K": 3, "J": 0}, "exact": {"J": 0.5, "Q": 0.25, "K": 0.25}}
{"hand": "x", "player": 1, "card": "Q", "said": null}
{"hand": "y", "player": 0, "card": "Q", "said": {"Q": 0, "K": 0, "J": 0}, "exact": {"Q": 1}}
`
	o := Options{Where: []string{"player=0"}, Episode: "hand", Hidden: "card", Belief: []string{"said"}, Posterior: []string{"exact"}}
	report := must(run(t, log, o))
	rec := report.Recording
	same(t, "levels", must(rec.Column("card")).Levels, []string{"J", "Q", "K"})
	same(t, "beliefs", must(rec.Vectors("card_verbal")), [][]float64{{0, 0.25, 0.75}, nil})
	same(t, "posteriors", must(rec.Vectors("card_posterior")), [][]float64{{0.5, 0.25, 0.25}, {0, 1, 0}})
	same(t, "places", must(rec.Floats("source_row")), []float64{1, 3})
	same(t, "the settings' columns", rec.Has("kind"), false)
	same(t, "assumptions", len(rec.Manifest.Assumptions), 3)
	warnsOf(t, report, "line 2, did not sum to 1")

	o.Where = []string{"player>1"}
	if _, err := run(t, log, o); !errors.Is(err, data.ErrNoRows) {
		t.Errorf("error = %v", err)
	}
	printed := must(run(t, "episode,card,said\n1,K,\"{'K': np.float64(0.75), 'Q': 0.25}\"\n2,Q,None\n", Options{Hidden: "card", Belief: []string{"said"}}))
	same(t, "beliefs in CSV", must(printed.Recording.Vectors("card_verbal")), [][]float64{{0.75, 0.25}, nil})
}

func TestEachUnfoldedRowIsAnEpisode(t *testing.T) {
	const games = `{"type": "red", "rounds": [{"move": "X"}]}
{"type": "red", "rounds": [{"move": "Y"}, {"move": "Z"}]}`
	report := must(run(t, games, Options{Unfold: "rounds"}))
	rec := report.Recording
	same(t, "rows", []any{rec.Episodes(), must(rec.Strings("move")), must(rec.Strings("type"))},
		[]any{[]int{0, 1, 1}, []string{"X", "Y", "Z"}, []string{"red", "red", "red"}})
	warnsOf(t, report, "")
	warnsOf(t, must(run(t, games, Options{})), `Options.Unfold "rounds"`)
}

func TestImportingAgainRepairsAndKeepsOtherFiles(t *testing.T) {
	o := Options{Out: filepath.Join(t.TempDir(), "out"), Activations: "testdata/f32.npy"}
	must(run(t, fourRows, o))
	notes := filepath.Join(o.Out, "notes.txt")
	must(0, os.WriteFile(notes, []byte("mine"), 0o666))
	must(0, os.WriteFile(must(filepath.Glob(filepath.Join(o.Out, "states-*")))[0], []byte("spoilt"), 0o666))
	same(t, "state", must(must(run(t, fourRows, o)).Recording.States(0)).At(0, 0), -128.0)
	must(run(t, "a\n1\n", Options{Out: o.Out, Replace: true}))
	same(t, "notes", string(must(os.ReadFile(notes))), "mine")
}

// The numbers are those in the README of the outside data.
func TestOutsidePokerLog(t *testing.T) {
	rec := must(Import(t.Context(), Options{
		Table: need.Shared(t, "data/poker-70b/sanity_70b_t0_s42_informative_enriched.jsonl"), Out: t.TempDir(),
		Where: []string{"player_to_act=0"}, Episode: "hand_id",
		Hidden: "true_opponent_bucket", Belief: []string{"agent_belief"}, Posterior: []string{"oracle_strategy_aware"},
	})).Recording
	var distances []float64
	exact := must(rec.Vectors("true_opponent_bucket_posterior"))
	for row, said := range must(rec.Vectors("true_opponent_bucket_verbal")) {
		if said != nil {
			distances = append(distances, floats.Distance(said, exact[row], 1)/2)
		}
	}
	same(t, "log", fmt.Sprintf("%d %d %d %.4f", rec.Len(), rec.Manifest.Recorded, len(distances), stat.Mean(distances, nil)), "221 50 48 0.5176")
}
