package train

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/output"
)

func TestAFinishedFolderWithoutItsWeightsIsNoSuccess(t *testing.T) {
	o := Options{Out: t.TempDir(), Steps: 5}
	r, err := newRun("coin", o)
	if err != nil {
		t.Fatal(err)
	}
	r.Curve = []Score{{Step: 5, Stage: string(plays)}}
	if err := cmp.Or(output.SaveAll(o.Out, r.files), output.Save(filepath.Join(o.Out, recipeName), indented(r.recipe))); err != nil {
		t.Fatal(err)
	}
	for range 2 { // with no file, and with an empty one
		if _, err := Run(t.Context(), "coin", o); err == nil || !strings.Contains(err.Error(), weightsName) || !strings.Contains(err.Error(), "delete "+recipeName) {
			t.Errorf("got %v", err)
		}
		if err := os.WriteFile(filepath.Join(o.Out, weightsName), nil, 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
