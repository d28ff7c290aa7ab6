package show

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/frame"
	"beliefscope/data"
	"beliefscope/internal/column"
	"beliefscope/internal/list"
)

// How much of a frame is shown.
const (
	wholeRows  = 20 // a longer frame shows only endRows at each end
	endRows    = 5
	foldedRows = 64
	maxColumns = 20
	maxCell    = 60 // characters; more of the text is in the cell's tooltip
	maxTooltip = 500
)

// Frame shows a frame as a table. Of more than 20 rows it shows the first and
// last five, and of more than 20 columns the first 20. Numbers are rounded for
// display only, and a missing value is a dash.
func Frame(df dataframe.DataFrame) { frameTable(df, wholeRows).show() }

// Head shows the first n rows of a frame, however many that is.
func Head(df dataframe.DataFrame, n int) {
	Check(df.Err)
	tableOf(df, list.UpTo(min(max(n, 0), df.Nrow()))).show()
}

// Recordings lists the recordings that open by name.
func Recordings() {
	var names, experiments, sources, models, notes []string
	var episodes, rows []int
	for _, e := range Must(data.List()) {
		if e.Err != nil {
			notes = append(notes, e.Err.Error())
			continue
		}
		notes = append(notes, e.Warnings()...)
		m := e.Manifest
		m.Source += m.Qualifier()
		if m.Status == data.StatusPartial {
			m.Source += ", partial"
		}
		names, experiments = append(names, e.Name), append(experiments, m.Experiment)
		sources, models = append(sources, m.Source), append(models, m.Model.Name)
		episodes, rows = append(episodes, m.Recorded), append(rows, m.Rows)
	}
	warn(notes...)
	if len(names) == 0 {
		plain("No recordings were found. Make one with `beliefscope record` or `beliefscope import`, and put it in ./recordings.")
		return
	}
	Head(Must(frame.New(
		frame.Column("name", names), frame.Column("experiment", experiments), frame.Column("source", sources),
		frame.Column("model", models), frame.Column("episodes", episodes), frame.Column("rows", rows),
	)), len(names))
}

// elided stands for the rows that are left out.
const elided = -1

func frameTable(df dataframe.DataFrame, most int) page {
	Check(df.Err)
	rows := list.UpTo(df.Nrow())
	if len(rows) > most {
		rows = slices.Replace(rows, endRows, len(rows)-endRows, elided)
	}
	return tableOf(df, rows)
}

func tableOf(df dataframe.DataFrame, rows []int) page {
	names := df.Names()
	t := table{header: names[:min(len(names), maxColumns)], rows: make([][]string, len(rows))}
	for _, name := range t.header {
		s := df.Col(name)
		t.numeric = append(t.numeric, s.Type() == series.Int || s.Type() == series.Float)
		for i, cell := range cells(s, rows) {
			t.rows[i] = append(t.rows[i], cell)
		}
	}
	p := t.page()
	if len(rows) != df.Nrow() || len(names) > maxColumns || len(rows) == 0 {
		note := count(df.Nrow(), "row") + ", " + count(len(names), "column")
		if len(names) > maxColumns {
			note += ". Not shown: " + oneLine(strings.Join(names[maxColumns:], ", "), maxTooltip)
		}
		p.add(paragraph(note, mutedStyle))
	}
	return p
}

// cells writes some rows of a column. Its fractions share a number of decimals, so that they line up.
func cells(s series.Series, rows []int) []string {
	largest, decimals := 0.0, 0
	for _, row := range rows {
		if row != elided && s.Type() == series.Float && !s.Elem(row).IsNA() && !math.IsInf(s.Elem(row).Float(), 0) {
			_, fraction, _ := strings.Cut(strconv.FormatFloat(s.Elem(row).Float(), 'f', -1, 64), ".")
			largest, decimals = max(largest, math.Abs(s.Elem(row).Float())), max(decimals, len(fraction))
		}
	}
	if largest > 0 {
		decimals = min(decimals, max(1, min(3, 4-int(math.Ceil(math.Log10(largest))))))
	}
	texts := make([]string, len(rows))
	for i, row := range rows {
		if row == elided {
			texts[i] = "…"
			continue
		}
		e := s.Elem(row)
		switch size := math.Abs(e.Float()); {
		case e.IsNA():
			texts[i] = "–"
		case s.Type() != series.Float:
			texts[i] = e.String()
		case size != 0 && size < math.Pow10(-decimals) || size >= 1e15 || largest > 0 && largest < 0.01:
			texts[i] = column.Brief(e)
		default:
			texts[i] = strconv.FormatFloat(e.Float(), 'f', decimals, 64)
		}
	}
	return texts
}

// oneLine makes line breaks visible, and cuts text to n characters.
func oneLine(text string, n int) string {
	var runes []rune
	for _, r := range text {
		switch {
		case len(runes) == n:
			return string(runes[:n-1]) + "…"
		case r == '\n':
			r = '↵'
		case unicode.IsControl(r):
			r = ' '
		}
		runes = append(runes, r)
	}
	return string(runes)
}

// A table is text in rows and columns.
type table struct {
	header  []string
	rows    [][]string
	numeric []bool // by column: set to the right
}

func (t table) page() page {
	var markup, text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	line := func(tag string, cells []string) {
		markup.WriteString("<tr>")
		short := make([]string, len(cells))
		for i, cell := range cells {
			short[i] = oneLine(cell, maxCell)
			attributes := "" // Jupyter sets cells to the right
			if !t.numeric[i] {
				attributes = ` style="text-align:left;white-space:nowrap"`
			}
			if long := oneLine(cell, maxTooltip); long != short[i] {
				attributes += ` title="` + escape(long) + `"`
			}
			fmt.Fprintf(&markup, "<%s%s>%s</%[1]s>", tag, attributes, escape(short[i]))
		}
		markup.WriteString("</tr>")
		fmt.Fprintln(columns, strings.Join(short, "\t"))
	}
	markup.WriteString(`<table style="margin:4px 0"><thead>`)
	line("th", t.header)
	markup.WriteString("</thead><tbody>")
	for _, row := range t.rows {
		line("td", row)
	}
	markup.WriteString("</tbody></table>")
	_ = columns.Flush() // a strings.Builder cannot fail
	return page{markup.String(), text.String()}
}
