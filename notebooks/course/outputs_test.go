package course_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"beliefscope/analysis/stats"
	"beliefscope/kernelext/lab"
)

// outputs is what a lesson shows its reader.
type outputs struct {
	t      *testing.T
	text   string
	charts map[string]string // Vega-Lite, by the text that stands in for the chart
}

func outputsOf(t *testing.T, cells []lab.Cell) outputs {
	o := outputs{t: t, charts: map[string]string{}}
	for _, cell := range cells {
		o.text += cell.Text()
		for _, output := range cell.Outputs {
			if spec := output.Data["application/vnd.vegalite.v5+json"]; spec != "" {
				o.charts[output.Data["text/plain"]] = spec
			}
		}
	}
	return o
}

// claim fails the test unless a statement in the lesson's prose holds.
func (o outputs) claim(statement string, holds bool) {
	o.t.Helper()
	if !holds {
		o.t.Errorf("the outputs do not show that %s", statement)
	}
}

// after reads the number, with its interval if it has one, that follows the
// last of some labels on one line. The first label starts the line.
func (o outputs) after(labels ...string) stats.Estimate {
	o.t.Helper()
	const number = `(-?\d+(?:\.\d+)?)`
	quoted := make([]string, len(labels))
	for i, label := range labels {
		quoted[i] = regexp.QuoteMeta(label)
	}
	pattern := `(?m)^` + strings.Join(quoted, ".*") + ` ` + number + `(?: \[` + number + `, ` + number + `\])?`
	found := regexp.MustCompile(pattern).FindAllStringSubmatch(o.text, -1)
	if len(found) != 1 {
		o.t.Fatalf("%d numbers follow %q in:\n%s", len(found), labels, o.text)
	}
	return stats.Estimate{Value: parse(found[0][1]), Low: parse(found[0][2]), High: parse(found[0][3])}
}

func (o outputs) value(labels ...string) float64 {
	o.t.Helper()
	return o.after(labels...).Value
}

// parse gives 0 for a number that is absent.
func parse(text string) float64 {
	x, _ := strconv.ParseFloat(text, 64)
	return x
}

// A curve holds the points of one series, in one panel and at one place of the slider.
type curve struct {
	x []float64
	y []stats.Estimate
}

// curves returns the given number of curves from the chart with a title: by
// panel, and within one in the order drawn. Reference lines are left out.
func (o outputs) curves(title string, count int) (curves []curve) {
	o.t.Helper()
	for description, text := range o.charts {
		var spec any
		if strings.Contains(description, title) && json.Unmarshal([]byte(text), &spec) == nil {
			curves = append(curves, curvesIn(spec)...)
		}
	}
	if len(curves) != count {
		o.t.Fatalf("the chart %q has %d curves, want %d", title, len(curves), count)
	}
	return curves
}

func curvesIn(spec any) (curves []curve) {
	switch spec := spec.(type) {
	case []any:
		for _, part := range spec {
			curves = append(curves, curvesIn(part)...)
		}
	case map[string]any:
		if data, found := spec["data"].(map[string]any); found {
			curves = split(rowsOf(data["values"]))
		}
		for _, key := range slices.Sorted(maps.Keys(spec)) {
			curves = append(curves, curvesIn(spec[key])...)
		}
	}
	return curves
}

// rowsOf reads a chart's data, which is a list of objects or else CSV.
func rowsOf(values any) (rows []map[string]string) {
	switch values := values.(type) {
	case []any:
		for _, object := range values {
			row := map[string]string{}
			for name, value := range object.(map[string]any) {
				row[name] = fmt.Sprint(value)
			}
			rows = append(rows, row)
		}
	case string:
		records, _ := csv.NewReader(strings.NewReader(values)).ReadAll()
		for i := 1; i < len(records); i++ {
			row := map[string]string{}
			for j, name := range records[0] {
				row[name] = records[i][j]
			}
			rows = append(rows, row)
		}
	}
	return rows
}

func split(rows []map[string]string) (curves []curve) {
	var keys []string
	for _, row := range rows {
		key := row["series"] + " " + row["step"]
		if !slices.Contains(keys, key) {
			keys, curves = append(keys, key), append(curves, curve{})
		}
		c := &curves[slices.Index(keys, key)]
		c.x = append(c.x, parse(row["x"]))
		c.y = append(c.y, stats.Estimate{Value: parse(row["y"]), Low: parse(row["low"]), High: parse(row["high"])})
	}
	return slices.DeleteFunc(curves, func(c curve) bool { return len(c.x) < 2 })
}

func (c curve) values() []float64 {
	values := make([]float64, len(c.y))
	for i, e := range c.y {
		values[i] = e.Value
	}
	return values
}

// within reports whether every estimate's value lies from low to high.
func within(low, high float64, estimates ...stats.Estimate) bool {
	return !slices.ContainsFunc(estimates, func(e stats.Estimate) bool { return e.Value < low || e.Value > high })
}
