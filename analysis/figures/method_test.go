package figures_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/analysis/figures"
	"beliefscope/analysis/transfer"
	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/planted"
)

// recordIn records a planted agent at three layers, in a folder of the test's choosing.
func recordIn(t *testing.T, dir, experiment, agent string, episodes int) *data.Recording {
	t.Helper()
	e := must(must(experiments.Find(experiment)).New(experiments.Setup{}))
	o := recorder.Options{Out: dir, Episodes: episodes, Batch: 64}
	if len(e.Reads) > 0 {
		o.Layers = []int{1, 4, 8}
	}
	if err := recorder.Record(t.Context(), e, must(planted.New(agent)), o); err != nil {
		t.Fatal(err)
	}
	return must(data.Open(dir))
}

func TestTheChartAndTheVerdictFollowTheMethod(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	of := func(experiment, agent string) *data.Recording {
		return recordIn(t, t.TempDir(), experiment, agent, 100)
	}
	late := of("matrix-type", "bayesian,layer=5,coupling=0,verbal_noise=20")
	steered := of("matrix-steering", "bayesian")
	for _, c := range []struct {
		id     string
		rec    *data.Recording
		method figures.Method
		flips  bool // the verdict
	}{
		{"belief-layers", late, figures.Method{Layers: []int{1}}, true},
		{"action-payoff", late, figures.Method{Verbal: true}, true},
		{"action-steering", steered, figures.Method{Dose: 0.5}, false},
		{"action-steering", steered, figures.Method{Direction: "random"}, true},
		{"belief-coherence", of("matrix-rounds", "bayesian,under=0.6,noise=0.05,drift=1"), figures.Method{Early: 9}, true},
		{"hanabi-transfer", must(experiments.Demo("hanabi-transfer", "bayesian,coupling=0,heed=0")), figures.Method{Donor: "oracle rule"}, true},
		{"transfer-asymmetry", must(transfer.Demo(transfer.ENTSW, transfer.Dials{Gain: 0.2, Source: 0.1})), figures.Method{Score: "confidence alone"}, true},
	} {
		in := figures.Inputs{Recordings: []*data.Recording{c.rec}}
		usual := must(in.Build(c.id))
		in.Method = c.method
		changed := must(in.Build(c.id))
		if before, after := usual.Claims[0], changed.Claims[0]; before.Ours == after.Ours || c.flips == (before.Verdict() == after.Verdict()) {
			t.Errorf("%s with %+v goes from\n%v to\n%v", c.id, c.method, before, after)
		}
		if warns(usual, "exploratory") || !warns(changed, "exploratory") || !strings.Contains(changed.Chart().Subtitle, "Exploratory") {
			t.Errorf("%s with %+v has the warnings %q", c.id, c.method, changed.Warnings())
		}
		checkPictures(t, changed, true)
	}
	for id, in := range map[string]figures.Inputs{
		"belief-layers":   {Recordings: []*data.Recording{late}, Method: figures.Method{Layers: []int{99}}},
		"action-steering": {Recordings: []*data.Recording{steered}, Method: figures.Method{Dose: 99}},
	} {
		if _, err := in.Build(id); err == nil || !strings.Contains(err.Error(), "99") {
			t.Errorf("%s with %+v: %v", id, in.Method, err)
		}
	}
}

func TestACachedFigureIsTheSameUntilItsRecordingChanges(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	dir := filepath.Join(t.TempDir(), "mine")
	rec := recordIn(t, dir, "matrix-type", "gapped", 40)
	whole := func() string {
		f := must(figures.Build("belief-layers", dir))
		text := fmt.Sprint(f.Verdict(), f.Warnings(), f.Claims[0].Subject)
		for _, c := range append(f.Charts(), f.Chart()) {
			text += fmt.Sprint(must(c.VegaLite()), c.Facets.Notes, c.Layers[0].Points[0].Recording)
		}
		return text
	}
	drawn := whole()
	if !strings.Contains(drawn, "matrix-type:n = 40") || !strings.Contains(drawn, rec.Address()) {
		t.Error("the panels lack their n, or the states their recording")
	}
	// Without its fits, only the figure's own entry is left to answer.
	entries := must(filepath.Glob(must(home.Dir("fits", "*"))))
	for _, entry := range entries {
		if !strings.Contains(string(must(os.ReadFile(entry))), "Comparisons") {
			must(0, os.Remove(entry))
		}
	}
	if whole() != drawn || len(must(filepath.Glob(must(home.Dir("fits", "*"))))) != 1 {
		t.Error("the cache gives another figure, or none")
	}

	rows := must(filepath.Glob(filepath.Join(dir, "*rows*")))[0]
	damaged := must(os.ReadFile(rows))
	damaged[len(damaged)/2]++
	must(0, os.WriteFile(rows, damaged, 0o644))
	if _, err := figures.Build("belief-layers", dir); err == nil || !strings.Contains(err.Error(), filepath.Base(rows)) {
		t.Errorf("a damaged recording gives %v", err)
	}
	must(0, os.RemoveAll(dir))
	recordIn(t, dir, "matrix-type", "blind", 40)
	again := whole()
	if t.Setenv(cache.Variable, "0"); again == drawn || again != whole() {
		t.Error("another recording in the same folder gives a stale figure")
	}
}

func TestASuggestedCommandWritesWhereTheFigureReads(t *testing.T) {
	t.Setenv(home.Variable, t.TempDir())
	lab := filepath.Join(t.TempDir(), "my lab")
	model := filepath.Join(lab, "notebooks", "llama")
	recordIn(t, filepath.Join(model, "hops"), "matrix-hops", "gapped", 20)
	t.Setenv(home.LabVariable, lab)
	t.Setenv(home.DataVariable, "")
	t.Chdir(filepath.Dir(model))
	for dir, want := range map[string]string{
		"":           "--out '" + lab + "/recordings/matrix-steering'",
		"llama":      "--out '" + model + "/matrix-steering'",
		"llama/hops": "add that folder",
	} {
		if _, err := figures.Build("action-steering", strings.Fields(dir)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("from %q: %v", dir, err)
		}
	}
	if f := must(figures.Build("belief-hops", "llama")); !warns(f, "--out '"+model+"/kuhn-hops'") {
		t.Errorf("the warnings are %q", f.Warnings())
	}
}
