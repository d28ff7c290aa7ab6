package experiments_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"beliefscope/data"
	"beliefscope/games"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// edited is a user's game: the repeated one, with a change to each moment or to the payoff.
type edited struct {
	matrix.Repeated
	Bonus []float64 `json:"bonus"`
	edit  func(*games.Moment)
}

func (edited) Name() string { return "edited" }

func (e edited) Play(rng *rand.Rand, table games.Table) (float64, error) {
	payoff, err := e.Repeated.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
		if e.edit != nil {
			e.edit(&m)
		}
		return table.Subject(m)
	}})
	for _, bonus := range e.Bonus {
		payoff += bonus
	}
	return payoff, err
}

func TestAGamesFieldsAreItsSettings(t *testing.T) {
	entries := experiments.ForGame(edited{Repeated: matrix.Repeated{MaxRounds: 5}, Bonus: []float64{1, 2}})
	var names []string
	for _, e := range entries {
		names = append(names, e.Name)
	}
	if want := []string{"edited", "edited-hops", "edited-steering", "edited-repair"}; !slices.Equal(names, want) {
		t.Fatalf("the entries are %v, want %v", names, want)
	}
	wording := filepath.Join(t.TempDir(), "mine.tmpl")
	if err := os.WriteFile(wording, []byte(`{{define "rules"}}Mine.{{end}}`), 0o644); err != nil {
		t.Fatal(err)
	}
	changed := must(entries[0].New(experiments.Setup{Set: map[string]string{"bonus": "[7]", "max_rounds": "3", "wording": wording}}))
	plan := must(recorder.Estimate(t.Context(), changed, must(planted.New("blind")), recorder.Options{}))
	if got := fmt.Sprint(changed.Settings["bonus"], changed.Settings["max_rounds"]); got != "[7] 3" || !strings.HasPrefix(plan.Prompt, "Mine.") {
		t.Errorf("the changed settings are %s, and the prompt is %q", got, plan.Prompt)
	}
	plain := must(entries[0].New(experiments.Setup{})).Settings
	if got := fmt.Sprintf("%v %v %q", plain["bonus"], plain["max_rounds"], plain["wording"]); got != `[1 2] 5 ""` {
		t.Errorf("the defaults became %s", got)
	}
	if err := experiments.Register(experiments.ForGame(matrix.Repeated{})...); err == nil {
		t.Error("a game took the name of a built-in experiment")
	}
}

func TestEveryEditOfAGameChangesItsHash(t *testing.T) {
	hash := func(game edited) any {
		return must(experiments.Play(game, experiments.PlaySettings{})).Settings["moment_hash"]
	}
	plain := hash(edited{})
	if plain == nil || plain != hash(edited{}) {
		t.Fatalf("one game has the hashes %v and %v", plain, hash(edited{}))
	}
	for field, edit := range map[string]func(*games.Moment){
		"Surface":  func(m *games.Moment) { m.Surface[0]++ },
		"Step":     func(m *games.Moment) { m.Step++ },
		"Evidence": func(m *games.Moment) { m.Hidden[0].Evidence = nil },
		"Prior":    func(m *games.Moment) { m.Hidden[0].Prior = []float64{0.50001, 0.49999} },
		"Truth":    func(m *games.Moment) { m.Hidden[0].Truth = 0 },
		"Mean":     func(m *games.Moment) { m.Hidden[0].Mean = 1 },
	} {
		if hash(edited{edit: edit}) == plain {
			t.Errorf("the hash leaves out %s", field)
		}
	}
	if hash(edited{Bonus: []float64{1}}) == plain {
		t.Error("the hash leaves out the payoff")
	}
}

func TestDemoIsNeitherStaleNorDamaged(t *testing.T) {
	surface := func(n float64) *data.Recording {
		if err := experiments.Register(experiments.ForGame(edited{edit: func(m *games.Moment) { m.Surface = []float64{n} }})...); err != nil {
			t.Fatal(err)
		}
		return must(experiments.Demo("edited", "blind"))
	}
	surface(1)
	if got := must(surface(2).Vectors("surface"))[0]; got[0] != 2 {
		t.Errorf("the edited game has the surface %v", got)
	}
	for _, path := range must(filepath.Glob(filepath.Join(os.Getenv("BELIEFSCOPE_HOME"), "planted", "*", "edited", "states-belief-*"))) {
		content := must(os.ReadFile(path))
		content[len(content)-1] ^= 1
		if err := os.WriteFile(path, content, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := surface(1).States(8); err != nil {
		t.Errorf("a damaged recording stayed in the cache: %v", err)
	}
	for _, path := range must(filepath.Glob(filepath.Join(os.Getenv("BELIEFSCOPE_HOME"), "planted", "*", "edited", "manifest.json"))) {
		must(0, os.WriteFile(path, []byte("{"), 0o644))
	}
	if surface(1).Len() == 0 {
		t.Error("a damaged manifest left an empty recording")
	}
}

func TestShippedRecordingsSettingsStillGiveTheirGame(t *testing.T) {
	for _, name := range []string{"matrix-strategy", "matrix-rounds", "matrix-position", "matrix-hops", "kuhn-model-opponents", "kuhn-hops", "chameleon"} {
		m := must(data.Open(filepath.Join("..", "..", "data", "recordings", name))).Manifest
		set := map[string]string{}
		for _, pair := range strings.Split(m.Command, " --set ")[1:] {
			key, value, _ := strings.Cut(strings.Fields(pair)[0], "=")
			set[key] = value
		}
		settings := must(must(experiments.Find(m.Experiment)).New(experiments.Setup{Set: set})).Settings
		delete(settings, "moment_hash")
		delete(m.Settings, "think")
		if fmt.Sprint(settings) != fmt.Sprint(m.Settings) {
			t.Errorf("%s has the settings\n%v, and its command gives\n%v", name, m.Settings, settings)
		}
	}
}

// testdata/interrupted is a partial run in an older design.
func TestARunOfAnOlderDesignOpensAndIsNotResumed(t *testing.T) {
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS("testdata/interrupted")); err != nil {
		t.Fatal(err)
	}
	before := must(data.Open(out))
	e := must(must(experiments.Find("matrix-type")).New(experiments.Setup{Set: map[string]string{"max_rounds": "3"}}))
	err := recorder.Record(t.Context(), e, must(planted.New("gapped")), recorder.Options{Out: out, Episodes: 150, Layers: []int{8}})
	if err == nil || !strings.Contains(err.Error(), "moment_hash") || !strings.Contains(err.Error(), "another folder") {
		t.Errorf("resuming gave %v", err)
	}
	if after := must(data.Open(out)); after.Len() == 0 || after.Fingerprint() != before.Fingerprint() {
		t.Errorf("%d rows became %d", before.Len(), after.Len())
	}
}

func TestEverySizeHasALimit(t *testing.T) {
	tried, shares := map[string]bool{}, map[string]bool{"concealment": true, "depth": true, "warm_up": true}
	for _, entry := range experiments.Catalog() {
		for name, value := range must(entry.New(experiments.Setup{})).Settings {
			if n, ok := value.(float64); reflect.ValueOf(value).CanInt() || ok && n == math.Trunc(n) && !shares[name] {
				tried[name] = true
				_, err := entry.New(experiments.Setup{Set: map[string]string{name: "1000000000"}})
				if !errors.Is(err, experiments.ErrSetting) || !strings.Contains(err.Error(), name+" is 1000000000, and the limit on") {
					t.Errorf("%s with %s=1000000000: %v", entry.Name, name, err)
				}
			}
		}
	}
	if !tried["train"] || !tried["examples"] {
		t.Errorf("only %v were tried", tried)
	}
}

// remote is a model behind a server: it gives no states, and may leave options out.
type remote struct {
	asked  int
	scores func(q model.Query) []float64
}

func (*remote) Info() model.Info { return model.Info{Name: "remote", Backend: "test"} }
func (*remote) Close() error     { return nil }

func (r *remote) Ask(_ context.Context, queries []model.Query) (answers []model.Answer, _ error) {
	for _, q := range queries {
		if err := q.Check(r.Info()); err != nil {
			return nil, err
		}
		r.asked++
		answers = append(answers, model.Answer{Prompt: q.Messages[0].Content, LogProbs: r.scores(q)})
	}
	return answers, nil
}

func TestAModelWithoutStatesPlays(t *testing.T) {
	m := &remote{scores: func(q model.Query) []float64 { return slices.Repeat([]float64{-3}, len(q.Options)) }}
	for _, name := range []string{"matrix-type", "kuhn", "matrix-hops"} {
		rec := record(t, name, m, 3, nil)
		if verbal := must(rec.Vectors(must(rec.Hidden()) + "_verbal")); len(rec.Manifest.Reads) > 0 || verbal[0] == nil {
			t.Errorf("%s has the reads %v and the verbal beliefs %v", name, rec.Manifest.Reads, verbal)
		}
	}
	m.asked = 0
	out := filepath.Join(t.TempDir(), "out")
	err := recorder.Record(t.Context(), must(must(experiments.Find("matrix-steering")).New(experiments.Setup{})), m, recorder.Options{Out: out})
	if _, absent := os.Stat(out); !errors.Is(err, model.ErrNoStates) || m.asked > 0 || absent == nil {
		t.Errorf("steering asked %d questions, and gave %v", m.asked, err)
	}
}

func ExampleNewEntry() {
	type settings struct {
		Hint string `json:"hint"`
	}
	game := matrix.Repeated{}
	entry := experiments.NewEntry("hinted", "does a hint change the move?", 50, settings{"Think carefully."},
		func(_ experiments.Setup, s settings) (recorder.Experiment, error) {
			return recorder.Experiment{
				Columns: []data.Column{{Name: "best", Type: data.Float, Description: "the probability of the best move"}},
				Play: func(ctx context.Context, episode recorder.Episode) ([]data.Row, error) {
					m, _, err := game.Pair(episode.Rand("game"))
					if err != nil {
						return nil, err
					}
					m.Text += s.Hint
					answers, err := episode.Model.Ask(ctx, []model.Query{experiments.Action(m, episode.Rand("order").Perm(2))})
					if err != nil {
						return nil, err
					}
					row := data.Row{Prompt: answers[0].Prompt}
					if probs, _ := experiments.Probabilities(answers[0]); probs != nil {
						row.Values = map[string]any{"best": probs[m.Best()]}
					}
					return []data.Row{row}, nil
				},
			}, nil
		})
	rec := must(entry.Demo("blind", map[string]string{"hint": "Take your time."}))
	fmt.Println(rec.Len(), rec.Manifest.Settings["hint"], must(rec.Floats("best"))[0])
	// Output: 50 Take your time. 0.5
}
