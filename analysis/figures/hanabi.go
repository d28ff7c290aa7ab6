package figures

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

func init() {
	define := func(id, finding string, draw func(*builder) (chart.Chart, error)) definition {
		return definition{id: id, paper: knowingAndDoing, finding: finding, draw: draw}
	}
	register(
		define("hanabi-knowing", "A probe reads the partner's convention from hidden states: intent well, target less so.", drawKnowing),
		define("hanabi-turns", "Intent is read early in a game, while target rises slowly.", drawTurns),
		define("hanabi-doing", "Stating the convention as a rule helps little; translating it into a move helps much.", drawDoing),
		define("hanabi-crossplay", "The order of the conditions holds when different models play together.", drawCrossplay),
		define("hanabi-reversal", "Reversing a rule hardly moves the choice; reversing a recommendation flips it.", drawReversal),
		define("hanabi-transfer", "Head outputs from a prompt that recommends the move carry the decision, for discards too.", drawPatching),
		define("hanabi-readouts", "The hint's kind and the convention are both read at the answer, but the decision that they imply is not.", drawReadouts),
		define("hanabi-lora", "Tuning teaches rule-following, and the loop then needs a retrained probe.", drawLoRA),
	)
}

// The smallest effects that count.
const (
	smallestShare = 0.05 // of choices or readings
	smallestScore = 0.25 // of a game's 15 points
)

var (
	hanabiAxes = []convention.Axis{convention.Target, convention.Intent}
	// hanabiVerbs are what a hint can mean.
	hanabiVerbs = []string{"play", "discard"}
)

type measurement func(*data.Recording) (stats.Sample, error)

// measure computes a sample on the rows of rec that have the given values, as
// column, value, column, value. Where there are none, the sample is empty.
func (b *builder) measure(rec *data.Recording, f measurement, where ...any) stats.Sample {
	name := rec.Name
	for i := 0; i < len(where); i += 2 {
		var err error
		if rec, err = rec.Where(where[i].(string), where[i+1]); errors.Is(err, data.ErrNoRows) || !b.ok(err) {
			return stats.Sample{Name: fmt.Sprintf("%s: %v = %v", name, where[i], where[i+1])}
		}
	}
	s, err := f(rec)
	b.ok(err)
	return s
}

// mean is a sample's estimate, or a gap and a warning.
func (b *builder) mean(s stats.Sample) stats.Estimate { return b.value(s.Mean()) }

// levels collects measured values over categories, with the paper's beside them.
type levels struct {
	b *builder
	// incomparable lists the recordings that the paper's numbers say nothing of.
	incomparable        []*data.Recording
	measured, published []chart.Point
	source              string
}

// add draws an estimate, and the paper's value for the measure if it has one.
func (l *levels) add(rec *data.Recording, e stats.Estimate, at chart.Point, measure string) {
	l.measured = append(l.measured, Estimated(e, at))
	if slices.Contains(l.incomparable, rec) || math.IsNaN(e.Value) {
		return
	}
	if p, ok := l.b.compare(rec, measure, e); ok {
		at.Y = p.value
		l.published, l.source = append(l.published, at), p.source
	}
}

func (l *levels) layers(mark chart.Mark, more ...chart.Layer) []chart.Layer {
	layers := []chart.Layer{{Mark: mark, Points: l.measured}}
	if l.published != nil {
		layers = append(layers, chart.Layer{Mark: chart.Published, Name: l.source, Points: l.published})
	}
	return append(layers, more...)
}

// setApart keeps the paper's numbers from a recording of another protocol, and
// returns the reason, which it also gives as a warning.
func (l *levels) setApart(rec *data.Recording, difference string) string {
	l.incomparable = append(l.incomparable, rec)
	reason := fmt.Sprintf("%s is not comparable with the paper's numbers, as %s; for the paper's protocol: %s",
		rec.Name, difference, recordCommand(rec.Manifest.Experiment))
	l.b.warn("%s", reason)
	return reason
}

// caption adds to a caption the recordings that were set apart.
func (l *levels) caption(text string) string {
	for _, rec := range l.incomparable {
		text += fmt.Sprintf(" The recording %s is of another protocol, and is not comparable with the paper's numbers.", rec.Name)
	}
	return text
}

// following draws how often a model plays, by what the hint means. One that
// ignores its note, whatever its habit, plays as often in both classes.
type following struct {
	b      *builder
	points []chart.Point
}

// add draws the two shares from a measure of agreement on intent, and returns their gap.
func (f *following) add(rec *data.Recording, agreement measurement, at chart.Point, where ...any) stats.Estimate {
	var plays [2]stats.Sample
	for i, meant := range hanabiVerbs {
		plays[i] = f.b.measure(rec, agreement, append(slices.Clone(where), schema.BestAction, meant)...)
		for row := 0; meant == "discard" && row < len(plays[i].Values); row++ {
			plays[i].Values[row] = 1 - plays[i].Values[row]
		}
		at.Series = meant
		f.points = append(f.points, Estimated(f.b.mean(plays[i]), at))
	}
	return f.b.value(plays[0].Lead(plays[1]))
}

// follows is the premise that a gap from [following.add] shows a note to be followed.
func follows(gap stats.Estimate, note string) string {
	return Premise(gap, Above(smallestShare), "it is not shown to follow "+note+": see how much more often it plays when told to play than when told to discard")
}

func (f *following) draw() {
	if f.points == nil {
		return
	}
	f.b.also(chart.Chart{
		Title:   "Does the choice follow what the hint means?",
		Caption: "A receiver that ignores the hint and the notes has two equal bars, whatever its habit. 95% intervals by board.",
		X:       chart.Axis{Title: "notes"}, Y: chart.Axis{Title: "share of hints after which it plays", Max: 1}, Legend: "the hint means",
		Layers: []chart.Layer{{Mark: chart.Bars, Points: f.points}},
	})
}

// panel names a facet, with the model where there are several.
func (b *builder) panel(recordings []*data.Recording, rec *data.Recording, name string) string {
	switch {
	case len(recordings) == 1:
		return name
	case name == "":
		return b.model(rec)
	}
	return name + ": " + b.model(rec)
}

func knowing(axis convention.Axis, readout convention.Readout) measurement {
	return func(rec *data.Recording) (stats.Sample, error) { return convention.Knowing(rec, axis, readout) }
}

func doing(axis convention.Axis) measurement {
	return func(rec *data.Recording) (stats.Sample, error) { return convention.Doing(rec, axis) }
}
