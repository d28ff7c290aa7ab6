package show

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/analysis/chart"
	"beliefscope/data"
	"beliefscope/internal/list"
)

func TestViewerOpensEveryShippedRecording(t *testing.T) {
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	wants := map[string][]string{
		"hanabi":           {"Game 2: raw", "got a", "hint; chose", "the sender meant", "The board", "Stacks:", "probe on the last token", "Game 3: loop", "score"},
		"hanabi-crossplay": {"Game 1: raw", " with ", "tuned"},
		"hanabi-readouts":  {"donor_margin", "The board"},
		"hanabi-reversal":  {"target, rule:", "margin_reversed"},
		"hanabi-transfer":  {"patch: none", "patch: oracle action, layer"},
		"transfer":         {"prisoners-dilemma: ", "Instance 0: order 1; performance", "equilibrium"},
		"matrix-rounds":    {"were scripted", "At step 0", "would play"},
		"matrix-steering":  {"untouched: best under the target", actualName, targetName, "payoff under the target", "steered, probe, dose 0.5"},
		"kuhn":             {"exact posterior", "internal"},
	}
	manifests := Must(filepath.Glob("../../data/recordings/*/manifest.json"))
	if len(manifests) < len(wants) {
		t.Fatalf("found only %q", manifests)
	}
	for _, manifest := range manifests {
		rec := Must(data.Open(filepath.Dir(manifest)))
		t.Run(rec.Name, func(t *testing.T) {
			if len(rec.Layers()) > 0 { // a small probe is quick
				rec = Must(rec.Subset(list.UpTo(120)))
			}
			e := Must(readEpisode(rec, 0, nil, map[string]reading{}))
			charts := e.charts()
			if len(charts) == 0 || slices.ContainsFunc(e.warnings, func(w string) bool { return strings.Contains(w, "shown") }) {
				t.Errorf("%d charts, with the warnings %q", len(charts), e.warnings)
			}
			for _, c := range charts {
				if _, err := c.VegaLite(); err != nil || !slices.ContainsFunc(c.Layers[len(c.Layers)-1].Points, func(p chart.Point) bool { return !math.IsNaN(p.Y) }) {
					t.Errorf("the chart %q is empty, or fails: %v", c.Title, err)
				}
			}
			wantInOrder(t, e.transcript().plain, wants[rec.Name]...)
		})
	}
}

func TestSteeringShowsThePayoffsOfBothHistories(t *testing.T) {
	m := moment{values: map[string]any{
		"condition": "patched", "coin_posterior": []float64{0.75, 0.25}, "options": []string{"A", "B"}, "best_action": "B",
		"action_payoffs": []float64{4, 0, 1, 3}, "action_values": []float64{0.4, 2.8}, "action_probs": []float64{0.6, 0.4},
	}}
	wantInOrder(t, m.actionTable("played", "coin").plain, "under the target", "this prompt's history", "A", "0.400", "3.000", "B", "2.800", "1.500", "best under the target")
}

func TestManyWarningsFoldAway(t *testing.T) {
	for n, want := range map[int]bool{3: false, 4: true} {
		markup := joined(capture(func() { warn(slices.Repeat([]string{"careful"}, n)...) }), protocol.MIMETextHTML)
		if strings.Contains(markup, "<details>") != want || strings.Count(markup, "Warning: careful") != n {
			t.Errorf("%d warnings give %s", n, markup)
		}
	}
}
