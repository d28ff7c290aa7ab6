package show

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/analysis/chart"
	"beliefscope/data"
)

const recordedText = "\n!echo <script>alert(1)</script> $x$"

// record makes a synthetic recording of 60 episodes from the rows that fill returns.
func record(t *testing.T, m data.Manifest, fill func(episode int) []data.Row) *data.Recording {
	t.Helper()
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	dir := filepath.Join(t.TempDir(), "sample")
	m.Experiment, m.Source, m.Model.Name, m.Episodes = "sample", data.SourcePlanted, "planted:sample", 60
	err := data.Build(dir, m, func(yield func(data.Row, error) bool) {
		for episode := range m.Episodes {
			for _, row := range fill(episode) {
				if row.Values["episode"] = episode; !yield(row, nil) {
					return
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	return Must(data.Open(dir))
}

// coinGame records tosses that all favour the true coin three to one, asked at the given steps.
func coinGame(t *testing.T, steps ...int) *data.Recording {
	m := data.Manifest{
		Settings: map[string]any{"hidden": "coin"},
		Reads:    []data.Read{{Name: "belief", Site: "residual", Position: "last", Layers: []int{1}, Width: 2}},
		Columns:  []data.Column{{Name: "coin", Type: data.String, Levels: []string{"heavy", "<light>"}}, {Name: "options", Type: data.Strings}},
	}
	for _, name := range []string{"coin_prior", "coin_posterior", "coin_verbal", "coin_stated", "coin_evidence", "action_probs"} {
		m.Columns = append(m.Columns, data.Column{Name: name, Type: data.Floats})
	}
	for _, name := range []string{"said", "action", "best_action"} {
		m.Columns = append(m.Columns, data.Column{Name: name, Type: data.String})
	}
	random := rand.New(rand.NewPCG(1, 1))
	return record(t, m, func(episode int) (rows []data.Row) {
		z := episode % 2
		for _, step := range steps {
			posterior, toss := make([]float64, 2), make([]float64, 2)
			posterior[1-z] = 1 / (1 + math.Pow(3, float64(step)))
			posterior[z], toss[z], toss[1-z] = 1-posterior[1-z], math.Log(0.75), math.Log(0.25)
			var evidence []float64
			for range step {
				evidence = append(evidence, toss...)
			}
			rows = append(rows, data.Row{
				Prompt: recordedText, States: map[string][][]float32{"belief": {{float32(z) + random.Float32()/10, random.Float32()}}},
				Values: map[string]any{
					"step": step, "coin": m.Columns[0].Levels[z], "coin_prior": []float64{0.5, 0.5}, "coin_posterior": posterior,
					"coin_evidence": evidence, "coin_verbal": []float64{0.9, 0.1}, "said": recordedText,
					"options": []string{"bet", "<pass>"}, "action_probs": []float64{0.3, 0.7}, "action": "<pass>", "best_action": "bet",
				},
			})
		}
		return rows
	})
}

func beliefsOverTime(t *testing.T, rec *data.Recording, n int) []chart.Layer {
	t.Helper()
	e := Must(readEpisode(rec, n, []string{"coin"}, map[string]reading{}))
	c, ok := e.overTime(e.variables[0])
	if !ok || len(c.Layers) != 3 {
		t.Fatalf("%d beliefs are charted, with the warnings %q", len(c.Layers), e.warnings)
	}
	return c.Layers
}

func TestEpisodeShowsEachBeliefAndKeepsTextAsText(t *testing.T) {
	rec := coinGame(t, 1, 2)
	layers := beliefsOverTime(t, rec, 3)
	exact, internal, verbal := layers[0].Points[1].Y, layers[1].Points[1].Y, layers[2].Points[1].Y
	if math.Abs(exact-0.9) > 1e-6 || !(internal > 0.5) || math.Abs(verbal-0.1) > 1e-6 {
		t.Errorf("the truth gets %v exactly, %v internally and %v verbally", exact, internal, verbal)
	}
	shown := capture(func() { Episode(rec, 3) })
	if len(shown) != 4 || shown[2][vegaLiteType].(map[string]any)["params"] == nil {
		t.Fatalf("got %d outputs, want the heading, a chart, a chart with a slider and the transcript", len(shown))
	}
	markup := joined(shown, protocol.MIMETextHTML)
	wantInOrder(t, markup, "synthetic", "<details>", "At step 1: played &lt;pass&gt;; best was bet", ">\n"+escape(recordedText)+"</pre>", "&lt;light&gt; (true)", "At step 2")
	if strings.Contains(markup, "<script") || strings.Contains(markup, "<pass>") {
		t.Error("recorded text became markup")
	}
}

func TestASingleMomentReplaysItsEvidence(t *testing.T) {
	points := beliefsOverTime(t, coinGame(t, 2), 0)[0].Points
	for i, want := range []float64{0.5, 0.75, 0.9} {
		if len(points) != 3 || points[i].X != float64(i) || math.Abs(points[i].Y-want) > 1e-6 {
			t.Fatalf("the exact posterior runs %v", points)
		}
	}
}

func TestEpisodeOfABareTable(t *testing.T) {
	rec := record(t, data.Manifest{Columns: []data.Column{{Name: "points", Type: data.Int}}}, func(int) []data.Row {
		return []data.Row{{Values: map[string]any{"points": 81}}, {Values: map[string]any{"points": 52}}}
	})
	wantInOrder(t, joined(capture(func() { Episode(rec, 1) }), protocol.MIMETextPlain), "Episode 1 of sample", "points", "81", "52", "At step 1")
	if _, err := readEpisode(rec, 60, nil, nil); err == nil || !strings.Contains(err.Error(), "run from 0 to 59") {
		t.Errorf("a wrong episode gives %v", err)
	}
}
