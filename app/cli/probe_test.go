package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/probe"
	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/need"
)

type probeOutput struct {
	Metric           string
	Score, Low, High float64
	Metrics          map[string]float64
	Layers           []struct{ Layer int }
}

func probeAsJSON(t *testing.T, args ...string) (out probeOutput, warnings string) {
	t.Helper()
	t.Setenv(cache.Variable, "0")
	status, stdout, stderr := call(t, append([]string{"probe", "--json"}, args...)...)
	if err := json.Unmarshal([]byte(stdout), &out); status != 0 || err != nil {
		t.Fatalf("probe %v: status %d, %v: %s", args, status, err, stderr)
	}
	return out, stderr
}

// The expected values are scikit-learn 1.9.1's, run to convergence.
func TestProbeMatchesScikitLearnOnRealActivations(t *testing.T) {
	source, dir := need.Shared(t, "data/word-activations"), filepath.Join(t.TempDir(), "words")
	if status, _, stderr := call(t, "import", "--table", filepath.Join(source, "labels.csv"),
		"--activations", filepath.Join(source, "activations_500.npz")+":vectors", "--out", dir); status != 0 {
		t.Fatal(stderr)
	}
	for l2, want := range map[string]struct{ accuracy, logLoss, r2 float64 }{"1": {0.934, 0.31550, 0.73221}, "100": {0.878, 0.89932, 0.80370}} {
		common := []string{dir, "--l2", l2, "--fold-column", "fold", "--no-controls", "--target"}
		category, warnings := probeAsJSON(t, append(common, "category")...)
		letters, _ := probeAsJSON(t, append(common, "letters")...)
		got := fmt.Sprintf("l2 %s: accuracy %.3f, log loss %.5f, R² %.5f", l2, category.Score, category.Metrics["log_loss"], letters.Score)
		t.Log(got)
		if math.Abs(category.Score-want.accuracy) > 0.0021 || math.Abs(category.Metrics["log_loss"]-want.logLoss) > 1e-3 || math.Abs(letters.Score-want.r2) > 1e-3 {
			t.Errorf("%s, want %v", got, want)
		}
		if !strings.Contains(warnings, "norms split") {
			t.Errorf("no warning of the norm confound in %q", warnings)
		}
	}
}

func TestProbeCommand(t *testing.T) {
	work := t.TempDir()
	dir := filepath.Join(work, "recording")
	manifest := data.Manifest{
		Experiment: "test", Source: data.SourceImported, Episodes: 20,
		Columns: []data.Column{{Name: "type", Type: data.String, Description: "held in layer 2"}},
		Reads:   []data.Read{{Name: "last", Site: "residual", Position: "last token", Layers: []int{1, 2}, Width: 1}},
	}
	if err := data.Build(dir, manifest, func(yield func(data.Row, error) bool) {
		for e := range manifest.Episodes {
			states := map[string][][]float32{"last": {{float32(e / 2)}, {float32(e % 2)}}}
			if !yield(data.Row{Values: map[string]any{"episode": e, "type": fmt.Sprint("t", e%2)}, States: states}, nil) {
				return
			}
		}
	}); err != nil {
		t.Fatal(err)
	}
	saved, picture := filepath.Join(work, "probe.json"), filepath.Join(work, "sweep.svg")
	out, warnings := probeAsJSON(t, dir, "--target", "type", "--save", saved, "--chart", picture)
	if out.Metric != "accuracy" || out.Score != 1 || out.Low >= 1 || out.High != 1 || len(out.Layers) != 2 || !strings.Contains(warnings, "too few episodes") {
		t.Errorf("%+v, %s", out, warnings)
	}
	if p, err := probe.Load(saved); err != nil || p.Layers[0] != 2 {
		t.Errorf("saved %v, %v", p, err)
	}
	if _, err := os.Stat(picture); err != nil {
		t.Error(err)
	}
	if _, stdout, _ := call(t, "probe", dir, "--target", "type"); !strings.Contains(stdout, "majority") || strings.Contains(stdout, "Warning") {
		t.Errorf("want the table alone on stdout, got %q", stdout)
	}
	for args, want := range map[string]int{
		"--json": 2, "--target type --kind tree": 2, "--target type --l2 -1": 2, "--target type --folds 1": 2,
		"--target typo": 1, "--target type --kind ridge": 1, "--target type --layers 7": 1,
	} {
		if status, stdout, stderr := call(t, append([]string{"probe", dir}, strings.Fields(args)...)...); status != want || stdout != "" {
			t.Errorf("%s: status %d, want %d: %s", args, status, want, stderr)
		}
	}
}
