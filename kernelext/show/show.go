package show

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"html"
	"os"
	"runtime/debug"
	"strings"

	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"beliefscope/analysis/chart"
)

// Must returns value. If err is not nil it ends the cell with the error's
// message, and no stack trace.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Check is [Must] for a call that returns only an error.
func Check(err error) {
	if err == nil {
		return
	}
	heading := "Error:"
	if bytes.Contains(debug.Stack(), []byte("\nmain.init()")) {
		heading = "Error in a top-level var:" // the kernel adds the remedy
	}
	fmt.Fprintln(os.Stderr, heading, err)
	os.Exit(1)
}

// A bundle is one output in several media types, of which a viewer picks the richest.
type bundle = map[protocol.MIMEType]any

const vegaLiteType = "application/vnd.vegalite.v5+json"

func init() {
	gob.Register(map[string]any{})
	gob.Register([]any{})
}

var send = func(b bundle) {
	if !gonbui.IsNotebook {
		fmt.Println(b[protocol.MIMETextPlain])
		return
	}
	gonbui.SendData(&protocol.DisplayData{Data: b})
	gonbui.Sync() // or the program may end before GoNB has read it
	Check(gonbui.Error())
}

// A page is the same content as HTML and as plain text.
type page struct{ html, plain string }

func (p page) show() { send(p.bundle()) }

func (p page) bundle() bundle {
	// The class keeps MathJax from reading dollar signs as mathematics.
	return bundle{
		protocol.MIMETextHTML:  `<div class="mathjax_ignore tex2jax_ignore">` + p.html + "</div>",
		protocol.MIMETextPlain: strings.TrimRight(p.plain, "\n"),
	}
}

func (p *page) add(q page) {
	p.html += q.html
	p.plain += q.plain
}

func escape(text string) string { return html.EscapeString(strings.ToValidUTF8(text, "\uFFFD")) }

// paragraph keeps the line breaks of text. Styles are inline, since JupyterLab
// strips style sheets from untrusted notebooks.
func paragraph(text, style string) page {
	return page{`<div style="white-space:pre-wrap;margin:4px 0;` + style + `">` + escape(text) + "</div>", text + "\n"}
}

const (
	mutedStyle  = "color:#808890"
	calloutEdge = "padding:4px 10px;border-left:3px solid "
)

// verbatim shows text exactly. A browser drops one newline after <pre>.
func verbatim(text string) page {
	return page{`<pre style="white-space:pre-wrap;word-break:normal;margin:4px 0;` + calloutEdge + "#8c959f\">\n" + escape(text) + "</pre>", text + "\n"}
}

func warn(warnings ...string) {
	if len(warnings) > 0 {
		cautions(warnings).show()
	}
}

func cautions(warnings []string) (p page) {
	for _, w := range warnings {
		p.add(paragraph("Warning: "+w, calloutEdge+"#e69f00"))
	}
	if len(warnings) > 3 {
		p = folded(count(len(warnings), "warning"), false, p)
	}
	return p
}

// Text shows plain text, formatted as by fmt.Sprintf. Unlike printing, it
// keeps its place among charts and tables.
func Text(format string, args ...any) {
	plain(fmt.Sprintf(format, args...))
}

func plain(text string) { send(textBundle(text)) }

func textBundle(text string) bundle {
	return bundle{protocol.MIMETextPlain: strings.TrimRight(text, "\n")}
}

// Markdown shows text as Markdown. Use it for your own prose, and [Text] for
// anything that a model wrote.
func Markdown(text string) {
	send(bundle{protocol.MIMETextMarkdown: text, protocol.MIMETextPlain: text})
}

// Chart shows a chart that can be hovered, zoomed and filtered. A picture of
// it is saved too, for viewers that cannot run Vega-Lite. In JupyterLab, a click
// on a point shows its episode, if the chart knows the recording: see [chart.Chart.Of].
func Chart(c chart.Chart) { send(chartBundle(c)) }

func chartBundle(c chart.Chart) bundle {
	b := bundle{protocol.MIMETextPlain: describe(c)}
	b[vegaLiteType] = Must(c.VegaLite())
	if gonbui.IsNotebook {
		mediaType, picture, err := c.Preview()
		Check(err)
		b[protocol.MIMEType(mediaType)] = picture
		if mediaType == string(protocol.MIMEImageSVG) {
			b[protocol.MIMEImageSVG] = string(picture)
		}
	}
	return b
}

// describe stands in for a chart where only text can be shown.
func describe(c chart.Chart) string {
	points := 0
	for _, l := range c.Layers {
		points += len(l.Points)
	}
	title := c.Title
	if title == "" && c.X.Title != "" && c.Y.Title != "" {
		title = c.Y.Title + " by " + c.X.Title
	}
	lines := []string{strings.TrimSpace(fmt.Sprintf("[chart of %s] %s", count(points, "point"), title))}
	for _, line := range []string{c.Subtitle, c.Caption} {
		if line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func count(n int, thing string) string {
	if n == 1 {
		return "1 " + thing
	}
	return fmt.Sprintf("%d %ss", n, thing)
}
