package figures

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// A slice is a named selection of rows, as builder.measure takes it.
type slice struct {
	name  string
	where []any
}

func drawReversal(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-reversal")
	const shifted, flipped = "shift in log-odds", "share of choices flipped"
	notes := []slice{
		{"rule, colour hints", []any{"note", "rule", "hint_kind", "color"}}, {"rule, rank hints", []any{"note", "rule", "hint_kind", "rank"}},
		{"rule", []any{"note", "rule"}}, {"recommendation", []any{"note", "recommendation"}},
	}
	intent, target := levels{b: b}, levels{b: b}
	for _, rec := range recordings {
		draw := func(bars *levels, axis convention.Axis, effect string, notes []slice) map[string]stats.Sample {
			samples := map[string]stats.Sample{}
			for _, note := range notes {
				samples[note.name] = b.measure(rec, func(rec *data.Recording) (stats.Sample, error) {
					shift, flips, err := convention.Reversal(rec)
					if effect == flipped {
						return flips, err
					}
					return shift, err
				}, append(slices.Clone(note.where), "axis", string(axis))...)
				at := chart.Point{Category: note.name, Series: b.model(rec), Facet: effect}
				bars.add(rec, b.mean(samples[note.name]), at, fmt.Sprintf("%s on %s, %s", effect, axis, note.name))
			}
			return samples
		}
		shifts, flips := draw(&intent, convention.Intent, shifted, notes), draw(&intent, convention.Intent, flipped, notes)
		draw(&target, convention.Target, shifted, notes[2:])
		draw(&target, convention.Target, flipped, notes[2:])

		// A network that any change of words upsets has flips too, but in no direction.
		doubt := cmp.Or(
			Premise(b.mean(flips["recommendation"]), Above(smallestShare), "it is not shown to follow a recommended move: reversing one flips too few choices"),
			Premise(b.mean(shifts["recommendation"]), Above(smallestShift), "a recommendation is not shown to move the odds far its way"))
		b.decide(rec, "share of intent choices flipped, by a recommendation minus by a rule", "a recommendation flips far more",
			b.value(flips["recommendation"].Lead(flips["rule"])), Above(2*smallestShare), doubt)
		b.claim(rec, "share of intent choices flipped by a rule", "a rule hardly moves the choice", b.mean(flips["rule"]), Below(0.2), doubt)
	}
	picture := func(title, caption string, bars levels) chart.Chart {
		return chart.Chart{
			Title: title, Caption: caption + " Matched states, with 95% intervals by board.", Horizontal: true,
			X: chart.Axis{Title: "note reversed"}, Y: chart.Axis{Title: "effect"}, Facets: chart.Facets{FreeY: true},
			Layers: bars.layers(chart.Bars),
		}
	}
	b.also(picture("What reversing a note does to the choice of card", "The target axis, which the paper does not reverse.", target))
	return picture("What reversing a note does to the choice of play or discard", "The intent axis.", intent), err
}

// smallestShift is the least change of log-odds that counts.
const smallestShift = 0.1

var actionClasses = []slice{
	{"all states", nil}, {"need play", []any{schema.BestAction, "play"}}, {"need discard", []any{schema.BestAction, "discard"}},
}

// patchControls are drawn where a recording has them. A planted agent has no attention.
var patchControls = []string{"donor's attention", "head scaling", "averaged direction", "attention boost", "contrast injection", "linear map"}

// predictedIntent is the column of a recording whose notes state the probe's rule.
const predictedIntent = "predicted_intent"

func drawPatching(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-transfer")
	dots, random, plays := levels{b: b}, levels{b: b}, following{b: b}
	var gains, shifts []chart.Point
	for _, rec := range recordings {
		var doubt string
		donors := []string{"oracle action", "hint restatement", "oracle rule"}
		margin := b.measure(rec, convention.Margin, "patch", "none")
		if rec.Has(predictedIntent) {
			shift := b.measure(rec, convention.Margin, "patch", "random vector").Minus(margin)
			for i, v := range shift.Values {
				shift.Values[i] = math.Abs(v)
			}
			moved, facet := b.mean(shift), b.panel(recordings, rec, "")
			random.add(rec, moved, chart.Point{Category: "random vector", Series: b.model(rec)}, "size of the shift from a random vector")
			plays.add(rec, convention.Correct, chart.Point{Category: "the probe's rule (recipient)", Facet: facet}, "patch", "none")
			gap := plays.add(rec, convention.DonorCorrect, chart.Point{Category: "oracle action (donor)", Facet: facet}, "patch", donors[0], "selected", true)
			doubt = cmp.Or(follows(gap, "a recommended move in the donor's own run"),
				Premise(moved, Above(smallestShift), "not even a large random vector at the patched place is shown to move the log-odds"))
		} else {
			doubt, donors = dots.setApart(rec, "its recipient and its restatement have no rule, and all its patches share one layer"), donors[:2]
		}

		correct := b.measure(rec, convention.Correct, "patch", "none")
		// weaker holds, by patch, the gain on the class where it is less sure to be positive.
		weaker := map[string]stats.Estimate{}
		made, err := rec.Strings("patch")
		b.ok(err)
		for _, patch := range slices.Concat(donors, patchControls) {
			if !slices.Contains(made, patch) {
				continue
			}
			var byClass []stats.Estimate
			for _, class := range actionClasses {
				gain := b.mean(b.measure(rec, convention.Correct, append([]any{"patch", patch, "selected", true}, class.where...)...).Minus(correct))
				dots.add(rec, gain, chart.Point{Category: patch, Series: class.name, Facet: b.panel(recordings, rec, "")}, fmt.Sprintf("gain from %s, %s", patch, class.name))
				byClass = append(byClass, gain)
			}
			weaker[patch] = slices.MinFunc(byClass[1:], func(a, b stats.Estimate) int { return cmp.Compare(a.Low, b.Low) })
		}
		const paper, smallest = "both classes gain", 0.01
		judged := chosen(b, "the patch", b.inputs.Method.Donor, donors[0])
		if _, drawn := weaker[judged]; !drawn {
			return chart.Chart{}, fmt.Errorf("%s has no patch %q: choose from %q", rec.Name, judged, slices.Sorted(maps.Keys(weaker)))
		}
		b.decide(rec, "gain from the "+judged+", on the weaker of the two classes", paper, weaker[judged], Above(smallest), doubt)
		b.claim(rec, "gain from the hint restatement, on the weaker of the two classes", paper, weaker[donors[1]], Above(smallest), doubt)

		for _, donor := range donors {
			facet := b.panel(recordings, rec, donor)
			gains = append(gains, b.byLayer(rec, donor, facet, convention.Correct, correct)...)
			shifts = append(shifts, b.byLayer(rec, donor, facet, convention.Margin, margin)...)
		}
	}
	y, zero := chart.Axis{Title: "gain in intent accuracy"}, chart.Baseline("no change", 0)
	b.also(chart.Chart{
		Title: "Patching each layer's heads", Caption: "With 95% intervals by board.", X: chart.Axis{Title: "layer"}, Y: y,
		Layers: []chart.Layer{{Mark: chart.Lines, Points: gains}, zero},
	})
	b.also(chart.Chart{
		Title: "How far each patch moves the odds", Caption: "A patch can move the odds without changing the choice. 95% intervals by board.",
		X: chart.Axis{Title: "layer"}, Y: chart.Axis{Title: "shift in log-odds of the meant action"},
		Layers: []chart.Layer{{Mark: chart.Lines, Points: shifts}, zero},
	})
	plays.draw()
	if random.measured != nil {
		b.also(chart.Chart{
			Title: "Can the patched place move the answer?", Horizontal: true,
			Caption: "A positive control: a random vector, four times as long as the head outputs, is added at the oracle action's layer. 95% intervals by board.",
			Y:       chart.Axis{Title: "mean size of the shift in log-odds"}, Layers: random.layers(chart.Bars),
		})
	}
	return chart.Chart{
		Title:   "Patching attention heads from a donor prompt",
		Caption: dots.caption("Layers are picked on other boards. A patch that only favours one action gains on one class and loses on the other. 95% intervals by board."),
		X:       chart.Axis{Title: "donor or control"}, Y: y, Horizontal: true, Layers: dots.layers(chart.Dots, zero),
	}, err
}

// byLayer gives a measure's change from its unpatched values, by class and layer.
func (b *builder) byLayer(rec *data.Recording, donor, facet string, f measurement, unpatched stats.Sample) (points []chart.Point) {
	rec, err := rec.Where("patch", donor)
	if !b.ok(err) {
		return nil
	}
	layers, err := rec.Floats("layer")
	b.ok(err)
	for _, class := range actionClasses {
		for _, layer := range slices.Compact(slices.Sorted(slices.Values(layers))) {
			change := b.measure(rec, f, append([]any{"layer", layer}, class.where...)...).Minus(unpatched)
			points = append(points, Estimated(b.mean(change), chart.Point{X: layer, Series: class.name, Facet: facet}))
		}
	}
	return points
}

func drawReadouts(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-readouts")
	bars, plays := levels{b: b}, following{b: b}
	for _, rec := range recordings {
		var doubt string
		if rec.Has(predictedIntent) {
			facet := b.panel(recordings, rec, "")
			plays.add(rec, convention.Correct, chart.Point{Category: "the probe's rule", Facet: facet})
			// The rule and the hint stand in the prompt, so an untrained network holds both, and not their product.
			doubt = follows(plays.add(rec, convention.DonorCorrect, chart.Point{Category: "oracle action", Facet: facet}), "a recommended move")
		} else {
			doubt = bars.setApart(rec, "it reads the residual stream of a prompt with no rule")
		}
		const measure, paper = "the decision from the two readouts, minus its direct readout", "the parts are read, and the decision is not"
		if len(rec.Layers()) == 0 {
			b.decide(rec, measure, paper, unknown, Above(smallestShare), rec.Name+" holds no states to read")
			bars.measured = append(bars.measured, Estimated(unknown, chart.Point{Category: "no states", Series: b.model(rec)}))
			continue
		}
		r, err := convention.Read(rec)
		if !b.ok(err) {
			continue
		}
		bar := func(name string, s stats.Sample) {
			bars.add(rec, b.mean(s), chart.Point{Category: name, Series: b.model(rec)}, "accuracy: "+name)
		}
		bar("hint kind", r.HintKind)
		bar("convention", r.Convention)
		bar("decision, read directly", r.Decision)
		bar("decision, from the first two", r.Combined)
		bar("decision, by majority", r.Majority)
		control := unknown
		if r.Oracle.Values != nil {
			bar("decision, in the oracle run", r.Oracle)
			control = b.value(r.Oracle.Lead(r.Majority))
		}
		b.decide(rec, measure, paper, b.value(r.Combined.Lead(r.Decision)), Above(smallestShare), doubt,
			Premise(control, Above(smallestShare), "the decision is not shown to be read better than by majority even where a note states it"))
	}
	plays.draw()
	return chart.Chart{
		Title:   "What the answer position holds",
		Caption: bars.caption("Held-out ridge readouts in scripted games, with 95% intervals by board."),
		X:       chart.Axis{Title: "readout"}, Y: chart.Axis{Title: "accuracy", Max: 1}, Horizontal: true,
		Layers: bars.layers(chart.Bars, chart.Baseline("chance", 0.5)),
	}, err
}
