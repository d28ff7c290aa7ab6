package data

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func second[T any](_ T, err error) error { return err }

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want it to hold %q", err, part)
		}
	}
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}

func sampleManifest(episodes int) Manifest {
	return Manifest{
		Experiment: "sample", Settings: map[string]any{"rounds": 3}, Seed: math.MaxUint64, Source: SourcePlanted,
		Model: ModelInfo{Name: "planted:sample"}, Episodes: episodes, StateType: F32,
		Columns: []Column{
			{Name: "type", Type: String, Levels: []string{"A", "B"}},
			{Name: "type_posterior", Type: Floats},
			{Name: "payoff", Type: Float},
			{Name: "won", Type: Bool},
			{Name: "said", Type: String},
			{Name: "history", Type: Strings},
		},
		Reads: []Read{{Name: "decision", Layers: []int{0, 4}, Width: 8}, {Name: "verbal", Layers: []int{4}, Width: 2}},
	}
}

var awkwardText = []string{"=1+1", "<script>\"x\",\\</script>\n!ls", "007 é }"}

// sampleEpisode depends only on the episode's number, like a real one.
func sampleEpisode(episode int) []Row {
	random := rand.New(rand.NewPCG(1, uint64(episode)))
	vector := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(random.NormFloat64())
		}
		return v
	}
	var rows []Row
	for step := range 3 {
		p := random.Float64()
		row := Row{
			Values: map[string]any{
				"type": []string{"A", "B"}[episode%2], "type_posterior": []float64{p, 1 - p}, "won": step == 1,
				"payoff": []float64{math.NaN(), -1.5, 1e-7}[step], "said": awkwardText[step], "history": awkwardText[:step],
			},
			Prompt: fmt.Sprintf("Episode %d\n%s", episode, awkwardText[step]),
			States: map[string][][]float32{"decision": {vector(8), vector(8)}},
		}
		if step == 2 {
			row.States["verbal"] = [][]float32{vector(2)}
		}
		rows = append(rows, row)
	}
	return rows
}

// record writes the episodes, two to a piece, and returns the folder.
func record(t testing.TB, m Manifest, episodes ...int) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "sample")
	w := must(Create(dir, m))
	ok(t, w.Attach("probe.json", []byte("{}")))
	for i, episode := range episodes {
		ok(t, w.Add(episode, sampleEpisode(episode)))
		if i%2 == 1 {
			ok(t, w.Flush())
		}
	}
	ok(t, w.Finish())
	ok(t, w.Close())
	return dir
}

func TestRoundTripInEpisodeOrder(t *testing.T) {
	r := must(Open(record(t, sampleManifest(3), 2, 0, 1)))
	same(t, "episodes", r.Episodes(), []int{0, 0, 0, 1, 1, 1, 2, 2, 2})
	same(t, "seed", r.Manifest.Seed, uint64(math.MaxUint64))
	same(t, "label", r.Label(), "planted:sample (synthetic)")
	states := must(r.States(4))
	for row := range r.Len() {
		want := sampleEpisode(row / 3)[row%3]
		want.Values["id"], want.Values["episode"], want.Values["step"] = row/3*1e6+row%3, row/3, row%3
		if row%3 == 0 {
			want.Values["payoff"] = nil
		}
		same(t, "values", must(r.Values(row)), want.Values)
		same(t, "prompt", must(r.Prompt(row)), want.Prompt)
		for j, v := range want.States["decision"][1] {
			same(t, "state", states.At(row, j), float64(v))
		}
	}
	same(t, "attachment", string(must(r.Attachment("probe.json"))), "{}")
	if _, err := r.Attachment("other"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("absent attachment: %v", err)
	}
}

func TestViews(t *testing.T) {
	r := must(Open(record(t, sampleManifest(3), 0, 1, 2)))
	with := must(r.With(Column{Name: "n"}, []int{0, 1, 2, 3, 4, 5, 6, 7, 8}))
	view := must(must(with.Where("type", "A")).Read("verbal"))
	same(t, "derived", must(view.Floats("n")), []float64{2, 8})
	same(t, "state", must(view.States(4)).At(1, 1), float64(sampleEpisode(2)[2].States["verbal"][0][1]))
	same(t, "numeric match", must(r.Where("step", 1.0, "2")).Len(), 6)
	same(t, "missing match", must(r.Where("payoff", nil)).Len(), 3)

	other := must(r.With(Column{Name: "n"}, []int{0, 1, 2, 3, 4, 5, 6, 7, 9}))
	seen := map[string]bool{}
	for _, v := range []*Recording{r, with, other, view, must(r.Subset([]int{2, 5, 8})), must(r.Read("verbal"))} {
		seen[v.Fingerprint()] = true
	}
	same(t, "distinct fingerprints", len(seen), 6)
	same(t, "fingerprint of a copy", must(Open(record(t, sampleManifest(3), 0, 1, 2))).Fingerprint(), r.Fingerprint())

	wantError(t, second(r.Floats("payof")), `no column "payof"`, `did you mean "payoff"`)
	wantError(t, second(r.Floats("said")), "has type string")
	wantError(t, second(r.Where("type", "C")), `no row has type "C"`, `"A", "B"`)
	wantError(t, second(r.States(3)), "no layer 3", "[0 4]")
	wantError(t, second(r.Read("verbl")), `did you mean "verbal"`)
	wantError(t, second(r.Subset([]int{9})), "no row 9")
	wantError(t, second(r.With(Column{Name: "n"}, []int{1})), "9 rows", "1 values")
}

func TestFrame(t *testing.T) {
	frame := must(Open(record(t, sampleManifest(1), 0))).Frame()
	ok(t, frame.Err)
	same(t, "names", frame.Names(), []string{"id", "episode", "step", "type", "type_posterior_A", "type_posterior_B", "payoff", "won", "said", "history"})
	same(t, "types", fmt.Sprint(frame.Types()), "[int int int string float float float bool string string]")
	same(t, "missing", frame.Col("payoff").IsNaN(), []bool{true, false, false})
	same(t, "precision", frame.Col("payoff").Float()[2], 1e-7)
	same(t, "text", frame.Col("said").Records(), awkwardText)
}

func TestOpenByName(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("BELIEFSCOPE_DATA", "nowhere"+string(os.PathListSeparator)+filepath.Dir(record(t, sampleManifest(1), 0)))
	ok(t, os.CopyFS("data/recordings/shipped", os.DirFS(record(t, sampleManifest(2), 0, 1))))
	ok(t, os.MkdirAll("notebooks/papers", 0o777))
	t.Chdir("notebooks/papers")
	same(t, "rows", []int{must(Open("sample")).Len(), must(Open("shipped")).Len()}, []int{3, 6})
	_, err := Open("shippd")
	wantError(t, err, `did you mean "shipped"`, `"sample"`)
	same(t, "a miss is fs.ErrNotExist", errors.Is(err, fs.ErrNotExist), true)
	same(t, "listed", len(must(List())), 2)
}

func TestNormWarning(t *testing.T) {
	for _, factor := range []float32{1, 80} {
		dir := t.TempDir()
		ok(t, Build(dir, sampleManifest(0), func(yield func(Row, error) bool) {
			for episode := range 40 {
				row := sampleEpisode(episode)[0]
				row.Values["episode"] = episode
				for j := range 8 * (episode % 2) {
					row.States["decision"][1][j] *= factor
				}
				yield(row, nil)
			}
		}))
		warning := must(must(Open(dir)).NormWarning(4))
		if (warning != "") != (factor > 1) || factor > 1 && !slices.Contains(strings.Fields(warning), "20") {
			t.Errorf("factor %v: warning = %q", factor, warning)
		}
	}
}
