package notebooks_test

import (
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"
)

func testStartNotebook(t *testing.T, s *server) {
}

func testKernelExtension(t *testing.T, in installation, s *server) {
	in.writeNotebook(t, "scratch.ipynb", "")
	p := open(t, s.address("scratch.ipynb"))

	p.run("%nope", "unknown magic %nope")
	p.run("%help", "%episode NAME", "%goflags")
	//MAGICS

	testWidget(p)
	testInterruptAndRestart(p)

	// Only gopls knows a value's methods, and only a kernel started after it was built has it.
	if !strings.Contains(s.messages(), "Building gopls") || within(2*patience, func() bool { return strings.Contains(s.messages(), "gopls is ready") }) {
		p.Page = p.CancelTimeout().Timeout(patience)
		restart(p)
		testCompletion(p)
	} else {
		t.Errorf("gopls was not built:\n%s", s.messages())
	}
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
	cell := p.submit(p.enter("%%\nfmt.Println(\"asleep\")\ntime.Sleep(time.Hour)"))
	p.await(cell, ".jp-OutputArea-output", "asleep")
	p.menu("Kernel", "Interrupt Kernel")
	p.finish(cell, "signal: interrupt")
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
