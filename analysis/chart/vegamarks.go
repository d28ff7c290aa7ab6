package chart

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"

	"beliefscope/internal/column"
)

// rounded keeps seven digits of v, which is more than a screen can show.
func rounded(v float64) float64 {
	short, _ := strconv.ParseFloat(strconv.FormatFloat(v, 'g', 7, 64), 64)
	return short
}

// inline returns rows as Vega-Lite data. Many rows go as CSV text, a tenth
// the size of objects in a saved notebook.
func inline(rows []object) object {
	if len(rows) <= 12 {
		return object{"values": listOf(rows)}
	}
	parse := object{}
	for _, row := range rows {
		for name, v := range row {
			if _, isText := v.(string); isText {
				parse[name] = "string"
			} else {
				parse[name] = "number"
			}
		}
	}
	columns := slices.Sorted(maps.Keys(parse))
	var b strings.Builder
	out := csv.NewWriter(&b)
	_ = out.Write(columns) // a strings.Builder cannot fail
	cells := make([]string, len(columns))
	for _, row := range rows {
		for i, name := range columns {
			cells[i] = ""
			if v, ok := row[name]; ok {
				cells[i] = fmt.Sprint(v)
			}
		}
		_ = out.Write(cells)
	}
	out.Flush()
	return object{"values": b.String(), "format": object{"type": "csv", "parse": parse}}
}

// A drawing collects the Vega-Lite marks of one group. Its fields x and y are
// those of the chart, which swap channels when it is horizontal.
type drawing struct {
	*plan
	panel *panel
	group
	marks list
	// recordings are the addresses that the rows' field "source" counts in.
	recordings names
}

// linkTips are the tips by which a point names its row.
var linkTips = []string{"episode", "step", "id"}

// opens reports whether a click on the point shows an episode.
func (pt *Point) opens() bool { return pt.Recording != "" && pt.Tip["episode"] != "" }

// at maps the channels x, y, x2 and y2, in that order, to fields.
func (d *drawing) at(fields ...string) object {
	channels := []string{"x", "y", "x2", "y2"}
	if d.Horizontal {
		channels = []string{"y", "x", "y2", "x2"}
	}
	encoding := object{}
	for i, name := range fields {
		switch {
		case name == "":
		case i < 2:
			encoding[channels[i]] = object{"field": name, "type": "quantitative"}
		default:
			encoding[channels[i]] = object{"field": name}
		}
	}
	return encoding
}

// add appends a mark, for the rows that pass filter. It fades when other
// series are chosen in the legend.
func (d *drawing) add(mark, encoding object, opacity float64, filter string) {
	mark["clip"], mark["aria"] = true, false
	if tooltip, ok := mark["tooltip"]; ok { // beside a selection, only an encoded tooltip makes a mark answer the pointer
		encoding["tooltip"] = object{"value": tooltip}
		delete(mark, "tooltip")
		if len(d.recordings.list) > 0 {
			mark["cursor"] = "pointer"
		}
	}
	encoding["opacity"] = object{"value": opacity}
	if slices.ContainsFunc(d.keys, func(k key) bool { return k.name != "" }) {
		encoding["opacity"] = object{"condition": object{"param": "chosen", "value": opacity}, "value": opacity / 10}
	}
	layer := object{"mark": mark, "encoding": encoding}
	if filter != "" {
		layer["transform"] = list{object{"filter": filter}}
	}
	d.marks = append(d.marks, layer)
}

// layer returns the marks added so far, over rows.
func (d *drawing) layer(rows []object) object {
	layer := object{"data": inline(rows), "layer": d.marks}
	if d.sliding {
		layer["transform"] = list{object{"filter": "datum.step === step"}}
	}
	d.marks = nil
	return layer
}

// precise rounds v unless the scale is so narrow that the lost digits would show.
func (s *scale) precise(v float64) float64 {
	if s.hi-s.lo < 1e-2*max(s.hi, -s.lo) {
		return v
	}
	return rounded(v)
}

func (d *drawing) row(it item, x, y float64) object {
	row := object{"series": it.key, "x": d.panel.x.precise(x), "y": d.panel.y.precise(y)}
	if d.sliding {
		row["step"] = it.Step
	}
	return row
}

func (d *drawing) rows(tips []string) []object {
	pn := d.panel
	lone := map[int]int{}
	for _, it := range d.items {
		lone[it.band]++
	}
	var rows []object
	for _, it := range d.items {
		var row object
		if d.Mark.isRule() {
			x1, y1, x2, y2, _ := pn.ends(d.Mark, it)
			row = d.row(it, x1, y1)
			row["x2"], row["y2"] = pn.x.precise(x2), pn.y.precise(y2)
		} else {
			row = d.row(it, it.x, it.y)
		}
		switch d.Mark {
		case Lines:
			row["run"], row["marked"] = it.run, 0
			if it.marked {
				row["marked"] = 1
			}
			if it.interval && lone[it.band] > 1 {
				row["band"] = it.band
			}
		case Bars:
			row["x1"], row["x2"], row["y2"] = pn.x.precise(it.x-it.half), pn.x.precise(it.x+it.half), pn.floor()
		case Heat:
			row["x"], row["x2"], row["y"], row["y2"] = it.x-0.5, it.x+0.5, it.y-0.5, it.y+0.5
		case Words:
			row["x"], row["x2"], row["y"], row["y2"] = rounded(it.x-it.half), rounded(it.x+it.half), rounded(it.y-wordRise), rounded(it.y+wordRise)
		}
		if it.interval {
			row["low"], row["high"] = pn.y.precise(it.Low), pn.y.precise(it.High)
		}
		if it.opens() {
			row["source"] = d.recordings.add(it.Recording)
		}
		if d.isShaded() && finite(it.Value) {
			row["value"] = d.shade.precise(it.Value)
		}
		texts := map[string]string{"label": it.Label, "category": it.Category, "row": it.Row}
		if d.Mark == Published {
			texts["of"] = it.Series
		}
		if !pn.x.categorical && it.x != it.X && finite(it.X) {
			texts["category"] = column.Number(it.X)
		}
		for i, name := range tips {
			texts["tip"+strconv.Itoa(i)] = it.Tip[name]
		}
		for name, text := range texts {
			if text != "" {
				row[name] = clean(text, maxText)
			}
		}
		rows = append(rows, row)
	}
	return rows
}

// tooltip returns the expression for the lines shown on hover.
func (d *drawing) tooltip(rows []object, tips []string) object {
	has := func(field string) bool {
		return slices.ContainsFunc(rows, func(row object) bool { return row[field] != nil })
	}
	var lines []string
	seen := map[string]bool{}
	line := func(title, value string) {
		// The unseen space also keeps "title" and "image" from their meaning to vega-tooltip.
		for title = clean(title, 60) + "\u200b"; seen[title]; {
			title += "\u200b"
		}
		seen[title] = true
		lines = append(lines, literal(title)+": "+value)
	}
	text := func(title, field string) {
		if has(field) {
			line(title, fmt.Sprintf("datum.%s || ''", field))
		}
	}
	value := func(field string, percent bool) string {
		if percent {
			return fmt.Sprintf("format(datum.%s, '.1%%')", field)
		}
		return fmt.Sprintf("format(datum.%[1]s, abs(datum.%[1]s) < 1000 ? '.4~g' : ',.0f')", field)
	}
	text("label", "label")
	if slices.ContainsFunc(d.items, func(it item) bool { return d.keys[it.key].name != "" }) {
		series := make([]string, len(d.keys))
		for _, it := range d.items {
			series[it.key] = clean(d.keys[it.key].name, 200)
		}
		line(cmp.Or(d.Legend, "series"), literal(series)+"[datum.series]")
	}
	text("for", "of")
	switch x := cmp.Or(d.X.Title, "x"); {
	case d.Mark == HRule || d.Mark == Diagonal:
	case d.panel.x.categorical:
		text(cmp.Or(d.X.Title, "category"), "category")
	case has("category"):
		line(x, "datum.category || "+value("x", d.X.Percent))
	default:
		line(x, value("x", d.X.Percent))
	}
	text(cmp.Or(d.Y.Title, "row"), "row")
	if !d.panel.y.categorical && d.Mark != VRule && d.Mark != Diagonal {
		line(cmp.Or(d.Y.Title, "y"), value("y", d.Y.Percent))
	}
	if d.isShaded() {
		line(cmp.Or(d.Shade.Title, "value"), value("value", false))
	}
	if has("low") {
		line("interval", fmt.Sprintf("isValid(datum.low) ? %s + ' to ' + %s : ''", value("low", d.Y.Percent), value("high", d.Y.Percent)))
	}
	for i, name := range tips {
		text(name, "tip"+strconv.Itoa(i))
	}
	if len(lines) == 0 {
		return expr("null")
	}
	return expr("{%s}", strings.Join(lines, ", "))
}

// vegaGroup returns the layer of a group's marks, and that of its labels if it has any.
func (p *plan) vegaGroup(pn *panel, g group) (marks object, labels list) {
	d := &drawing{plan: p, panel: pn, group: g}
	tips := tipNames(*g.Layer)
	rows := d.rows(tips)
	tooltip := d.tooltip(rows, tips)
	color := expr("scale('color', datum.series)")
	whiskers := func(color any, filter string) {
		if slices.ContainsFunc(g.items, func(it item) bool { return it.interval }) {
			d.add(object{"type": "rule", "stroke": color, "strokeWidth": 1.5, "tooltip": tooltip}, d.at("x", "low", "", "high"), 1, filter)
		}
	}
	switch g.Mark {
	case HRule, VRule, Diagonal:
		patterns := make([][]vg.Length, len(p.keys))
		for i, k := range p.keys {
			patterns[i] = append([]vg.Length{}, k.dash...)
		}
		d.add(object{
			"type": "rule", "stroke": color, "strokeWidth": ruleWidth, "tooltip": tooltip,
			"strokeDash": expr("%s[datum.series]", literal(patterns)),
		}, d.ruleEnds(), 1, "")
	case Heat, Words:
		d.add(object{"type": "rect", "tooltip": tooltip}, d.shaded(d.at("x", "y", "x2", "y2")), 1, "")
	case Bars:
		d.add(object{"type": "rect", "fill": color, "tooltip": tooltip}, d.at("x1", "y", "x2", "y2"), 1, "")
		whiskers(ink, "isValid(datum.low)")
	case Lines:
		d.lines(color)
		whiskers(color, "isValid(datum.low) && !isValid(datum.band)")
		d.symbols(color, tooltip)
	default:
		whiskers(color, "isValid(datum.low)")
		d.symbols(color, tooltip)
	}
	marks = d.layer(rows)
	d.link(marks, tips)
	return marks, d.labels(rows, tooltip)
}

// link gives the rows of a layer the field "opens", which a page reads on a click.
func (d *drawing) link(layer object, tips []string) {
	if len(d.recordings.list) == 0 {
		return
	}
	fields := "recording: " + literal(d.recordings.list) + "[datum.source]"
	for _, name := range linkTips {
		if i := slices.Index(tips, name); i >= 0 {
			fields += fmt.Sprintf(", %s: toNumber(datum.tip%d)", name, i)
		}
	}
	transform, _ := layer["transform"].(list)
	layer["transform"] = append(transform, object{"calculate": "isValid(datum.source) ? {" + fields + "} : null", "as": "opens"})
	d.recordings = names{}
}

// ruleEnds lets level and upright rules span the panel however far it is zoomed.
func (d *drawing) ruleEnds() object {
	switch d.Mark {
	case HRule:
		return d.at("", "y")
	case VRule:
		return d.at("x")
	}
	return d.at("x", "y", "x2", "y2")
}

func (d *drawing) shaded(encoding object) object {
	s := d.shade
	var domain list
	for i := range d.stops() {
		domain = append(domain, s.lo+(s.hi-s.lo)*float64(i)/float64(len(d.stops())-1))
	}
	encoding["fill"] = object{
		"field": "value", "type": "quantitative",
		"scale": object{"domain": domain, "range": listOf(d.stops()), "interpolate": "rgb"},
		"legend": object{
			"title": listOf(d.shadeTitle()), "values": s.tickValues(), "format": ".6~g",
			"gradientLength": s.length, "gradientThickness": barWidth, "gradientOpacity": 1,
		},
	}
	return encoding
}

func (d *drawing) lines(color object) {
	orient := "vertical"
	if d.Horizontal {
		orient = "horizontal"
	}
	if slices.ContainsFunc(d.items, func(it item) bool { return it.interval }) {
		band := d.at("x", "low", "", "high")
		band["detail"] = object{"field": "band", "type": "nominal"}
		d.add(object{"type": "area", "fill": color, "orient": orient}, band, bandOpacity, "isValid(datum.band)")
	}
	line := object{"type": "line", "stroke": color, "strokeWidth": lineWidth, "strokeJoin": "round", "order": false}
	if d.Dashed {
		line["strokeWidth"], line["strokeDash"] = 0.8*lineWidth, list{dashes[0][0].Points(), dashes[0][1].Points()}
	}
	run := d.at("x", "y")
	run["detail"] = object{"field": "run", "type": "nominal"}
	d.add(line, run, 1, "")
}

func (d *drawing) symbols(color, tooltip object) {
	markers := make([]string, len(d.keys))
	for _, it := range d.items {
		if markers[it.key] == "" {
			markers[it.key] = d.keys[it.key].marker.svg()
		}
	}
	size := rounded(4 * d.Mark.radius() * d.Mark.radius())
	if d.Mark == Published && d.has(Bars) {
		d.add(object{"type": "point", "filled": true, "fill": paper, "size": size, "shape": diamond().svg(), "tooltip": tooltip}, d.at("x", "y"), 1, "")
	}
	// An unseen rim makes small symbols easy to point at.
	mark := object{
		"type": "point", "filled": true, "size": size, "shape": expr("%s[datum.series]", literal(markers)),
		"stroke": "transparent", "strokeWidth": 8, "tooltip": tooltip,
	}
	encoding := d.at("x", "y")
	if d.isShaded() {
		d.shaded(encoding)
	} else {
		mark["fill"] = color
	}
	switch d.Mark {
	case Lines:
		mark["fillOpacity"] = expr("datum.marked")
	case Scatter:
		mark["strokeWidth"] = 2
	}
	d.add(mark, encoding, d.opacity(), "")
}

// labels draws the texts of a group's marks. A number in a cell gets the cell's tooltip, as it would hide it.
func (d *drawing) labels(marks []object, tooltip object) list {
	var rows []object
	var size float64
	leaders := false
	for i, it := range d.items {
		l := it.label
		if l.text == "" {
			continue
		}
		x, y := d.panel.anchor(d.group, it)
		row := d.row(it, x, y)
		if d.Mark.isCell() {
			cell := maps.Clone(marks[i])
			maps.Copy(cell, row)
			row = cell
		}
		row["text"], row["ink"], size = l.text, l.color, l.size
		if !d.Mark.isCell() {
			row["dx"], row["dy"] = rounded(l.offset.x), rounded(l.offset.y)
		}
		if l.leader != (spot{}) {
			row["lx"], row["ly"], leaders = rounded(l.leader.x), rounded(l.leader.y), true
		}
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil
	}
	if leaders {
		d.add(object{
			"type": "rule", "stroke": axisColor, "strokeWidth": 0.7, "x2Offset": expr("datum.lx"), "y2Offset": expr("datum.ly"),
		}, d.at("x", "y", "x", "y"), 1, "isValid(datum.lx)")
	}
	text := d.at("x", "y")
	text["text"] = object{"field": "text", "type": "nominal"}
	mark := object{"type": "text", "fontSize": size, "fill": expr("datum.ink"), "dx": expr("datum.dx || 0"), "dy": expr("datum.dy || 0")}
	if d.Mark.isCell() {
		mark["tooltip"] = tooltip
	}
	d.add(mark, text, 1, "")
	return list{d.layer(rows)}
}
