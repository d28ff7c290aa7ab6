package endtoend_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"beliefscope/data"
	"beliefscope/kernelext/lab"
)

// clickable shows a chart of Hanabi's rows with the step on an axis, and a folded one of steering.
const clickable = `%%
rec := show.Must(data.Open("hanabi"))
told := show.Must(show.Must(rec.Where("condition", "told")).Where("episode", 1))
c := show.Must(chart.FromFrame(told.Frame(), chart.Dots, chart.Columns{X: "step", Y: "seat"}))
show.Chart(c.Of(rec))
effects := show.Must(belief.Intervention{Condition: "steered", Direction: "probe", Dose: 4}.Effects(show.Must(data.Open("matrix-steering"))))
show.Folded("Steering", effects[:1].Chart())`

// checkClicks clicks a point of each of those charts with the mouse, and checks the row that opens.
func checkClicks(p tab, within *rod.Element) {
	for i, kind := range []struct{ recording, column, value string }{{"hanabi", "condition", "told"}, {"matrix-steering", "dose", "4"}} {
		if i == 1 {
			p.await(within, "summary", "^Steering").MustClick()
		}
		chart := p.await(within, strings.Repeat("details[open] ", i)+".vega-embed .marks", "^")
		id := pointAt(p, chart)
		p.Mouse.MustClick("left")
		rec, err := data.Open("../../data/recordings/" + kind.recording)
		if err == nil {
			rec, err = rec.Where("id", id)
		}
		if err != nil {
			p.t.Fatal(err)
		}
		want, _ := rec.Prompt(0)
		values, _ := rec.Strings(kind.column)
		pane := p.await(within, ".beliefscope-episode:not([aria-busy=true])", "of "+kind.recording)
		open := pane.MustEval(`() => [...this.querySelectorAll("[data-id] > details[open]")].filter(d => !d.closest("details:not([open])"))
			.map(d => [d.parentElement.dataset.id, d.textContent])`).Arr()
		if len(open) != 1 || open[0].Get("0").Str() != id || !strings.Contains(open[0].Get("1").Str(), want) || values[0] != kind.value {
			p.t.Errorf("the row %s of %s, whose %s is %v, opens as %.600v", id, kind.recording, kind.column, values, open)
		}
		p.await(pane, "button", "Close").MustClick()
	}
}

// pointAt moves the pointer over a chart until a tooltip names a row, and returns its id.
func pointAt(p tab, chart *rod.Element) string {
	chart.MustScrollIntoView()
	at := chart.MustEval(`async () => {
		const box = this.getBoundingClientRect()
		document.querySelector("#vg-tooltip-element")?.classList.remove("visible")
		for (let y = box.top; y < box.bottom; y += 5) for (let x = box.right - 1; x > box.left; x -= 5) {
			const target = document.elementFromPoint(Math.floor(x), Math.floor(y))
			target?.dispatchEvent(new PointerEvent("pointermove", {clientX: Math.floor(x), clientY: Math.floor(y), bubbles: true}))
			if (/id\u200b/.test(document.querySelector("#vg-tooltip-element.visible")?.textContent)) return [Math.floor(x), Math.floor(y)]
		}
	}`)
	if at.Nil() {
		p.t.Fatal("the chart has no point that opens a row")
	}
	x, y := at.Get("0").Num(), at.Get("1").Num()
	p.Mouse.MustMoveTo(x, y+1).MustMoveTo(x, y)
	return p.MustElementR("#vg-tooltip-element.visible tr", "^id").MustElement(".value").MustText()
}

func testSharedPage(t *testing.T, in installation) {
	nb := lab.Notebook{Cells: []lab.Cell{
		{Type: "markdown", Source: `$\frac{a*b}{c}$ and $q^*$ ![a dot](dot.svg) <script>document.title = "ran"</script>`},
		{Type: "code", Source: clickable},
		{Type: "code", Source: "%%\nshow.Chart(chart.Chart{Title: `</script><b id=markup>`, Layers: []chart.Layer{chart.Baseline(`$x$`, 1)}})\nshow.Text(`<b id=markup>$y$`)"},
	}}
	dot := `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`
	if err := os.WriteFile(filepath.Join(in.dir, "dot.svg"), []byte(dot), 0o644); err != nil {
		t.Fatal(err)
	}
	if err := nb.Write(filepath.Join(in.dir, "shared.ipynb")); err != nil {
		t.Fatal(err)
	}
	if out, err := in.command("run", "shared.ipynb", "--html", "--out", "pages").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	page := newPage(t).Timeout(patience)
	if err := (proto.NetworkEmulateNetworkConditions{Offline: true}).Call(page); err != nil {
		t.Fatal(err)
	}
	page.MustNavigate("file://" + filepath.Join(in.dir, "pages", "shared.html")).MustElement("body[data-drawn]")
	got := page.MustEval(`() => JSON.stringify([document.title, document.querySelector("img[alt='a dot']").naturalWidth, !!document.querySelector("#markup"),
		document.querySelector("math mfrac")?.textContent, document.querySelector("math msup")?.textContent, document.querySelectorAll("math").length])`).Str()
	if want := `["shared",7,false,"a∗bc","q∗",2]`; got != want {
		t.Errorf("the title, image, markup and formulas are %s, want %s", got, want)
	}
	checkClicks(tab{page, t}, page.MustElement("body"))
}
