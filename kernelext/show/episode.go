package show

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"beliefscope/data"
	"beliefscope/data/schema"
)

// maxSteps is how many rows of one episode are shown.
const maxSteps = 200

// Episode steps through episode n of a recording. It charts the exact, internal
// and verbal beliefs over time, and with a slider the beliefs and the action
// probabilities at each step. Below, each step unfolds to the exact prompt and
// what the model said and did. What a recording lacks is left out.
//
// The beliefs are about the recording's main hidden variable, or those named.
// The internal one comes from a probe that was fitted without this episode,
// which takes a moment the first time.
func Episode(rec *data.Recording, n int, hidden ...string) {
	e := Must(readEpisode(rec, n))
	var variables []variable
	if name, err := rec.Hidden(); err == nil && len(hidden) == 0 {
		if v, err := e.variable(name); err != nil { // nobody asked for it, so the rest is still shown
			e.warnings = append(e.warnings, "beliefs are not shown: "+err.Error())
		} else {
			variables = append(variables, v)
		}
	}
	for _, name := range hidden {
		variables = append(variables, Must(e.variable(name)))
	}
	warn(e.warnings...)
	for _, v := range variables {
		if c, ok := e.overTime(v); ok {
			Chart(c)
		}
	}
	if c, ok := e.stepByStep(variables); ok {
		Chart(c)
	}
	e.transcript(variables).show()
}

// An episode is the rows of one, read into memory.
type episode struct {
	rec      *data.Recording
	number   int
	moments  []moment
	warnings []string
}

// A moment is one row.
type moment struct {
	row    int // in the recording
	step   float64
	values map[string]any
	prompt string
}

// get returns a value of the row, or the zero value if it is absent or of another type.
func get[T any](m moment, column string) T {
	v, _ := m.values[column].(T)
	return v
}

// text returns a value of the row for a reader, and "" if it is absent.
func (m moment) text(column string) string {
	switch v := m.values[column].(type) {
	case nil:
		return ""
	case float64:
		return brief(v)
	case []float64:
		parts := make([]string, len(v))
		for i, x := range v {
			parts[i] = brief(x)
		}
		return strings.Join(parts, ", ")
	case []string:
		return strings.Join(v, ", ")
	default:
		return fmt.Sprint(v)
	}
}

func brief(x float64) string {
	if math.Abs(x) >= 1000 && math.Abs(x) < 1e15 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

func readEpisode(rec *data.Recording, n int) (*episode, error) {
	if rec == nil || rec.Len() == 0 {
		return nil, errors.New("there is no episode to show: the recording has no rows")
	}
	e := &episode{rec: rec, number: n, warnings: rec.Warnings()}
	all := rec.Episodes()
	for row, number := range all {
		if number != n {
			continue
		}
		if len(e.moments) == maxSteps {
			e.warnings = append(e.warnings, fmt.Sprintf("only the first %d steps are shown; choose others with rec.Where or rec.Subset", maxSteps))
			break
		}
		values, err := rec.Values(row)
		if err != nil {
			return nil, err
		}
		prompt, err := rec.Prompt(row)
		if err != nil {
			return nil, err
		}
		m := moment{row: row, values: values, prompt: prompt}
		m.step = float64(get[int](m, schema.Step))
		e.moments = append(e.moments, m)
	}
	if len(e.moments) == 0 {
		return nil, fmt.Errorf("%s has no episode %d: its episodes run from %d to %d", rec.Name, n, slices.Min(all), slices.Max(all))
	}
	if !e.stepsRise() { // as when one step is recorded under several conditions
		for i := range e.moments {
			e.moments[i].step = float64(i)
		}
	}
	return e, nil
}

func (e *episode) stepsRise() bool {
	for i := 1; i < len(e.moments); i++ {
		if get[int](e.moments[i], schema.Step) <= get[int](e.moments[i-1], schema.Step) {
			return false
		}
	}
	return true
}

// stepName is what the numbers along the episode are.
func (e *episode) stepName() string {
	if e.stepsRise() {
		return "step"
	}
	return "row"
}

func (e *episode) name() string { return fmt.Sprintf("Episode %d of %s", e.number, e.rec.Name) }

// transcript folds each moment under a line that says what happened.
func (e *episode) transcript(variables []variable) page {
	p := paragraph(e.name()+": "+e.rec.Label(), "font-weight:bold")
	if overview, ok := e.overview(); ok {
		p.add(overview)
	}
	for _, m := range e.moments {
		var content page
		section := func(title string, body page) {
			content.add(paragraph(title, mutedStyle))
			content.add(body)
		}
		if m.prompt != "" {
			section("The exact prompt", verbatim(m.prompt))
		}
		if said := m.text(schema.Said); said != "" {
			section("What it said when asked for probabilities", verbatim(said))
		}
		for _, v := range variables {
			content.add(v.table(m))
		}
		content.add(m.actionTable())
		content.add(folded("Every column", false, e.everyColumn(m)))
		p.add(folded(e.headline(m), len(e.moments) == 1, content))
	}
	return p
}

// overview is the whole episode as one table, for recordings whose columns
// mean nothing in particular to the viewer.
func (e *episode) overview() (page, bool) {
	if len(e.moments) == 1 || slices.ContainsFunc(e.moments, func(m moment) bool { return m.prompt != "" }) {
		return page{}, false
	}
	rows := make([]int, len(e.moments))
	for i, m := range e.moments {
		rows[i] = m.row
	}
	return frameTable(Must(e.rec.Subset(rows)).Frame(), foldedRows), true
}

func (e *episode) headline(m moment) string {
	var parts []string
	for _, part := range [][2]string{
		{schema.Condition, ""}, {schema.Action, "played "}, {schema.BestAction, "best was "}, {schema.Regret, "regret "},
	} {
		if text := m.text(part[0]); text != "" {
			parts = append(parts, part[1]+oneLine(text, maxCell))
		}
	}
	if seen := strings.TrimSpace(m.text(schema.Seen)); seen != "" && len(e.moments) > 1 {
		parts = slices.Insert(parts, 0, "saw “"+oneLine(seen[strings.LastIndex(seen, "\n")+1:], 90)+"”")
	}
	line := fmt.Sprintf("At %s %g", e.stepName(), m.step)
	if len(parts) > 0 {
		line += ": " + strings.Join(parts, "; ")
	}
	return line
}

func probability(p []float64, i int) string {
	if i >= len(p) || math.IsNaN(p[i]) {
		return "–"
	}
	return strconv.FormatFloat(p[i], 'f', 3, 64)
}

func (m moment) actionTable() page {
	t := table{header: []string{"action", "the model's probability", "expected payoff", ""}, numeric: []bool{false, true, true, false}}
	for i, option := range get[[]string](m, schema.Options) {
		var notes []string
		if option == m.text(schema.Action) {
			notes = append(notes, "played")
		}
		if option == m.text(schema.BestAction) {
			notes = append(notes, "best")
		}
		t.rows = append(t.rows, []string{
			option, probability(get[[]float64](m, schema.ActionProbs), i), probability(get[[]float64](m, schema.ActionValues), i), strings.Join(notes, ", "),
		})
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
