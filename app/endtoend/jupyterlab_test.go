package endtoend_test

import (
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"beliefscope/internal/need"
)

func testStartNotebook(t *testing.T, in installation, s *server) {
	p := open(t, s.url.String())
	// Saved charts are drawn before anything runs.
	p.MustElement(".jp-OutputArea .vega-embed .marks")

	p.menu("Edit", "Clear Outputs of All Cells")
	p.MustWait(`() => !document.querySelector(".jp-OutputArea-output")`)
	p.menu("Run", "Run All Cells")
	p.MustWait(`() => ![...document.querySelectorAll(".jp-InputPrompt")].some(e => e.textContent.includes("*"))`)
	p.awaitIdle()
	if failed, output, _ := p.Has(`[data-mime-type="application/vnd.jupyter.stderr"]`); failed {
		t.Fatalf("a cell failed: %s", output.MustProperty("textContent"))
	}

	checkNothingClipped(p)

	var scatter *rod.Element
	cells := p.MustElements(".jp-Notebook .jp-CodeCell")
	for _, cell := range cells {
		if cell.MustHas(`[aria-label="Belief that the opponent is red"]`) {
			scatter = cell
		}
	}
	if scatter == nil {
		t.Fatal("no chart has a point for each episode")
	}
	moveSlider(p, scatter.MustScrollIntoView())
	testClick(p, in, scatter)
	moveSlider(p, cells.Last().MustScrollIntoView())

	p.await(p.cells().Last().MustScrollIntoView(), "a", "writing a cell").MustClick()
	p.MustElementR(".jp-MarkdownViewer h2", "^Write a cell")
	p.menu("Help", "Beliefscope Manual")
	p.MustElementR(".jp-MarkdownViewer h1", "^Beliefscope")
}

// hover moves the pointer over a chart until a point's tooltip holds the text.
func hover(p tab, chart *rod.Element, text string) {
	box := chart.MustScrollIntoView().MustShape().Box()
	random := rand.New(rand.NewPCG(1, 1))
	if !within(patience, func() bool {
		p.Mouse.MustMoveTo(box.X+box.Width*(0.15+0.7*random.Float64()), box.Y+box.Height*(0.2+0.6*random.Float64()))
		return p.MustHasR("#vg-tooltip-element.visible", text)
	}) {
		p.t.Fatalf("no tooltip with %q", text)
	}
}

// moveSlider moves a cell's last slider with the arrow keys, and checks that the chart is redrawn.
func moveSlider(p tab, cell *rod.Element) {
	p.await(cell, ".vega-embed input[type=range]", "^")
	slider := cell.MustElements(".vega-embed input[type=range]").Last().MustFocus()
	picture := func(key input.Key) string {
		slider.MustType(key)
		return slider.MustEval(`() => {
			const marks = this.closest(".vega-embed").querySelector(".marks")
			return marks.toDataURL ? marks.toDataURL() : marks.innerHTML
		}`).Str()
	}
	if !within(patience, func() bool { return picture(input.ArrowLeft) != picture(input.ArrowRight) }) {
		p.t.Fatal("the slider changes nothing")
	}
}

func testKernelExtension(t *testing.T, in installation, s *server) {
	in.writeNotebook(t, "scratch.ipynb", "")
	p := open(t, s.address("scratch.ipynb"))

	p.run("%nope", "unknown magic %nope")
	p.run("%help", "%episode NAME", "%goflags")
	p.run("%recordings", "matrix-type")
	p.await(p.run("%probe matrix-type opponent_type"), ".vega-embed .marks", "^")
	p.await(p.run("%figure belief-hops"), ".vega-embed .marks", "^")
	testViewer(p)
	checkClicks(p, p.run(clickable))
	p.run("%% fmt.Println(1)", "must stand alone")
	p.run("beliefscope version", "eliefscope ")

	testWidget(p)
	testInterruptAndRestart(p)

	// Only gopls knows a value's methods, and only a kernel started after it was built has it.
	if strings.Contains(s.messages(), "Building gopls") {
		outcome := regexp.MustCompile("gopls is ready|could not build gopls")
		// It builds only while the machine is idle, which may take longer than go test waits by default.
		limit := time.Minute
		if os.Getenv("CI") == "true" {
			limit = 3 * patience
		}
		within(limit, func() bool { return outcome.MatchString(s.messages()) })
		if !strings.Contains(s.messages(), "gopls is ready") {
			need.Missing(t, "no gopls:\n%s", s.messages())
		}
		p.Page = p.CancelTimeout().Timeout(patience)
		restart(p)
	}
	testCompletion(p)
}

func testViewer(p tab) {
	cell := p.run("%episode matrix-type 3", "Episode 3 of matrix-type")
	p.await(cell, "details[open]", "The exact prompt")
	p.await(cell, "button", "Next").MustClick()
	wantPrompt(p, cell, 4)
	if text := cell.MustText(); strings.Count(text, "The exact prompt") != 1 {
		p.t.Errorf("the next episode should replace the first:\n%s", text)
	}
	moveSlider(p, p.run("%episode hanabi", "Game 2"))
}

func testWidget(p tab) {
	cell := p.submit(p.enter(`import "github.com/janpfeifer/gonb/gonbui/widgets"
%%
clicks := widgets.Button("Press me").WithHtmlId("press").Done().Listen()
fmt.Println("listening")
<-clicks.C
fmt.Println("pressed", 6*7)`))
	p.await(cell, ".jp-OutputArea-output", "listening")
	// The button is in the page a moment before its handler is.
	within(patience/10, func() bool {
		cell.MustElement("#press").MustClick()
		return strings.Contains(cell.MustText(), "pressed 42")
	})
	p.finish(cell, "pressed 42")
}

func testInterruptAndRestart(p tab) {
	p.run(`const kept = "remembered"`)
	for _, print := range []string{"Println(1)", `Print("x")`} {
		cell := p.submit(p.enter("%%\nfor { fmt." + print + " }"))
		p.await(cell, ".jp-OutputArea", "A cell shows at most")
		p.menu("Kernel", "Interrupt Kernel")
		p.finish(cell, "signal: interrupt")
	}
	p.run("%%\nfmt.Println(kept)", "remembered")

	restart(p)
	p.run("%%\nfmt.Println(kept)", "undefined: kept")
	p.run("%%\nfmt.Println(stats.ArgMax([]float64{0, 0, 1}) * 21)", "42")
}

func restart(p tab) {
	p.menu("Kernel", "Restart Kernel…")
	p.MustElement(".jp-Dialog .jp-mod-accept").MustClick()
	p.MustWait(`() => !document.querySelector(".jp-Dialog")`)
	p.awaitIdle()
}

func testCompletion(p tab) {
	for _, c := range []struct{ typed, offered string }{
		{"%re", "%recordings"},
		{"%%\nstats.B", "Bootstrap"},
		{"%%\nvar b strings.Builder\nb.", "WriteRune"},
	} {
		cell := p.enter(c.typed)
		// JupyterLab gives up on a slow answer, as gopls's first may be.
		within(patience, func() bool {
			p.Keyboard.MustType(input.Tab)
			return within(10*time.Second, func() bool { return p.MustHasR(".jp-Completer-item", c.offered) })
		})
		p.MustElementR(".jp-Completer-item", c.offered).MustClick()
		p.await(cell, ".cm-content", c.offered)
		p.KeyActions().Press(input.ControlLeft).Type(input.KeyA).MustDo()
		p.Keyboard.MustType(input.Backspace)
	}
}
