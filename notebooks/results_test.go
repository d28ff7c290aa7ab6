package notebooks_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beliefscope/kernelext/lab"
)

const vegaLite = "application/vnd.vegalite.v5+json"

// results are what a cell tells its reader. They leave out stderr, which reports progress.
type results struct {
	printed string // apart from the displays, with which it may swap places
	shown   string // text and tables
	data    string // of the charts
	charts  int    // that are not folded
}

// resultsOf also checks that each chart has a static image, for viewers without Vega-Lite.
func resultsOf(t *testing.T, cell lab.Cell) (r results) {
	for _, output := range cell.Outputs {
		if output.Kind != "stderr" {
			r.printed += output.Text
		}
		for _, mime := range []string{"text/plain", "text/markdown", "text/html"} {
			r.shown += output.Data[mime] + "\n"
		}
		add := func(text io.Reader, err error) {
			var spec any
			if err == nil {
				err = json.NewDecoder(text).Decode(&spec)
			}
			if err != nil {
				t.Error(err)
			}
			r.data += dataIn(spec)
		}
		for _, packed := range foldedChart.FindAllStringSubmatch(output.Data["text/html"], -1) {
			add(gzip.NewReader(base64.NewDecoder(base64.StdEncoding, strings.NewReader(packed[1]))))
		}
		if output.Data[vegaLite] == "" {
			continue
		}
		add(strings.NewReader(output.Data[vegaLite]), nil)
		r.charts++
		if output.Data["image/svg+xml"] == "" && output.Data["image/png"] == "" {
			t.Errorf("a chart has no static image, in the cell\n%s", cell.Source)
		}
	}
	return r
}

// dataIn returns the rows of a specification's marks, and the tooltips that name their series.
// It leaves out the layers of labels, whose rows repeat those of the marks with a place on the screen.
func dataIn(spec any) (text string) {
	switch spec := spec.(type) {
	case []any:
		for _, part := range spec {
			text += dataIn(part)
		}
	case map[string]any:
		if spec["data"] != nil && strings.Contains(fmt.Sprint(spec["layer"]), "datum.ink") {
			return ""
		}
		for _, key := range slices.Sorted(maps.Keys(spec)) {
			if key == "data" || key == "tooltip" {
				text += fmt.Sprintln(spec[key])
			} else {
				text += dataIn(spec[key])
			}
		}
	}
	return text
}

var (
	foldedChart = regexp.MustCompile(`value="(H4sI[^"]*)"`)
	// varying matches a folded chart's packed forms, a duration, a temporary or cached file, and the address of a recording.
	varying = regexp.MustCompile(`(;base64,|value="H4sI)[^"]*|\b(\d+[hm])*\d+(\.\d+)?(ns|µs|ms|s)\b|(/tmp|\$BELIEFSCOPE_HOME)/[^\s"&<\\]*|#[0-9a-f]{12}\b`)
	token   = regexp.MustCompile(`[-+]?\d+(\.\d+)?(e[-+]\d+)?%?|\pL+|\S`)
)

// differs describes the first difference, or is empty.
func (r results) differs(fresh results) string {
	// Rounding may move the last printed digit of a fraction or a percentage. A count is exact.
	lastDigit := func(number string) float64 {
		if _, decimals, found := strings.Cut(strings.TrimSuffix(number, "%"), "."); found || strings.HasSuffix(number, "%") {
			return 1.01 * math.Pow10(-len(decimals))
		}
		return 0
	}
	return firstDifference(r.printed+r.shown, fresh.printed+fresh.shown, lastDigit) +
		firstDifference(r.data, fresh.data, func(string) float64 { return 1e-4 })
}

// firstDifference compares words exactly, and numbers to within the lesser of their slacks or 1 part in 10,000.
func firstDifference(saved, fresh string, slack func(number string) float64) string {
	tokens := func(text string) []string {
		return append(token.FindAllString(varying.ReplaceAllString(text, "…"), -1), "(end)")
	}
	was, now := tokens(saved), tokens(fresh)
	for i := range min(len(was), len(now)) {
		a, errA := strconv.ParseFloat(strings.TrimSuffix(was[i], "%"), 64)
		b, errB := strconv.ParseFloat(strings.TrimSuffix(now[i], "%"), 64)
		allowed := min(slack(was[i]), slack(now[i]))
		if allowed > 0 {
			allowed = max(allowed, 1e-4*math.Abs(a))
		}
		if was[i] != now[i] && (errA != nil || errB != nil || !(math.Abs(a-b) <= allowed)) {
			return fmt.Sprintf("after %q it holds %s, and a run gives %s. ", strings.Join(was[max(i-20, 0):i], " "), was[i], now[i])
		}
	}
	return ""
}

func TestStaleOutputsAreFound(t *testing.T) {
	text := func(text string) lab.Output { return lab.Output{Kind: "stdout", Text: text} }
	table := func(cell string) lab.Output {
		return lab.Output{Kind: "display", Data: map[string]string{"text/html": "<td>" + cell + "</td>"}}
	}
	chart := func(values string) lab.Output {
		return lab.Output{Kind: "display", Data: map[string]string{"image/png": "x", vegaLite: `{"layer": [{"data": {"values": ` + values + `}}]}`}}
	}
	folded := func(values string) lab.Output {
		var packed bytes.Buffer
		zipped := gzip.NewWriter(&packed)
		if _, err := io.WriteString(zipped, chart(values).Data[vegaLite]); err != nil || zipped.Close() != nil {
			t.Fatal(err)
		}
		return table(`<button value="` + base64.StdEncoding.EncodeToString(packed.Bytes()) + `">`)
	}
	for _, c := range []struct {
		saved, fresh lab.Output
		stale        bool
	}{
		{text("accuracy 0.712"), text("accuracy  0.713"), false},
		{text("gain -0.00, 54%"), text("gain 0.00, 55%"), false},
		{text("took 1.2s in /tmp/a1/x"), text("took 1m30s in /tmp/b22/x"), false},
		{text("accuracy 0.712"), text("accuracy 0.714"), true},
		{text("gain 0.20"), text("gain -0.20"), true},
		{text("n = 80000"), text("n = 80001"), true},
		{text("agrees"), text("disagrees"), true},
		{text("one"), text("one more"), true},
		{table("0.50"), table("0.53"), true},
		{chart(`"x,y\n1,0.7123456\n"`), chart(`"x,y\n1,0.7123461\n"`), false},
		{chart(`[{"y": 0}]`), chart(`[{"y": 1e-9}]`), false},
		{chart(`"x,y\n1,0.712\n"`), chart(`"x,y\n1,0.713\n"`), true},
		{chart(`[{"y": 0.5}]`), chart(`[{"y": 0.6}]`), true},
		{folded(`[{"y": 0}]`), folded(`[{"y": 1e-9}]`), false},
		{folded(`[{"y": 0.5}]`), folded(`[{"y": 0.6}]`), true},
		{chart(`[{"y": 0.5}]`), text(""), true},
	} {
		was, now := resultsOf(t, lab.Cell{Outputs: []lab.Output{c.saved}}), resultsOf(t, lab.Cell{Outputs: []lab.Output{c.fresh}})
		if got := was.differs(now); (got != "") != c.stale {
			t.Errorf("%v against %v: got %q, want stale to be %v", c.saved, c.fresh, got, c.stale)
		}
	}
}
