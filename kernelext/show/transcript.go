package show

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// heading names the episode, above the way to others and the warnings.
func (e *episode) heading(pager page) page {
	p := paragraph(e.name()+": "+e.rec.Label(), "font-weight:bold")
	p.add(pager)
	p.add(cautions(e.warnings))
	return p
}

// transcript folds each moment under a line that says what happened.
func (e *episode) transcript() (p page) {
	if slices.ContainsFunc(e.moments, e.isHypothetical) {
		p.add(paragraph("The model's choices did not enter the history. The moves that it was shown as its own were scripted.", mutedStyle))
	}
	p.add(e.overview())
	for i, game := range e.games {
		var steps page
		for _, m := range game {
			step := folded(e.headline(m), len(game) == 1 || e.isAsked(m), e.details(m))
			step.html = fmt.Sprintf(`<div data-id="%d" data-step="%d">%s</div>`, get[int](m, "id"), get[int](m, schema.Step), step.html)
			steps.add(step)
		}
		if len(e.games) > 1 || e.isTransfer() || e.isHanabi() && e.rec.Has(schema.Condition) {
			steps = folded(e.gameName(i), len(e.games) == 1 || slices.ContainsFunc(game, e.isAsked), steps)
		}
		p.add(steps)
	}
	return p
}

func (e *episode) details(m moment) (content page) {
	section := func(title string, body page) {
		content.add(paragraph(title, mutedStyle))
		content.add(body)
	}
	if e.isHanabi() {
		section("The board", m.board())
	}
	if m.prompt != "" {
		section("The exact prompt", verbatim(m.prompt))
	}
	for _, c := range e.rec.Columns() {
		if about, is := strings.CutSuffix(c.Name, schema.Reasoning); is && m.text(c.Name) != "" {
			section("How it worked out the "+about, verbatim(m.text(c.Name)))
		}
	}
	if said := m.text(schema.Said); said != "" {
		section("What it said when asked for probabilities", verbatim(said))
	}
	for _, v := range e.variables {
		content.add(v.table(m))
	}
	if e.isTransfer() {
		content.add(m.equilibriumTable())
	}
	content.add(m.actionTable(e.verb(m), e.steered()))
	content.add(folded("Every column", false, e.everyColumn(m)))
	return content
}

// overview is the whole episode as one table, for recordings whose columns
// mean nothing in particular to the viewer.
func (e *episode) overview() page {
	if len(e.moments) == 1 || e.isHanabi() || slices.ContainsFunc(e.moments, func(m moment) bool { return m.prompt != "" }) {
		return page{}
	}
	rows := list.Map(e.moments, func(m moment) int { return m.row })
	return frameTable(Must(e.rec.Subset(rows)).Frame(), foldedRows)
}

// isHypothetical reports whether the game went on with a scripted move in place of the model's.
func (e *episode) isHypothetical(m moment) bool {
	return e.rec.Manifest.Settings["own_moves"] == false && m.text(schema.Action) != "" && m.row != e.moments[len(e.moments)-1].row
}

func (e *episode) verb(m moment) string {
	switch {
	case e.isHypothetical(m):
		return "would play"
	case e.isHanabi():
		return "chose"
	}
	return "played"
}

// labelled puts the parts that are not empty after a label.
func labelled(label string, parts ...string) string {
	if parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" }); len(parts) > 0 {
		label += ": " + strings.Join(parts, "; ")
	}
	return label
}

func (e *episode) headline(m moment) string {
	label, parts := fmt.Sprintf("At %s %g", e.stepName(), m.step), []string{}
	if seen := strings.TrimSpace(m.text(schema.Seen)); seen != "" && len(e.moments) > 1 {
		parts = append(parts, "saw “"+oneLine(seen[strings.LastIndex(seen, "\n")+1:], 90)+"”")
	}
	if name := m.variantName(); name != "" && (e.hasVariants() || e.steered() != "") {
		label = oneLine(name, 2*maxCell)
	} else if !e.isHanabi() {
		parts = append(parts, m.phrase("", schema.Condition))
	}
	best := "best was "
	switch {
	case e.isTransfer():
		return labelled("Instance "+m.text("instance"), m.phrase("order ", "order"), m.phrase(performance+" ", performance))
	case e.isHanabi():
		parts, best = append(parts, fmt.Sprintf("seat %s got a %s hint", m.text(seat), m.text(hintKind))), "the sender meant "
	case e.steered() != "":
		best = "best under the target is "
	}
	parts = append(parts, m.phrase(e.verb(m)+" ", schema.Action), m.phrase(best, schema.BestAction), m.phrase("regret ", schema.Regret))
	for _, column := range margins {
		parts = append(parts, m.phrase(column+" ", column))
	}
	return labelled(label, parts...)
}

func probability(p []float64, i int) string {
	if math.IsNaN(element(p, i)) {
		return "–"
	}
	return strconv.FormatFloat(p[i], 'f', 3, 64)
}

// actionTable marks the action with verb. In steering, the recorded payoffs are
// those under the target belief about the variable steered.
func (m moment) actionTable(verb, steered string) page {
	t, best := table{header: []string{"action", "the model's probability", "expected payoff"}}, "best"
	columns := [][]float64{get[[]float64](m, schema.ActionProbs), get[[]float64](m, schema.ActionValues)}
	if steered != "" {
		t.header[2], best = "payoff under the target", "best under the target"
		if shown := m.shownValues(steered); shown != nil {
			t.header, columns = append(t.header, "payoff after this prompt's history"), append(columns, shown)
		}
	}
	t.header, t.numeric = append(t.header, ""), slices.Concat([]bool{false}, slices.Repeat([]bool{true}, len(columns)), []bool{false})
	for i, option := range get[[]string](m, schema.Options) {
		row := []string{option}
		for _, column := range columns {
			row = append(row, probability(column, i))
		}
		var notes []string
		if option == m.text(schema.Action) {
			notes = append(notes, verb)
		}
		if option == m.text(schema.BestAction) {
			notes = append(notes, best)
		}
		t.rows = append(t.rows, append(row, strings.Join(notes, ", ")))
	}
	if len(t.rows) == 0 {
		return page{}
	}
	return t.page()
}

func (e *episode) everyColumn(m moment) page {
	var b strings.Builder
	for _, c := range e.rec.Columns() {
		if text := m.text(c.Name); text != "" {
			fmt.Fprintf(&b, "%s: %s\n", c.Name, oneLine(text, 4*maxCell))
		}
	}
	return verbatim(b.String())
}
