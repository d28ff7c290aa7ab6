package endtoend_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-rod/rod"

	"beliefscope/data"
)

// checkNothingClipped waits for every chart, and fails if an output or prose is wider than its place.
func checkNothingClipped(p tab) {
	p.t.Helper()
	p.MustWait(`() => [...document.querySelectorAll(".jp-RenderedVegaCommon5")].every(e => e.querySelector(".marks"))`)
	clipped := p.MustEval(`() => [...document.querySelectorAll(".jp-OutputArea-output, .jp-RenderedVegaCommon5, .jp-RenderedMarkdown")]
		.filter(e => e.scrollWidth > e.clientWidth + 1)
		.map(e => (e.querySelector("[aria-label]")?.ariaLabel ?? e.textContent.slice(0, 60)) + ": " + e.scrollWidth + " pixels in " + e.clientWidth)`)
	for _, what := range clipped.Arr() {
		p.t.Errorf("clipped: %s", what.Str())
	}
}

func testViewerOnEveryRecording(t *testing.T, in installation, s *server) {
	shipped, err := data.List("../../data/recordings")
	if err != nil || len(shipped) == 0 {
		t.Fatalf("no shipped recordings: %v", err)
	}
	in.writeNotebook(t, "viewer.ipynb", "")
	p := open(t, s.address("viewer.ipynb"))
	cell := p.run(`%%
for _, entry := range show.Must(data.List()) {
	rec := show.Must(data.Open(entry.Name))
	if episodes := rec.Episodes(); len(rec.Layers()) > 0 { // a small probe is quick
		rec = show.Must(rec.Subset(slices.Collect(func(yield func(int) bool) {
			for row := 0; row < len(episodes) && episodes[row] < 40 && yield(row); row++ {
			}
		})))
	}
	show.Episode(rec, 0)
}`)
	if failed, output, _ := cell.Has(`[data-mime-type="application/vnd.jupyter.stderr"]`); failed {
		t.Fatalf("the viewer says: %s", output.MustProperty("textContent"))
	}
	// JupyterLab holds back all but the first outputs of a cell.
	if trimmed, button, _ := cell.Has(".jp-TrimmedOutputs button"); trimmed {
		button.MustClick()
	}
	p.await(cell, ".jp-OutputArea", "Episode 0 of "+shipped[len(shipped)-1].Name+":")
	cell.MustEval(`() => this.querySelectorAll("details > summary:first-child").forEach(s => {
		const step = s.closest("[data-step]") ?? s.parentElement
		if (!step.previousElementSibling?.matches("details, [data-step]")) s.parentElement.open = true
	})`)
	checkNothingClipped(p)
	outputs := cell.MustEval(`() => [...this.querySelectorAll(".jp-OutputArea-output")].map(e => e.querySelector(".marks") ? "[chart]" : e.textContent).join("\n")`).Str()
	viewers := regexp.MustCompile(`(?m)^Episode 0 of `).Split(outputs, -1)[1:]
	if len(viewers) != len(shipped) {
		t.Fatalf("%d of %d recordings are shown", len(viewers), len(shipped))
	}
	for i, text := range viewers {
		if !strings.HasPrefix(text, shipped[i].Name+":") || !strings.Contains(text, "[chart]") || !strings.Contains(text, "Every column") || strings.Contains(text, "not shown") {
			t.Errorf("%s shows as %.300q", shipped[i].Name, text)
		}
	}
}

// testClick clicks a point of a chart of matrix-type, whose name a recording of another game then takes.
func testClick(p tab, in installation, cell *rod.Element) {
	if err := os.CopyFS(filepath.Join(in.dir, "recordings", "matrix-type"), os.DirFS("../../data/recordings/kuhn")); err != nil {
		p.t.Fatal(err)
	}
	defer os.RemoveAll(filepath.Join(in.dir, "recordings"))
	hover(p, p.await(cell, ".vega-embed .marks", "^"), "episode")
	n, err := strconv.Atoi(p.MustElementR("#vg-tooltip-element tr", "^episode").MustElement(".value").MustText())
	if err != nil {
		p.t.Fatal(err)
	}
	p.Mouse.MustClick("left")
	pane := wantPrompt(p, cell, n)
	checkNothingClipped(p)

	button, next := "Next", n+1
	if n > 0 {
		button, next = "Previous", n-1
	}
	p.await(pane, "button", button).MustClick()
	wantPrompt(p, cell, next)
	p.await(pane, "button", "Close").MustClick()
	p.MustWait(`() => !document.querySelector(".beliefscope-episode")`)
}

// wantPrompt waits for the pane of an episode of the shipped matrix-type, and checks its prompt.
func wantPrompt(p tab, cell *rod.Element, n int) *rod.Element {
	p.t.Helper()
	pane := p.await(cell, ".beliefscope-episode[aria-busy=false]", fmt.Sprintf("Episode %d of matrix-type:", n))
	rec, err := data.Open("../../data/recordings/matrix-type")
	if err != nil {
		p.t.Fatal(err)
	}
	want, err := rec.Prompt(n)
	if got := pane.MustElement("details[open] pre").MustProperty("textContent").Str(); err != nil || got != want {
		p.t.Errorf("episode %d shows the prompt %q, want %q (%v)", n, got, want, err)
	}
	return pane
}
