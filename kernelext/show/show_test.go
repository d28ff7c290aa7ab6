package show

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-gota/gota/dataframe"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/frame"
)

// capture returns what f shows.
func capture(f func()) (shown []bundle) {
	defer func(original func(bundle)) { send = original }(send)
	send = func(b bundle) { shown = append(shown, b) }
	f()
	return shown
}

func joined(shown []bundle, mediaType protocol.MIMEType) string {
	var all []string
	for _, b := range shown {
		if text, ok := b[mediaType].(string); ok {
			all = append(all, text)
		}
	}
	return strings.Join(all, "\n")
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", part, text)
		}
	}
}

func TestMustEndsWithOneLine(t *testing.T) {
	if os.Getenv("SHOW_TEST_FAIL") != "" {
		Must(0, errors.New("no such recording"))
		return
	}
	cmd := exec.Command(os.Args[0], "-test.run=^TestMustEndsWithOneLine$")
	cmd.Env = append(os.Environ(), "SHOW_TEST_FAIL=1")
	output, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != 1 || string(output) != "Error: no such recording\n" {
		t.Errorf("exit %d, output %q", cmd.ProcessState.ExitCode(), output)
	}
}

// Each of these would make a chart vanish while its cell succeeds.
func TestChartBundleReachesJupyterLab(t *testing.T) {
	b := capture(func() {
		Chart(chart.Chart{Layers: []chart.Layer{chart.XY(chart.Lines, "a", []float64{1, 2}, []float64{math.NaN(), 1})}})
	})[0]
	if _, ok := b[vegaLiteType].(map[string]any); !ok || b[protocol.MIMETextHTML] != nil {
		t.Errorf("the bundle is %v", b)
	}
	if err := gob.NewEncoder(new(bytes.Buffer)).Encode(protocol.DisplayData{Data: b}); err != nil {
		t.Error(err)
	}
}

func TestFrameIsTruncatedAndEscaped(t *testing.T) {
	texts, numbers := make([]string, 1000), make([]float64, 1000)
	texts[0], texts[1], texts[500] = "<script>alert(1)</script>", `"><b>`+strings.Repeat("long ", 500), "middle"
	numbers[0], numbers[1], numbers[2], numbers[999] = 0.123456, math.NaN(), 2e-7, 12.5
	shown := capture(func() { Frame(Must(frame.New(frame.Column("<i>", texts), frame.Column("x", numbers)))) })
	markup := joined(shown, protocol.MIMETextHTML)
	wantInOrder(t, markup, "&lt;i&gt;", "&lt;script&gt;", ">0.12<", `title="&#34;&gt;&lt;b&gt;`, ">–<", ">2e-07<", ">…<", ">12.50<", "1000 rows, 2 columns")
	for _, unwanted := range []string{"<script", "<b>", "<i>", "middle"} {
		if strings.Contains(markup, unwanted) {
			t.Errorf("the table holds %q", unwanted)
		}
	}
}

type result struct{}

func (result) Warnings() []string         { return []string{"few episodes"} }
func (result) Chart() chart.Chart         { return chart.Chart{Title: "first"} }
func (result) Charts() []chart.Chart      { return []chart.Chart{{Title: "second"}} }
func (result) Verdict() string            { return "inconclusive" }
func (result) String() string             { return "unused" }
func (result) Frame() dataframe.DataFrame { return Must(frame.New(frame.Column("score", []int{7}))) }

func TestValueShowsWhatIsOffered(t *testing.T) {
	text := joined(capture(func() { Value(result{}); Value([]int{1, 2}) }), protocol.MIMETextPlain)
	wantInOrder(t, text, "Warning: few episodes", "first", "second", "inconclusive", "score", "7", "[1 2]")
	if strings.Contains(text, "unused") {
		t.Error("String was shown beside a verdict")
	}
}
