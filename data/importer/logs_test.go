package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSeveralTablesAreOne(t *testing.T) {
	first, second := saved(t, "a.csv", "episode,p,said\n0,1,x\n1,2,y\n"), saved(t, "b.jsonl", `{"p": 0.5, "episode": 0, "late": true}`)
	o := Options{Table: first, MoreTables: []string{second}, Out: t.TempDir()}
	refused := func(want string) {
		t.Helper()
		if _, err := Import(t.Context(), o); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
	refused("give Options.Episode source_table,episode")
	o.Episode = "said"
	refused("line 1 of b.jsonl: the episode column")
	o.Episode = "source_table,episode"
	report := must(Import(t.Context(), o))
	rec := report.Recording
	same(t, "rows", []any{rec.Episodes(), must(rec.Floats("p")), must(rec.Strings("said"))}, []any{[]int{0, 1, 2}, []float64{1, 2, 0.5}, []string{"x", "y", ""}})
	warnsOf(t, report, `"late" is filled in only some`)
	o.MoreTables = []string{first}
	refused("given twice")

	const game = `{"turns": [{"move": "a"}, {"move": "b"}]}`
	o = Options{Table: saved(t, "1.json", game), MoreTables: []string{saved(t, "2.json", game)}, Unfold: "turns", Out: t.TempDir()}
	same(t, "a file for each game", must(Import(t.Context(), o)).Recording.Episodes(), []int{0, 0, 1, 1})
}

func TestEpisodesOfNestedLogs(t *testing.T) {
	const two = `[{"n": 1}, {"n": 2}]`
	for _, c := range []struct {
		log, unfold string
		want        []int
	}{
		{`{"run": 1, "duels": [{"steps": ` + two + `}, {"steps": ` + two + `}]}`, "duels,steps", []int{0, 0, 1, 1}},
		{`{"a": 1, "rounds": [{"players": ` + two + `}, {"players": ` + two + `}]}`, "rounds,players", []int{0, 0, 0, 0}},
		{`{"games": ` + two + `} {"games": ` + two + `}`, "games", []int{0, 1, 2, 3}},
		{`{"model": "m", "results": [{"game_id": 5}, {"game_id": 6}, {"game_id": 5}]}`, "results", []int{5, 5, 6}},
		{`{"samples": [{"id": "a", "epoch": 1}, {"id": "b", "epoch": 1}, {"id": "a", "epoch": 2}]}`, "samples", []int{0, 0, 1}},
	} {
		same(t, c.log, must(run(t, c.log, Options{Unfold: c.unfold})).Recording.Episodes(), c.want)
	}
}

func TestAnEvaluationsSummariesAreNotRepeated(t *testing.T) {
	var samples, ids []string
	for id := range 60 {
		samples, ids = append(samples, fmt.Sprintf(`{"id": %d}`, id)), append(ids, fmt.Sprint(id))
	}
	log := fmt.Sprintf(`{"eval": {"task": "t", "ids": [%s]}, "samples": [%s], "scores": [{"each": [%[2]s]}]}`, strings.Join(ids, ","), strings.Join(samples, ","))
	rec := must(run(t, log, Options{Unfold: "samples"})).Recording
	same(t, "episodes and columns", []any{rec.Manifest.Recorded, rec.Has("eval.task"), rec.Has("eval.ids"), rec.Has("scores")}, []any{60, true, false, false})
}

func TestKeysOfBeliefsAreSpeltAsTheLevels(t *testing.T) {
	for _, table := range []string{
		`{"card": "up", "said": {"Up": 0.75, " DOWN": 0.25}} {"card": "down", "said": {"down": 1.0, "up": 0.0}} {"card": "up", "said": {"up": NaN, "down": 0.5}}`,
		"card,said\nup,\"{'Up': 0.75, ' DOWN': 0.25}\"\ndown,\"{'down': 1.0, 'up': None}\"\nup,\"{'up': nan, 'down': 0.5}\"\n",
	} {
		rec := must(run(t, table, Options{Hidden: "card", Belief: []string{"said"}})).Recording
		same(t, "levels", must(rec.Column("card")).Levels, []string{"up", "down"})
		same(t, "beliefs", must(rec.Vectors("card_verbal")), [][]float64{{0.75, 0.25}, {0, 1}, nil})
	}
}

func TestAnImportNeverLosesItsOwnTable(t *testing.T) {
	const table = `{"episode": 0, "a": "mine"}`
	for _, name := range []string{"rows-00000.jsonl", "rows-00001.jsonl"} {
		for _, replace := range []bool{false, true} {
			out := filepath.Join(t.TempDir(), "out")
			must(run(t, fourRows, Options{Out: out}))
			path := filepath.Join(out, name)
			must(0, os.WriteFile(path, []byte(table), 0o666))
			_, err := Import(t.Context(), Options{Table: path, Out: out, Replace: replace})
			same(t, name, []any{string(must(os.ReadFile(path))), err == nil}, []any{table, replace && name == "rows-00001.jsonl"})
		}
	}
}
