package chart

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
)

// A specification is built of these alone, since GoNB sends it with gob.
type (
	object = map[string]any
	list   = []any
)

func listOf[T any](values []T) list {
	all := make(list, len(values))
	for i, v := range values {
		all[i] = v
	}
	return all
}

func expr(format string, args ...any) object { return object{"expr": fmt.Sprintf(format, args...)} }

// literal writes strings or numbers, or lists of them, for a Vega expression.
// JSON's escapes are also Vega's, so text cannot break out of its quotes.
func literal(v any) string {
	text, _ := json.Marshal(v) // strings and finite numbers cannot fail
	return quoted.ReplaceAllStringFunc(string(text), func(s string) string { return `"` + asText(s[1:len(s)-1]) + `"` })
}

var (
	quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
	// Vega's parser takes these strings for names, as it looks each up in an object
	// that holds "if". Titles go through that parser too.
	misread = regexp.MustCompile(`^(if|constructor|hasOwnProperty|isPrototypeOf|propertyIsEnumerable|toLocaleString|toString|valueOf|__\w+__)$`)
)

// asText adds an unseen space to a string that Vega would misread.
func asText(s string) string {
	if misread.MatchString(s) {
		return s + "\u200b"
	}
	return s
}

// guardText applies asText throughout a specification, but for its data.
func guardText(v any) any {
	switch v := v.(type) {
	case string:
		return asText(v)
	case list:
		for i := range v {
			v[i] = guardText(v[i])
		}
	case object:
		for key := range v {
			if key != "data" {
				v[key] = guardText(v[key])
			}
		}
	}
	return v
}

// vegaLite draws the plan as a grid of layered views. Categories lie on
// numeric scales here too, so bars, labels and line breaks match the pictures.
func (p *plan) vegaLite() object {
	width := p.textWidth()
	views := make(list, len(p.panels))
	for i := range p.panels {
		views[i] = p.view(i)
	}
	grid := object{"concat": views, "columns": p.columns, "spacing": panelGap}
	// Vega puts the colour scale to the right of the caption too.
	if caption := smallStyle.wrap(p.Caption, width-p.shadeRoom()); len(caption) > 0 {
		grid["title"] = object{
			"text": listOf(caption), "orient": "bottom", "anchor": "start", "frame": "bounds", "offset": 10,
			"fontSize": smallSize, "lineHeight": smallStyle.leading(), "fontWeight": "normal", "color": mutedInk,
		}
	}
	spec := object{
		"$schema":    "https://vega.github.io/schema/vega-lite/v5.json",
		"background": paper,
		"padding":    margin,
		"vconcat":    list{grid},
		"config":     vegaTheme(),
	}
	if p.Title != "" {
		spec["description"] = clean(p.Title, maxText)
	}
	subtitle := textStyle.wrap(p.Subtitle, width)
	if p.Title != "" || len(subtitle) > 0 || len(p.steps) > 0 {
		title := object{"text": listOf(titleStyle.wrap(p.Title, width)), "anchor": "start", "frame": "bounds", "offset": 10}
		if p.Title == "" {
			title["text"], title["fontSize"] = " ", 1
		}
		if len(subtitle) > 0 {
			title["subtitle"] = listOf(subtitle)
		}
		if len(p.steps) > 0 {
			spec["params"] = p.sliderParams()
			lines := ""
			for _, line := range subtitle {
				lines += literal(line) + ", "
			}
			title["subtitle"] = expr("[%s%s + format(step, '.6~g')]", lines, literal(clean(p.Slider.Title, 60)+": "))
		}
		spec["title"] = title
	}
	guardText(spec)
	if opens := p.opened(); len(opens) > 0 {
		spec["usermeta"] = object{"opens": opens}
	}
	return spec
}

// opened lists the episodes that points lead to, by recording, for a page that must hold them.
func (p *plan) opened() object {
	episodes, all := map[string][]float64{}, object{}
	p.anyPoint(func(_ *Layer, pt *Point) bool {
		if n, err := strconv.Atoi(pt.Tip["episode"]); err == nil && pt.opens() {
			episodes[pt.Recording] = append(episodes[pt.Recording], float64(n))
		}
		return false
	})
	for address, numbers := range episodes {
		all[address] = listOf(slices.Compact(slices.Sorted(slices.Values(numbers))))
	}
	return all
}

// vegaTheme sets every colour, so that JupyterLab's dark theme changes none.
func vegaTheme() object {
	return object{
		"font": fontStack,
		"view": object{"stroke": "transparent"},
		"title": object{
			"color": ink, "fontSize": titleSize, "lineHeight": titleStyle.leading(),
			"subtitleColor": mutedInk, "subtitleFontSize": textSize, "subtitleLineHeight": textStyle.leading(),
		},
		"axis": object{
			"domainColor": axisColor, "tickColor": axisColor, "tickSize": tickLength, "gridColor": gridColor,
			"labelColor": ink, "labelFontSize": smallSize, "labelLineHeight": smallStyle.leading(), "labelLimit": 0, "labelPadding": 3,
			"titleColor": ink, "titleFontSize": textSize, "titleLineHeight": textStyle.leading(), "titleFontWeight": "normal", "titlePadding": 6,
		},
		"legend": object{
			"labelColor": ink, "labelFontSize": smallSize, "labelLimit": 0,
			"titleColor": mutedInk, "titleFontSize": smallSize, "titleFontWeight": "normal", "titleLimit": 0,
		},
	}
}

// sliderParams binds a range input with one notch for each Step, and makes "step" the one chosen.
func (p *plan) sliderParams() list {
	return list{
		object{"name": "slider", "value": slices.Index(p.steps, p.step), "bind": object{
			// Vega copies attributes only to a type of input that it does not know, and HTML ignores
			// the capital. The last keeps JupyterLab from taking the arrow keys for its own.
			"input": "Range", "min": 0, "max": len(p.steps) - 1, "step": 1, "name": clean(p.Slider.Title, 60) + " ",
			"data-lm-suppress-shortcuts": "true",
		}},
		object{"name": "step", "expr": literal(p.steps) + "[slider]"},
	}
}

func (p *plan) view(i int) object {
	pn := p.panels[i]
	level, upright := pn.sides()
	levelTitle, uprightTitle, uprightLabels := p.labelled(i)

	// An empty first layer carries the scales, the axes and the zoom.
	base := object{
		"data": object{"values": list{}},
		"mark": object{"type": "point", "aria": false},
		"encoding": object{
			"x": level.channel(levelTitle, true),
			"y": upright.channel(uprightTitle, uprightLabels),
		},
	}
	var zoomed list
	if !level.categorical {
		zoomed = append(zoomed, "x")
	}
	if !upright.categorical {
		zoomed = append(zoomed, "y")
	}
	if len(zoomed) > 0 {
		base["params"] = list{object{
			"name": fmt.Sprintf("zoom%d", i), "bind": "scales",
			"select": object{"type": "interval", "encodings": zoomed, "zoom": "wheel![event.ctrlKey || event.metaKey]"},
		}}
	}
	layers := list{base}
	if i == 0 && len(p.keys) > 0 {
		layers = append(layers, p.legendLayer())
	}
	if i == 0 && p.anyPoint(func(_ *Layer, pt *Point) bool { return pt.opens() }) {
		// Only if it listens for clicks does Vega tell the page which point was hit.
		layers = append(layers, object{
			"data": object{"values": list{}}, "mark": object{"type": "point", "aria": false},
			"params": list{object{"name": "clicked", "select": object{"type": "point", "fields": list{"episode"}}}},
		})
	}
	var labels list
	for _, g := range pn.groups {
		marks, texts := p.vegaGroup(pn, g)
		layers, labels = append(layers, marks), append(labels, texts...)
	}
	view := object{"width": level.length, "height": upright.length, "layer": append(layers, labels...)}
	if pn.title != "" || pn.note != "" {
		title := object{
			"text": listOf(pn.titleLines()), "anchor": "middle", "frame": "group", "offset": 4,
			"fontSize": textSize, "lineHeight": panelStyle.leading(),
		}
		if pn.title == "" {
			title["text"], title["fontSize"] = " ", 1
		}
		if note := pn.noteLines(); len(note) > 0 {
			title["subtitle"], title["subtitleFontSize"], title["subtitleLineHeight"] = listOf(note), smallSize, smallStyle.leading()
		}
		view["title"] = title
	}
	return view
}

func (s *scale) channel(title, labels bool) object {
	domain := object{"domain": list{s.lo, s.hi}, "nice": false, "zero": false}
	axis := object{"title": "", "labels": labels, "ticks": labels, "grid": !s.categorical, "labelFlush": false}
	if title && s.Title != "" {
		axis["title"] = listOf(s.titleLines())
	}
	switch {
	case s.categorical:
		domain["reverse"] = s.vertical
		texts := make([][]string, len(s.categories.list))
		for _, t := range s.ticks {
			texts[int(t.Value)] = linesOf(t)
		}
		axis["values"], axis["labelOverlap"] = s.tickValues(), false
		axis["tickCount"] = len(s.ticks) + 1 // or Vega thins them out
		axis["labelExpr"] = literal(texts) + "[datum.value]"
		if s.vertical { // Vega centres only the first line
			axis["labelOffset"] = expr("%g * (1 - length(%s[datum.value]))", smallStyle.leading()/2, literal(texts))
		}
		if s.angled {
			axis["labelAngle"], axis["labelAlign"], axis["labelBaseline"] = -45, "right", "middle"
		}
	case s.Log:
		domain["type"] = "log"
		delete(domain, "zero")
		axis["values"], axis["tickCount"], axis["format"] = s.tickValues(), 100, "~g"
	default:
		axis["tickCount"] = s.tickCount()
		if !s.fractional {
			axis["tickMinStep"] = 1
		}
		if !s.fractional && len(s.ticks) == 1 { // Vega would add halves, for which there is no room
			axis["values"], axis["format"] = s.tickValues(), ",~f"
		}
	}
	if s.Percent && !s.categorical {
		axis["format"] = "~%"
	}
	name := "x"
	if s.vertical {
		name = "y"
	}
	channel := object{"field": name, "type": "quantitative", "scale": domain, "axis": axis}
	if len(s.ticks) == 0 && s.Title == "" {
		// The kernel sends an empty list as null, for which Vega makes up ticks.
		channel["axis"] = false
	}
	return channel
}

func (s *scale) tickValues() list {
	values := list{}
	for _, t := range s.ticks {
		values = append(values, t.Value)
	}
	return values
}

// legendLayer has no data. It defines the colour of each series, and the
// legend whose entries can be clicked.
func (p *plan) legendLayer() object {
	var domain, colors, samples list
	labels := make([]string, len(p.keys))
	for i, k := range p.keys {
		domain, colors, samples = append(domain, i), append(colors, k.color), append(samples, k.sample.svg())
	}
	l := p.layLegend()
	for i, k := range l.keys {
		labels[k] = l.labels[i]
	}
	channel := func(outputs list) object {
		c := object{"field": "series", "type": "nominal", "scale": object{"domain": domain, "range": outputs}, "legend": false}
		if len(l.keys) > 0 {
			c["legend"] = object{
				"values": listOf(l.keys), "labelExpr": literal(labels) + "[datum.value]", "title": l.title,
				"orient": "top", "direction": "horizontal", "columns": len(l.columns), "columnPadding": keyGap - 4, "rowPadding": 3,
				"offset": 8, "labelOffset": 10, "symbolSize": 4 * keyRadius * keyRadius, "symbolStrokeWidth": 0,
			}
		}
		return c
	}
	layer := object{
		"data":     object{"values": list{}},
		"mark":     object{"type": "point", "filled": true, "opacity": 1, "aria": false},
		"encoding": object{"color": channel(colors), "shape": channel(samples)},
	}
	if len(l.keys) > 0 {
		layer["params"] = list{object{
			"name": "chosen", "bind": "legend",
			"select": object{"type": "point", "fields": list{"series"}, "toggle": "true"},
		}}
	}
	return layer
}
