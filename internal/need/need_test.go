package need

import (
	"path/filepath"
	"testing"
)

// outcome notes how a helper first tried to end its test.
type outcome struct {
	testing.TB
	ending string
}

func (o *outcome) Fatalf(string, ...any) { o.end("fail") }
func (o *outcome) Skipf(string, ...any)  { o.end("skip") }

func (o *outcome) end(how string) {
	if o.ending == "" {
		o.ending = how
	}
}

func TestMissingThingsSkipExceptInCI(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "absent")
	t.Setenv("BELIEFSCOPE_CHROMIUM", absent)
	t.Setenv("BELIEFSCOPE_PYTHON", "")
	for ci, want := range map[string]string{"": "skip", "true": "fail"} {
		t.Setenv("CI", ci)
		chromium, python, model, shared := &outcome{TB: t}, &outcome{TB: t}, &outcome{TB: t}, &outcome{TB: t}
		Chromium(chromium)
		Python(python)
		Model(model, absent)
		Shared(shared, "no such file")
		if chromium.ending != want || python.ending != want || model.ending != want || shared.ending != "skip" {
			t.Errorf("CI=%s: Chromium %q, Python %q, model %q, outside data %q", ci, chromium.ending, python.ending, model.ending, shared.ending)
		}
	}
}
