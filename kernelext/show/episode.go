package show

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/column"
	"beliefscope/internal/list"
)

// maxSteps is how many rows of one episode are shown.
const maxSteps = 1000

// Episode steps through episode n of a recording. It charts the exact, internal
// and verbal beliefs over time, and with a slider the beliefs and the action
// probabilities at each step. Below, each step unfolds to the exact prompt and
// what the model said and did. What a recording lacks is left out.
//
// An episode of several games, as in Hanabi, is shown one game at a time, and one
// decision under several interventions is charted by intervention. To see only
// some rows, pass a view such as rec.Where("condition", "told").
//
// The beliefs are about the recording's main hidden variable, or those named.
// The internal one comes from a probe that was fitted without this episode,
// which takes a moment the first time. In JupyterLab, buttons lead to the
// previous and the next episode of the view.
func Episode(rec *data.Recording, n int, hidden ...string) {
	e := Must(readEpisode(rec, n, hidden, map[string]reading{}))
	charts := e.charts()
	e.heading(e.pager(hidden, len(charts)+1)).show()
	for _, c := range charts {
		Chart(c)
	}
	e.transcript().show()
}

// readVariables reads the hidden variables that are named, or else the main one.
func (e *episode) readVariables(hidden []string) error {
	if name, err := e.rec.Hidden(); err == nil && len(hidden) == 0 {
		if err := e.readVariable(name); err != nil { // nobody asked for it, so the rest is still shown
			e.warnings = append(e.warnings, "beliefs are not shown: "+err.Error())
		}
	}
	for _, name := range hidden {
		if err := e.readVariable(name); err != nil {
			return err
		}
	}
	return nil
}

func (e *episode) charts() (charts []chart.Chart) {
	add := func(c chart.Chart, ok bool) {
		if ok {
			charts = append(charts, c)
		}
	}
	switch steered := slices.IndexFunc(e.variables, func(v variable) bool { return v.name == e.steered() }); {
	case e.isTransfer():
		add(e.byFamily(), true)
	case e.isHanabi() && e.rec.Has(margins[0]):
		add(e.marginChart(), true)
	case steered >= 0:
		add(e.steeringChart(e.variables[steered]))
	case e.isHanabi() || len(e.games) > 1:
		for _, v := range e.variables {
			add(e.overGames(v))
		}
	default:
		for _, v := range e.variables {
			add(e.overTime(v))
		}
		add(e.stepByStep())
	}
	return charts
}

// An episode is the rows of one, read into memory.
type episode struct {
	rec       *data.Recording
	address   string
	number    int
	moments   []moment
	games     [][]moment // the moments, by game
	variables []variable
	warnings  []string
	// asked holds the rows that were clicked.
	asked []int
	// known holds the beliefs that were read, by name. Episodes of one recording may share it.
	known map[string]reading
}

// ask finds the row that a link names by its id or, failing that, the rows at its step.
func (e *episode) ask(l link) {
	for _, by := range []struct {
		column string
		value  *int
	}{{"id", l.ID}, {schema.Step, l.Step}} {
		for _, m := range e.moments {
			if by.value != nil && get[int](m, by.column) == *by.value {
				e.asked = append(e.asked, m.row)
			}
		}
		if e.asked != nil {
			return
		}
	}
}

func (e *episode) isAsked(m moment) bool { return slices.Contains(e.asked, m.row) }

// point makes a click on a point open this moment.
func (e *episode) point(m moment, p chart.Point) chart.Point {
	if p.Recording = e.address; p.Tip == nil {
		p.Tip = map[string]string{}
	}
	p.Tip["episode"], p.Tip["id"] = fmt.Sprint(e.number), m.text("id")
	return p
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
func (m moment) text(name string) string {
	switch v := m.values[name].(type) {
	case nil:
		return ""
	case float64:
		return column.Number(v)
	case []float64:
		return strings.Join(list.Map(v, column.Number), ", ")
	case []string:
		return strings.Join(v, ", ")
	default:
		return fmt.Sprint(v)
	}
}

// phrase is a value of the row after some words, and "" if it is absent.
func (m moment) phrase(words, column string) string {
	if text := m.text(column); text != "" {
		return words + oneLine(text, maxCell)
	}
	return ""
}

// number returns NaN for a value that is absent.
func (m moment) number(column string) float64 {
	if x, ok := m.values[column].(float64); ok {
		return x
	}
	return math.NaN()
}

// element returns NaN where the list has none.
func element(list []float64, i int) float64 {
	if i < 0 || i >= len(list) {
		return math.NaN()
	}
	return list[i]
}

// readEpisode reads episode n, with its beliefs about the hidden variables that are named.
func readEpisode(rec *data.Recording, n int, hidden []string, known map[string]reading) (*episode, error) {
	if rec == nil || rec.Len() == 0 {
		return nil, errors.New("there is no episode to show: the recording has no rows")
	}
	e := &episode{rec: rec, address: rec.Address(), number: n, warnings: rec.Warnings(), known: known}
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
		return nil, fmt.Errorf("%s has no episode %d: %s", rec.Name, n, e.neighbours())
	}
	if e.games = e.splitGames(); len(e.games) == 1 && !e.stepsRise() { // as when one step is recorded under several conditions
		for i := range e.moments {
			e.moments[i].step = float64(i)
		}
		e.games[0] = e.moments
	}
	return e, e.readVariables(hidden)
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
	if len(e.games) > 1 || e.stepsRise() {
		return "step"
	}
	return "row"
}

func (e *episode) name() string { return fmt.Sprintf("Episode %d of %s", e.number, e.rec.Name) }

// around returns the recording's episodes before this one, and after it.
func (e *episode) around() (all, before, after []int) {
	all = slices.Compact(slices.Sorted(slices.Values(e.rec.Episodes())))
	at, found := slices.BinarySearch(all, e.number)
	if found {
		return all, all[:at], all[at+1:]
	}
	return all, all[:at], all[at:]
}

// neighbours says which episodes there are to page to.
func (e *episode) neighbours() string {
	all, before, after := e.around()
	text := fmt.Sprintf("its %s run from %d to %d", count(len(all), "episode"), all[0], all[len(all)-1])
	if len(all) == 1 {
		return fmt.Sprintf("its only episode is %d", all[0])
	}
	if len(before) > 0 {
		text += fmt.Sprintf("; the previous is %d", before[len(before)-1])
	}
	if len(after) > 0 {
		text += fmt.Sprintf("; the next is %d", after[0])
	}
	return text
}
