package endtoend_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/go-rod/rod"

	"beliefscope/analysis/chart"
	"beliefscope/kernelext/lab"
)

// widestChart leaves room for its menu in the output area of a window of 1,280 pixels.
const widestChart = 786

func draw(t *testing.T, page *rod.Page, c chart.Chart) {
	spec, err := c.VegaLite()
	if err != nil {
		t.Fatal(err)
	}
	page.MustEval(`async spec => {
		document.body.innerHTML = "<div id=chart></div>";
		window.view = new vega.View(vega.parse(vegaLite.compile(spec).spec), {renderer: "svg", container: "#chart", hover: true});
		await view.tooltip((_, event, item, value) => { window.tip = JSON.stringify(value) }).runAsync();
	}`, spec)
}

func TestChartsFitAndAnswerThePointer(t *testing.T) {
	page := vegaPage(t)
	cells := chart.Layer{Mark: chart.Heat}
	for i := range 24 {
		cells.Points = append(cells.Points, chart.Point{Category: fmt.Sprint("column ", i%8), Row: "a row with a long name", Value: 0.25 + float64(i), Facet: fmt.Sprint(i / 8)})
	}
	draw(t, page, chart.Chart{Layers: []chart.Layer{cells}, Facets: chart.Facets{Columns: 2}, Shade: chart.Shade{Title: "gain"}})
	if width := page.MustElement("svg").MustShape().Box().Width; width > widestChart {
		t.Errorf("the chart is %g pixels wide", width)
	}
	page.MustElement(".mark-text.role-mark text").MustHover()
	if tip := page.MustEval(`() => window.tip`).Str(); !strings.Contains(tip, "column 0") || !strings.Contains(tip, "0.25") {
		t.Errorf("over a cell's number, the tooltip is %q", tip)
	}

	draw(t, page, chart.Chart{Layers: []chart.Layer{chart.XY(chart.Lines, "", []float64{0, 1}, []float64{0, 1})}})
	for _, ctrl := range []bool{false, true} {
		got := page.MustEval(`async ctrlKey => {
			const before = document.querySelector("svg").innerHTML, at = {clientX: 200, clientY: 60};
			const wheel = new WheelEvent("wheel", {...at, ctrlKey, deltaY: 200, bubbles: true, cancelable: true});
			document.elementFromPoint(at.clientX, at.clientY).dispatchEvent(wheel);
			await view.runAsync();
			return {zoomed: document.querySelector("svg").innerHTML !== before, scrolled: !wheel.defaultPrevented};
		}`, ctrl)
		if got.Get("zoomed").Bool() != ctrl || got.Get("scrolled").Bool() == ctrl {
			t.Errorf("the wheel, with Ctrl %v: %v", ctrl, got)
		}
	}
}

func TestEveryChartSavedInANotebookFitsTheOutputArea(t *testing.T) {
	page := vegaPage(t)
	paths, err := lab.FindNotebooks("../../notebooks")
	if err != nil {
		t.Fatal(err)
	}
	charts := 0
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range page.MustEval(`text => Promise.all(JSON.parse(text).cells.flatMap(cell => cell.outputs ?? [])
			.flatMap(({data = {}}) => [data["application/vnd.vegalite.v5+json"] ?? [], [data["text/html"]].flat().join("").match(/(?<=value=")H4sI[^"]*/g) ?? []].flat())
			.map(async spec => {
				if (typeof spec === "string") { // folded
					const bytes = Uint8Array.from(atob(spec), c => c.charCodeAt(0));
					spec = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
				}
				const svg = await new vega.View(vega.parse(vegaLite.compile(spec).spec), {renderer: "none"}).toSVG();
				return {title: spec.description ?? "", width: +svg.match(/ width="(\d+)/)[1]};
			}))`, string(text)).Arr() {
			if charts++; c.Get("width").Int() > widestChart {
				t.Errorf("%s: %v", path, c)
			}
		}
	}
	if charts < 100 {
		t.Errorf("only %d charts were found", charts)
	}
}

func TestWordsAreDrawnAsTheKernelSendsThem(t *testing.T) {
	words := chart.Layer{Mark: chart.Words, Points: []chart.Point{{Label: "first", Value: 1}, {Label: "second", Value: 2}}}
	spec, err := chart.Chart{Layers: []chart.Layer{words}}.VegaLite()
	if err != nil {
		t.Fatal(err)
	}
	svg := vegaPage(t).MustEval(`async spec => {
		const sent = JSON.parse(JSON.stringify(spec).replaceAll("[]", "null"));
		return new vega.View(vega.parse(vegaLite.compile(sent).spec), {renderer: "none"}).toSVG();
	}`, spec).Str()
	if !strings.Contains(svg, ">second<") || strings.Contains(svg, "role-axis") {
		t.Errorf("the words are missing, or have an axis: %.300s", svg)
	}
}
