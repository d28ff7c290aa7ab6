package figures

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

func init() {
	declare(knowingAndDoing, knowingFinding, turnsFinding, doingFinding, crossplayFinding, reversalFinding, patchingFinding, readoutsFinding, loraFinding)
}

// The smallest effects that count.
const (
	smallestShare = 0.05 // of choices or readings
	smallestScore = 0.25 // of a game's 15 points
	smallestShift = 0.1  // of log-odds
)

var (
	hanabiAxes = []convention.Axis{convention.Target, convention.Intent}
	heat       = chart.Layer{Mark: chart.Heat}
)

// A view is a subject, cut to some of its rows. It has no Recording if there are none.
type view struct{ subject }

// where keeps the rows that have the given values, as column, value, column, value.
func (s subject) where(values ...any) view {
	for pair := range slices.Chunk(values, 2) {
		if s.Recording == nil {
			break
		}
		rows, err := s.Where(pair[0].(string), pair[1])
		if s.Recording = rows; errors.Is(err, data.ErrNoRows) || !s.ok(err) {
			s.Recording = nil
		}
	}
	return view{s}
}

func (s subject) under(condition string) view { return s.where(schema.Condition, condition) }

// keep is where for any test of a row.
func (v view) keep(test func(row int) bool) view {
	rows := slices.DeleteFunc(list.UpTo(v.Len()), func(row int) bool { return !test(row) })
	if kept, err := v.Subset(rows); len(rows) > 0 && v.ok(err) {
		v.Recording = kept
	} else {
		v.Recording = nil
	}
	return v
}

type measurement func(*data.Recording) (stats.Sample, error)

// sample measures each row. Where there are none, it is empty.
func (v view) sample(f measurement) stats.Sample {
	if v.Recording == nil {
		return stats.Sample{Name: v.model + ", in one of the conditions"}
	}
	sample, err := f(v.Recording)
	v.ok(err)
	return sample
}

func (v view) mean(f measurement) stats.Estimate { return v.value(v.sample(f).Mean()) }

// answers counts the answers to "play or discard?" that some columns hold.
func (v view) answers(columns ...string) (all []verdict.Answers) {
	for i := 0; v.Recording != nil && i < len(columns); i++ {
		all = append(all, verdict.Count(v.Recording, columns[i], schema.BestAction, "intent_mass"))
	}
	return all
}

// follows is the premise that a column's choices follow a note, as no habit and no count of hints could.
func (v view) follows(column, note string) verdict.Doubt {
	following := verdict.Unknown
	if v.Recording != nil {
		following = v.value(convention.Following(v.Recording, column))
	}
	return verdict.Unable.Doubt("it is not shown to follow "+note+" better than by counting hints", "").Unless(following, Above(smallestShare))
}

// ofAnotherProtocol is the doubt about a recording that the paper's numbers say nothing of. It is a warning too.
func (s subject) ofAnotherProtocol(differs bool, how string) verdict.Doubt {
	doubt := verdict.Unrecorded.Doubt(how, "it is not comparable with the paper's numbers").Mend("for the paper's protocol: " + s.recordCommand(s.Manifest.Experiment))
	if differs {
		s.warn("%s: %v", s.Name, doubt)
	}
	return doubt.If(differs)
}

// level draws an estimate, beside the paper's value for the measure unless the recording is of another protocol.
func (c canvas) level(layer chart.Layer, e stats.Estimate, at chart.Point, measure string, protocol ...verdict.Doubt) {
	c.add(layer, e, at)
	if note := fmt.Sprintf(" The recording %s is of another protocol, and is not comparable with the paper's numbers.", c.subject.Name); len(protocol) > 0 && protocol[0].Kind != "" {
		c.Caption = strings.TrimSuffix(c.Caption, note) + note
	} else if !math.IsNaN(e.Value) {
		c.beside(measure, e, at)
	}
}

var playsChart = chart.Chart{
	Title:   "Does the choice follow what the hint means?",
	Caption: "A receiver that ignores the hint and the notes has two equal bars, whatever its habit. One that counts hints has the same gap under every note. 95% intervals by board.",
	X:       chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "share of hints after which it plays", Max: 1}, Legend: "the hint means",
}

// playing turns a measure of agreement into one of playing, after the hints that mean one action.
func (v view) playing(meant string, agreement measurement) stats.Sample {
	plays := v.where(schema.BestAction, meant).sample(agreement)
	for i := 0; meant == "discard" && i < len(plays.Values); i++ {
		plays.Values[i] = 1 - plays.Values[i]
	}
	return plays
}

func (c canvas) plays(v view, agreement measurement, notes string) {
	for _, meant := range []string{"play", "discard"} {
		c.add(bars, v.value(v.playing(meant, agreement).Mean()), chart.Point{Category: notes, Series: meant, Facet: v.panel("")})
	}
}

func knowing(axis convention.Axis, readout convention.Readout) measurement {
	return func(rec *data.Recording) (stats.Sample, error) { return convention.Knowing(rec, axis, readout) }
}

func doing(axis convention.Axis) measurement {
	return func(rec *data.Recording) (stats.Sample, error) { return convention.Doing(rec, axis) }
}
