package gallery

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"beliefscope/analysis/chart"
	"beliefscope/internal/output"
)

func TestAFolderWithoutALedgerIsRecognised(t *testing.T) {
	var page, svg bytes.Buffer
	picture := chart.Chart{Layers: []chart.Layer{{Mark: chart.Scatter, Points: []chart.Point{{X: 1}}}}}
	if Write(&page, nil, nil) != nil || picture.Write(&svg, "svg") != nil {
		t.Fatal("nothing to recognise")
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"index.html": page.String(), "a.svg": svg.String(), "a.vl.json": "old", "b.svg": svg.String(), "b.csv": "old",
		"drawn.svg": "<svg>by hand</svg>", "drawn.csv": "typed", "typed.csv": "typed",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	// One figure is refreshed, and another later.
	if err := output.SaveAll(dir, map[string][]byte{"index.html": page.Bytes(), "a.svg": svg.Bytes(), "a.vl.json": []byte("new")}, Wrote); err != nil {
		t.Error(err)
	}
	for name, ours := range map[string]bool{"b.svg": true, "b.csv": true, "drawn.svg": false, "drawn.csv": false, "typed.csv": false} {
		if got := Wrote(filepath.Join(dir, name)); got != ours {
			t.Errorf("Wrote(%s) = %v", name, got)
		}
	}
}
