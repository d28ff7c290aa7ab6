package live

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

const (
	// smallestEffect is the least move in log-odds that is worth recovering.
	smallestEffect = 0.1
	// smallestShare is the least share of it that counts as found.
	smallestShare = 0.1
	// namedPlaces is how many a summary names.
	namedPlaces = 5
)

var unknown = stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}

// measured is a cell with its shares of the effect.
type measured struct {
	cell
	share, control stats.Estimate
	found          bool
}

func (w *sweep) measure(c cell, effective bool) (m measured, err error) {
	m = measured{cell: c, share: unknown, control: unknown}
	if !effective {
		return m, nil
	}
	share := func(shifts []float64) stats.Estimate {
		e, failure := stats.Ratio(shifts, w.effects, list.UpTo(len(w.effects)))
		err = cmp.Or(err, failure)
		return e
	}
	// One pair has no interval, and is judged by its value.
	clearly := func(e stats.Estimate) bool { return e.Low > 0 || len(w.effects) == 1 && e.Value >= smallestShare }
	m.share = share(c.shifts)
	m.found = !c.guessed && m.share.Value >= smallestShare && clearly(m.share)
	if !w.noControl {
		m.control = share(c.random)
		m.found = m.found && clearly(share(floats.SubTo(make([]float64, len(c.shifts)), c.shifts, c.random)))
	}
	return m, err
}

// text is that of the place-th token, if all the prompts agree on it, and else each that it has.
func (w *sweep) text(place int) string {
	var texts []string
	for _, p := range w.pairs {
		at, _ := index(w.tokens[place], len(p.recipient.ids)) // plan has checked it
		texts = append(texts, p.recipient.token(at), p.donor.token(at+len(p.donor.ids)-len(p.recipient.ids)))
	}
	slices.Sort(texts)
	return strings.Join(slices.Compact(texts), "|")
}

// name labels a place, and says so if it is every prompt's cue.
func (w *sweep) name(place int, text string) string {
	if w.byHead() {
		return "head " + strconv.Itoa(place)
	}
	for _, p := range w.pairs {
		if at, _ := index(w.tokens[place], len(p.recipient.ids)); at != p.recipient.cue {
			return tokenName(w.tokens[place], text)
		}
	}
	return tokenName(w.tokens[place], text) + " (cue)"
}

func (w *sweep) result() (Result, error) {
	effect, err := stats.Mean(w.effects, list.UpTo(len(w.effects)))
	if err != nil {
		return Result{}, err
	}
	effective := math.Abs(effect.Value) >= smallestEffect && (len(w.effects) == 1 || !effect.Contains(0))
	columns := []string{"token", "text"}
	if w.byHead() {
		columns = []string{"head"}
	}
	columns = slices.Concat([]string{"layer"}, columns, []string{"shift", "share", "share_low", "share_high", "random", "random_low", "random_high", "found"})
	if w.attributed {
		columns = append(columns, "checked", "estimate")
	}
	rows := newSheet(columns...)
	heat := chart.Layer{Mark: chart.Heat}
	var found []finding
	for cells := range slices.Chunk(w.cells, len(w.layers)) {
		place := cells[0].place
		where, text := []any{place}, ""
		if !w.byHead() {
			text = w.text(place)
			where = []any{w.tokens[place], text}
		}
		f := finding{name: w.name(place, text)}
		for _, c := range cells {
			m, err := w.measure(c, effective)
			if err != nil {
				return Result{}, err
			}
			rows.add(slices.Concat([]any{w.layers[c.layer]}, where, []any{
				stat.Mean(c.shifts, nil), m.share.Value, m.share.Low, m.share.High, m.control.Value, m.control.Low, m.control.High, m.found, !c.guessed, c.estimate,
			})[:len(columns)]...)
			heat.Points = append(heat.Points, w.points(m, f.name, effective)...)
			if m.found {
				f.add(w.layers[c.layer], m.share)
			}
		}
		if f.layers != nil {
			found = append(found, f)
		}
	}
	r := Result{frame: rows.frame(), charts: []chart.Chart{w.chart(heat, effective)}, warnings: w.warnings}
	for _, p := range w.pairs {
		r.warnings = slices.Compact(slices.Concat(r.warnings, p.recipient.warnings, p.donor.warnings))
	}
	moved := fmt.Sprintf("The donor's own run moves the log-odds of its answer by %s", estimate(effect))
	if !effective {
		r.warnings = append(r.warnings, fmt.Sprintf("There is no effect to recover. %s, which is under %g or not clearly other than zero, so no share is given. "+
			"Check that the model can do the task, or give more pairs.", moved, smallestEffect))
		return r, nil
	}
	if len(w.pairs) == 1 {
		r.warnings = append(r.warnings, "One pair gives no interval, and what it shows may hold for it alone.")
	}
	if w.attributed {
		moved += fmt.Sprintf(". The %d largest estimates were checked by real patches", checkedCells)
	}
	r.summary = moved + ". " + w.describe(found)
	return r, nil
}

func estimate(e stats.Estimate) string {
	if math.IsNaN(e.Low) {
		return fmt.Sprintf("%.3f", e.Value)
	}
	return e.String()
}

const patchPanel, controlPanel = "the donor's state", "a random vector"

// points gives a cell's square in each panel: its share, or its shift if there is no effect.
func (w *sweep) points(m measured, name string, effective bool) []chart.Point {
	point := func(panel string, share stats.Estimate, shifts []float64) chart.Point {
		p := chart.Point{Facet: panel, Category: strconv.Itoa(w.layers[m.layer]), Row: name, Value: share.Value}
		if !effective {
			p.Value = stat.Mean(shifts, nil)
		} else if !math.IsNaN(share.Low) {
			p.Tip = map[string]string{"95% interval": fmt.Sprintf("%.2f to %.2f", share.Low, share.High)}
		}
		return p
	}
	if w.noControl {
		return []chart.Point{point("", m.share, m.shifts)}
	}
	return []chart.Point{point(patchPanel, m.share, m.shifts), point(controlPanel, m.control, m.random)}
}

var siteNames = map[model.Site]string{
	model.Residual: "the residual stream", model.AttentionOutput: "the attention's output", model.MLP: "the MLP's output",
	model.Heads: "each head's output", model.Attention: "each head's attention pattern",
}

func (w *sweep) chart(heat chart.Layer, effective bool) chart.Chart {
	c := chart.Chart{
		Title: "Patching " + siteNames[w.site], Subtitle: fmt.Sprintf("%s; %d pairs", w.subject(), len(w.pairs)),
		X: chart.Axis{Title: "layer"}, Y: chart.Axis{Title: "token"}, Layers: []chart.Layer{heat},
		Shade:   chart.Shade{Title: "share of the effect recovered", Min: -1, Max: 1, Diverging: true},
		Caption: "A share of 1 gives the donor's log-odds, and 0 the recipient's own.",
	}
	if !effective {
		c.Shade.Title, c.Caption = "shift in log-odds", "There is no effect to recover, so this shows the shift, and no share."
	}
	if len(w.pairs) == 1 {
		c.Subtitle = strings.TrimSuffix(c.Subtitle, "s")
	} else if effective {
		c.Caption += " Hover for the 95% interval, which resamples pairs."
	}
	if w.attributed {
		c.Title = "Attribution p" + c.Title[1:]
		c.Caption += fmt.Sprintf(" All but the %d largest are estimates from a gradient.", checkedCells)
	}
	if !w.noControl {
		c.Caption += " The random vector is as long as the change that the patch makes."
	}
	switch {
	case w.byHead() && len(w.tokens) == 1:
		c.Y.Title, c.Title = "head", fmt.Sprintf("%s at token %d", c.Title, w.tokens[0])
	case w.byHead():
		c.Y.Title, c.Title = "head", fmt.Sprintf("%s at %d tokens together", c.Title, len(w.tokens))
	case w.tokens[0] < 0:
		c.Y.Title = "token, counted from the end"
	}
	return c
}

// finding is a token or a head, with the layers at which it carries the effect.
type finding struct {
	name   string
	layers []int
	best   stats.Estimate
	at     int
}

func (f *finding) add(layer int, share stats.Estimate) {
	if f.layers = append(f.layers, layer); share.Value > f.best.Value {
		f.best, f.at = share, layer
	}
}

func (w *sweep) describe(found []finding) string {
	if found == nil {
		return fmt.Sprintf("No one patch clearly recovers %g of that.", smallestShare)
	}
	slices.SortStableFunc(found, func(a, b finding) int { return cmp.Compare(b.best.Value, a.best.Value) })
	text, noun := fmt.Sprintf("At least %g of that is recovered by:", smallestShare), "token "
	if w.byHead() {
		noun = ""
	}
	for _, f := range found[:min(len(found), namedPlaces)] {
		if len(f.layers) == 1 {
			text += fmt.Sprintf("\n• %s%s at layer %d: %s", noun, f.name, f.at, estimate(f.best))
		} else {
			text += fmt.Sprintf("\n• %s%s at layers %s: at most %s, at layer %d", noun, f.name, runs(f.layers), estimate(f.best), f.at)
		}
	}
	if len(found) > namedPlaces {
		text += fmt.Sprintf("\n• %d more, which the frame lists", len(found)-namedPlaces)
	}
	return text
}

// runs writes rising numbers as in "1 to 3, 7".
func runs(numbers []int) string {
	var parts []string
	for start, end := 0, 1; start < len(numbers); start, end = end, end+1 {
		for end < len(numbers) && numbers[end] == numbers[end-1]+1 {
			end++
		}
		part := strconv.Itoa(numbers[start])
		if end-start > 1 {
			part += " to " + strconv.Itoa(numbers[end-1])
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, ", ")
}
