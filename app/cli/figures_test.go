package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

type claim struct {
	Figure, Experiment, Model, Measure, Verdict, Reason string
	Value, Low, High                                    *float64
	Deciding                                            bool
}

func readClaims(t *testing.T, dir string) (claims []claim) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(dir, "claims.json"))
	if err == nil {
		err = json.Unmarshal(text, &claims)
	}
	if err != nil {
		t.Fatal(err)
	}
	return claims
}

func TestFiguresWritesWhatItCanAndNamesTheRest(t *testing.T) {
	t.Setenv("BELIEFSCOPE_HOME", t.TempDir())
	recordings, out := t.TempDir(), filepath.Join(t.TempDir(), "my figures")
	if status, _, stderr := call(t, "record", "matrix-hops", "--model", "planted:gapped", "--episodes", "60", "--out", filepath.Join(recordings, "any name")); status != 0 {
		t.Fatal(stderr)
	}

	status, stdout, stderr := call(t, "figures", "--data", recordings, "--out", out)
	if status != 0 || !strings.Contains(stdout, "belief-hops") || !strings.Contains(stderr, "beliefscope record matrix-position --model") ||
		!strings.Contains(stderr, "warning: kuhn-hops was not recorded") {
		t.Fatalf("status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
	for name, want := range map[string]string{
		"belief-hops.svg": "<svg", "belief-hops.pdf": "%PDF", "belief-hops.png": "PNG", "belief-hops.vl.json": "vega-lite",
		"belief-hops.csv": "planted:gapped (synthetic)", "index.html": "beliefscope record matrix-position --model",
	} {
		if text, err := os.ReadFile(filepath.Join(out, name)); err != nil || !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q: %v", name, want, err)
		}
	}
	if c := readClaims(t, out)[0]; c.Figure != "belief-hops" || c.Experiment != "matrix-hops" || !c.Deciding || c.Reason == "" || !(*c.Low < *c.Value && *c.Value < *c.High) {
		t.Errorf("the first claim is %+v", c)
	}

	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"belief-hops", "action-order", "--data", recordings, "--out", out}, 1, "beliefscope record matrix-type --model"},
		{[]string{"--data", t.TempDir(), "--out", out}, 1, "no figure was drawn"},
		{[]string{"--data", filepath.Join(recordings, "absent"), "--out", out}, 1, "absent"},
		{[]string{"belief-hop", "--out", out}, 2, "belief-hops"},
		{[]string{"belief-hops"}, 2, "--out"},
	} {
		if status, _, stderr := call(t, append([]string{"figures"}, c.args...)...); status != c.status || !strings.Contains(stderr, c.want) {
			t.Errorf("%v: status %d, stderr %q", c.args, status, stderr)
		}
	}
}
