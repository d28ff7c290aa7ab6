package endtoend_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod"

	"beliefscope/analysis/chart"
)

// labelled puts text in every place of a chart that takes some.
func labelled(text string) chart.Chart {
	tip := map[string]string{text: text}
	return chart.Chart{
		Title: text, Subtitle: text, Caption: text, Legend: text, Slider: chart.Slider{Title: text}, Horizontal: true,
		X: chart.Axis{Title: text}, Y: chart.Axis{Title: text},
		Layers: []chart.Layer{{Mark: chart.Bars, Points: []chart.Point{
			{Category: text, Series: text, Facet: text, Label: text, Tip: tip, Y: 1, Step: 1},
			{Category: "other", Series: "other", Facet: text, Y: 2, Step: 1},
		}}},
	}
}

// vegaPage is an empty page with Vega and Vega-Lite.
func vegaPage(t *testing.T) *rod.Page {
	page := newPage(t).Timeout(patience)
	for _, library := range []string{"vega-5*", "vega-lite-*"} {
		paths, _ := filepath.Glob("../internal/scripts/vendored/" + library + ".js.gz")
		file, err := os.Open(strings.Join(paths, ""))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		unzipped, err := gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
		script, _ := io.ReadAll(unzipped)
		if err := page.AddScriptTag("", string(script)); err != nil {
			t.Fatal(err)
		}
	}
	return page
}

func TestAnyLabelIsDrawn(t *testing.T) {
	page := vegaPage(t)
	labels := []string{"plain", "if", "datum", "null", `a"if"\`, "a.b[0]"}
	for _, name := range page.MustEval(`() => Object.getOwnPropertyNames(Object.prototype)`).Arr() {
		labels = append(labels, name.Str())
	}
	for _, label := range labels {
		spec, err := labelled(label).VegaLite()
		if err != nil {
			t.Fatal(err)
		}
		shown, err := page.Eval(`async (spec, label) => {
			const view = new vega.View(vega.parse(vegaLite.compile(spec).spec), {renderer: "none"});
			const svg = new DOMParser().parseFromString(await view.toSVG(), "image/svg+xml");
			return [...svg.querySelectorAll("text, tspan")].filter(e => !e.children.length && e.textContent.replace("\u200b", "") === label).length;
		}`, spec, label)
		if err != nil {
			t.Errorf("%s: %.200v", label, err)
			continue
		}
		// There are ten places, and a long label is broken across lines in one.
		if got := shown.Value.Int(); got < 10 && (len(label) < 12 || got < 9) {
			t.Errorf("%s is shown in only %d places", label, got)
		}
	}
}
