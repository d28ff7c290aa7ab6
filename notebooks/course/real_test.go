package course_test

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beliefscope/internal/need"
	"beliefscope/kernelext/lab"
)

// A student pastes the cell that lesson 8 offers, runs it again, and goes back to the control.
func TestLesson8WithTheRealModelTwice(t *testing.T) {
	t.Parallel()
	need.Model(t, "HuggingFaceTB/SmolLM2-135M-Instruct")
	lesson, err := lab.ReadNotebook("8-a-study-of-your-own.ipynb")
	if err != nil {
		t.Fatal(err)
	}
	pasted := regexp.MustCompile("(?s)```go\n(import \"beliefscope/recorder/native\".*?)```").FindStringSubmatch(prose(lesson))
	blind := slices.IndexFunc(lesson.Cells, func(c lab.Cell) bool { return strings.Contains(c.Source, `dryRun("blind")`) })
	if pasted == nil || blind < 0 {
		t.Fatal("the lesson has no cell for a real model, or none for the blind agent")
	}
	var declarations string
	for _, cell := range lesson.Cells {
		if cell.Type == "code" && !strings.Contains("\n"+cell.Source, "\n%%\n") {
			declarations += strings.Replace(cell.Source, "Episodes: 300", "Episodes: 16", 1) + "\n"
		}
	}
	dir := t.TempDir()
	nb := &lab.Notebook{Path: filepath.Join(dir, "lesson.ipynb")}
	for _, source := range []string{declarations, pasted[1], pasted[1], lesson.Cells[blind].Source} {
		nb.Cells = append(nb.Cells, lab.Cell{Type: "code", Source: source})
	}
	kernel, err := lab.Prepare(t.Context(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	var written []int64
	options := lab.RunOptions{Timeout: patience, Env: []string{"BELIEFSCOPE_LAB=" + dir}, AfterCell: func(int) {
		if info, err := os.Stat(filepath.Join(dir, "recordings", "jars", "rows-00000.jsonl")); err == nil {
			written = append(written, info.ModTime().UnixNano())
		}
	}}
	if err := kernel.Run(t.Context(), nb, options); err != nil {
		t.Fatal(err)
	}
	if len(written) != 3 || slices.Min(written) != slices.Max(written) {
		t.Errorf("the recording should be written once, and was at %v", written)
	}
	first, second := outputsOf(t, nb.Cells[1:2]), outputsOf(t, nb.Cells[2:3])
	for description, spec := range first.charts {
		if !strings.Contains(description, "SmolLM2") || second.charts[description] != spec {
			t.Errorf("the two runs differ, or are not of the real model:\n%s\n%s", first.text, second.text)
		}
	}
	if control := nb.Cells[3].Text(); len(first.charts) == 0 || strings.Contains(control, "SmolLM2") || !strings.Contains(control, "planted:blind") {
		t.Errorf("after %d charts of the real model, the control shows:\n%s", len(first.charts), control)
	}
}
