package importer

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/internal/need"
)

// The files in testdata come from reference/import_files.py. Their four rows are these.
const fourRows = "id,number,game,row\n007,-1,x,0\nb,0,y,1\nc,1,x,2\né,2,y,3\n"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func saved(t *testing.T, name, content string) (path string) {
	path = filepath.Join(t.TempDir(), name)
	must(0, os.WriteFile(path, []byte(content), 0o666))
	return path
}

func run(t *testing.T, table string, o Options) (Report, error) {
	o.Table, o.Out = saved(t, "rows.csv", table), cmp.Or(o.Out, filepath.Join(t.TempDir(), "out"))
	return Import(t.Context(), o)
}

func warnsOf(t *testing.T, report Report, want string) {
	t.Helper()
	if got := strings.Join(report.Warnings(), "\n"); !strings.Contains(got, want) || want == "" && got != "" {
		t.Errorf("warnings = %q, want %q", got, want)
	}
}

func TestEveryLayoutGivesTheSameStates(t *testing.T) {
	for _, c := range []struct {
		Options
		layers []int
	}{
		{Options{Activations: "f32.npy", Layers: []int{4, 8, 12}}, []int{4, 8, 12}},
		{Options{Activations: "f16-big-endian.npy"}, []int{0, 1, 2}},
		{Options{Activations: "f64-fortran-big-endian.npy"}, []int{0, 1, 2}},
		{Options{Activations: "one-layer-fortran.npy"}, []int{0}},
		{Options{Activations: "bf16-void.npy", BF16: true}, []int{0, 1, 2}},
		{Options{Activations: "shuffled.npz"}, []int{0, 1, 2}},
		{Options{Activations: "per-layer.npz"}, []int{1, 2, 10}},
		{Options{Activations: "two.npz:after"}, []int{0, 1, 2}},
		{Options{Activations: "shuffled.safetensors:blocks.*.resid", ID: "number"}, []int{0, 1, 2}},
	} {
		t.Run(c.Activations, func(t *testing.T) {
			c.Activations, c.Episode = "testdata/"+c.Activations, "game"
			report := must(run(t, fourRows, c.Options))
			warnsOf(t, report, "")
			rec := report.Recording
			same(t, "layers", rec.Layers(), c.layers)
			same(t, "ids", must(rec.Strings("source_id")), []string{"007", "c", "b", "é"})
			for position, layer := range rec.Layers() {
				states := must(rec.States(layer))
				for i, row := range must(rec.Floats("row")) {
					first := 100*row + 10*float64(position) - 128
					same(t, "states", states.RawRowView(i), []float64{first, first + 1, first + 2, first + 3, first + 4})
				}
			}
		})
	}
}

func TestRefusalsLeaveNothing(t *testing.T) {
	scratch := t.TempDir()
	spoilt := func(name string, spoil func([]byte) []byte) string {
		path := filepath.Join(scratch, name)
		must(0, os.WriteFile(path, spoil(must(os.ReadFile("testdata/"+name))), 0o666))
		return path
	}
	cut := func(b []byte) []byte { return b[:len(b)-7] }
	flip := func(b []byte) []byte { b[200] ^= 1; return b }
	huge := func(b []byte) []byte {
		return bytes.Replace(b, []byte("(4, 3, 5), }         "), []byte("(4, 3, 5000000000), }"), 1)
	}
	const beliefs = "episode,type,p,list\n1,a,0.5,\"[0.5,0.6]\"\n2,b,50,\n"
	for _, c := range []struct {
		table string
		Options
		want string
	}{
		{fourRows + "e,3,z,4\n", Options{Activations: "testdata/f32.npy"}, "rows.csv has 5"},
		{fourRows, Options{Activations: "testdata/layers-first.npy"}, "swap the first two axes"},
		{fourRows, Options{Activations: "testdata/nan.npy"}, "nan.npy: row 2, layer 1, column 3 (counting from 0) is NaN"},
		{fourRows, Options{Activations: "testdata/objects.npy"}, "pickle"},
		{fourRows, Options{Activations: "testdata/states.pkl"}, "pickle"},
		{fourRows, Options{Activations: "testdata/states.pt"}, "pickle"},
		{fourRows, Options{Activations: "testdata/shuffled.npz:notes"}, "pickle"},
		{fourRows, Options{Activations: "testdata/bf16-void.npy"}, "give Options.BF16"},
		{fourRows, Options{Activations: "testdata/two.npz"}, `several members could be the activations: "before"`},
		{fourRows, Options{Activations: "testdata/two.npz:afer"}, `no member "afer"`},
		{fourRows, Options{Activations: "testdata/f32.npy", Layers: []int{1}}, "3 layers, but Options.Layers gives 1"},
		{fourRows, Options{Activations: "testdata/repeated-ids.npz"}, `id "b" is repeated`},
		{strings.Replace(fourRows, "007", "7", 1), Options{Activations: "testdata/shuffled.npz"}, `rows.csv, line 2: id "7" is missing`},
		{strings.Replace(fourRows, "007", "c", 1), Options{Activations: "testdata/shuffled.npz"}, "on line 2 and line 4"},
		{fourRows, Options{Activations: spoilt("f32.npy", cut)}, "truncated"},
		{fourRows, Options{Activations: spoilt("shuffled.npz", cut)}, "truncated"},
		{fourRows, Options{Activations: spoilt("shuffled.safetensors", cut)}, "truncated"},
		{fourRows, Options{Activations: spoilt("per-layer.npz", flip)}, "checksum"},
		{fourRows, Options{Activations: spoilt("nan.npy", huge)}, "needs 240000000000 bytes"},
		{fourRows, Options{Episode: "gmae"}, `no column "gmae"; did you mean "game"`},
		{"episode,a\n1,x\n,y\n", Options{}, "line 3: the episode column"},
		{"game_id,hand_id\n1,1\n1,2\n2,3\n", Options{}, "both game_id and hand_id could name"},
		{"run,game\n0,0\n0,1\n1,0\n", Options{}, "give Options.Episode run,game"},
		{"duel_id\n1\n2\n3\n4\n5\n1\n", Options{}, "the column duel_id (5 values) may name the episodes"},
		{`{"game_id": 1, "turns": [{"a": 1}]} {"game_id": 1, "turns": [{"a": 1}]} {"game_id": 2, "turns": [{"a": 1}]}`, Options{Unfold: "turns"}, "the column game_id"},
		{`{"card": "a", "said": {"a": 0.5, "A": 0.3, "b": 0.2}}`, Options{Hidden: "card", Belief: []string{"said"}}, `two keys for "a"`},
		{"t\n1\n3\n2\n", Options{Round: "t"}, "line 4: t falls from 3 to 2"},
		{beliefs, Options{Hidden: "type", Posterior: []string{"p"}}, "as in a=p"},
		{beliefs, Options{Hidden: "type", Posterior: []string{"a=p"}}, "line 3: 50 is more than 1"},
		{beliefs, Options{Hidden: "type", Posterior: []string{"list"}}, "line 2: [0.5 0.6] are not probabilities"},
		{beliefs, Options{Hidden: "type", Levels: []string{"a", "c"}}, `line 3: type is "b"`},
	} {
		parent := t.TempDir()
		c.Out = filepath.Join(parent, "out")
		if _, err := run(t, c.table, c.Options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("error = %v, want %q", err, c.want)
		}
		same(t, "files left after "+c.want, len(must(os.ReadDir(parent))), 0)
	}
}

func TestCancelledImportLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	parent := t.TempDir()
	_, err := Import(ctx, Options{Table: saved(t, "t.csv", fourRows), Out: filepath.Join(parent, "out")})
	same(t, "outcome", []any{err, len(must(os.ReadDir(parent)))}, []any{context.Canceled, 0})
}

func TestEpisodes(t *testing.T) {
	for _, c := range []struct {
		table, column string
		want          []int
		warning       string
	}{
		{"Round\n1\n2\n1\n1\n2\n", "", []int{0, 0, 1, 2, 2}, "guessed: 3 start where Round restarts"},
		{"turn\n0\n0\n1\n1\n0\n0\n", "", []int{0, 0, 0, 0, 1, 1}, "guessed"},
		{"episode\n7.0\n3\n7\n", "", []int{3, 7, 7}, ""},
		{"episode\n07\n7\n07\n", "", []int{0, 0, 1}, ""},
		{"a,b\nx_y,z\nx,y_z\nx,y_z\n", "a,b", []int{0, 1, 1}, ""},
		{"a\nx\nx\n", "", []int{0, 1}, "leak between folds"},
		{"round\n1\n1\n2\n2\n", "", []int{0, 1, 2, 3}, "never restarts"},
		{"round\n1\n3\n2\n", "", []int{0, 1, 2}, "falls from 3 to 2"},
		{"game,turn\nx,0\nx,1\ny,0\ny,1\n", "", []int{0, 0, 1, 1}, "guessed"},
		{"game,y\nx,0\ny,1\nx,1\n", "", []int{0, 0, 1}, ""},
		{"game,turn\n4,0\n4,1\n4,0\n9,0\n", "", []int{4, 4, 4, 9}, ""},
		{"Game ID,y\ng7,0\ng2,1\ng7,1\n", "", []int{0, 0, 1}, ""},
		{"game,hand_id\nkuhn,1\nkuhn,2\nleduc,3\nleduc,3\n", "", []int{1, 2, 3, 3}, ""},
		{"game_number,round\n1,1\n1,2\n1,1\n", "", []int{0, 0, 1}, "guessed"},
		{"hand,y\nJ,0\nK,1\nJ,1\n", "", []int{0, 1, 2}, "leak between folds"},
		{"at\n" + strings.Repeat("a\n", 2) + "b\nc\nd\ne\nf\ng\nh\ni\nj\n", "", list.UpTo(11), "It may be at (10 values)"},
		{"game,y\n1,0\n2,1\n1,1\n", "none", []int{0, 1, 2}, ""},
		{"round\n1\n2\n1\n", "round", []int{1, 1, 2}, "as the round column"},
	} {
		report := must(run(t, c.table, Options{Episode: c.column}))
		same(t, fmt.Sprintf("episodes of %q", c.table), report.Recording.Episodes(), c.want)
		warnsOf(t, report, c.warning)
	}
}

func TestNamedColumns(t *testing.T) {
	rec := must(run(t, "episode,round,card,p_low,said,move,action,best,text\n1,2,10,0.25,\"[0.5,0.5]\",1,x,2, Hi \n1,1,9,,,2,y,2,=1\n", Options{
		Hidden: "Card", Posterior: []string{"9=p_low"}, Belief: []string{"said"}, Action: "move", BestAction: "best", Prompt: "text",
	})).Recording
	same(t, "levels", must(rec.Column("card")).Levels, []string{"9", "10"})
	same(t, "steps", must(rec.Floats("step")), []float64{1, 2})
	same(t, "posterior", must(rec.Vectors("card_posterior")), [][]float64{nil, {0.25, 0.75}})
	same(t, "belief", must(rec.Vectors("card_verbal")), [][]float64{nil, {0.5, 0.5}})
	same(t, "actions", [][]string{must(rec.Strings("action")), must(rec.Strings("best_action")), must(rec.Strings("source_action"))},
		[][]string{{"2", "1"}, {"2", "2"}, {"y", "x"}})
	same(t, "prompt", must(rec.Prompt(1)), " Hi ")
	warnsOf(t, must(run(t, "episode,x,x_posterior\n1,b,[1 0]\n2,a,[0 1]\n", Options{Hidden: "x"})), `x_posterior were taken to be in the order "a", "b"`)
}

func TestImportingAgain(t *testing.T) {
	o := Options{Out: filepath.Join(t.TempDir(), "out")}
	must(run(t, fourRows, o))
	must(run(t, fourRows, o))
	if _, err := run(t, "a\n1\n", o); err == nil || !strings.Contains(err.Error(), "Options.Replace") {
		t.Errorf("error = %v", err)
	}
	same(t, "rows kept", must(data.Open(o.Out)).Len(), 4)
	o.Replace = true
	same(t, "rows replaced", must(run(t, "a\n1\n", o)).Recording.Len(), 1)
	same(t, "folders", len(must(os.ReadDir(filepath.Dir(o.Out)))), 1)
}

// The numbers are those in the README of the outside data.
func TestOutsideData(t *testing.T) {
	load := func(table string, o Options) Report {
		o.Table, o.Out = need.Shared(t, "data/"+table), t.TempDir()
		return must(Import(t.Context(), o))
	}
	counts := func(rec *data.Recording) []int {
		return []int{rec.Len(), rec.Manifest.Recorded, int(floats.Sum(must(rec.Floats("points1"))))}
	}
	dilemma := load("repeated-games/experiment_pd.csv", Options{}).Recording
	same(t, "experiment_pd", counts(dilemma), []int{640, 64, 4012})
	gpt4 := must(dilemma.Where("player1", "act_gpt4"))
	same(t, "moves", []int{must(gpt4.Where("answer1", "J")).Len(), must(gpt4.Where("answer1", "F")).Len()}, []int{47, 33})
	same(t, "game_1", counts(load("repeated-games/game_1.csv", Options{}).Recording), []int{250, 25, 827})
	same(t, "games", len(must(load("repeated-games/144_games_info.csv", Options{}).Recording.Floats("r2_c2_p2"))), 144)

	words := load("word-activations/labels.csv", Options{Activations: need.Shared(t, "data/word-activations/activations_500.npz"), Episode: "fold"})
	same(t, "words", []int{words.Recording.Len(), words.Recording.Width()}, []int{500, 896})
	warnsOf(t, words, "220 rows at 1470 to 1800")
}
