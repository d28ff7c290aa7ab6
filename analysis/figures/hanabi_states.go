package figures

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/data"
)

func drawReversal(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-reversal")
	c := comparison{b: b}
	for _, rec := range recordings {
		for _, part := range []struct {
			name             string
			flips            bool
			paper, tolerance [2]float64
		}{
			{"shift in log-odds", false, [2]float64{0.066, 1.378}, [2]float64{0.25, 0.7}},
			{"share of choices flipped", true, [2]float64{0.104, 0.586}, [2]float64{accuracyTolerance, accuracyTolerance}},
		} {
			of := func(rec *data.Recording) (convention.Sample, error) {
				shift, flips, err := convention.Reversal(rec)
				if part.flips {
					return flips, err
				}
				return shift, err
			}
			var samples [2]convention.Sample
			for i, note := range []string{"rule", "recommendation"} {
				samples[i] = b.measure(rec, of, "note", note)
				at := chart.Point{Category: note, Series: b.model(rec), Facet: part.name}
				c.add(rec, b.mean(samples[i]), at, part.name+", reversing a "+note, part.paper[i], part.tolerance[i])
			}
			b.claim(rec, part.name+", recommendation less rule", fmt.Sprintf("%+.3f", part.paper[1]-part.paper[0]),
				b.mean(samples[1].Minus(samples[0])), Above(0.05))
		}
	}
	return chart.Chart{
		Title: "What reversing a note does to the choice", Caption: "Matched states, both axes, with 95% intervals by board.",
		X: chart.Axis{Title: "the note that is reversed"}, Y: chart.Axis{Title: "effect"}, Facets: chart.Facets{FreeY: true},
		Layers: c.layers(chart.Bars, hanabiPublished),
	}, err
}

func drawPatching(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-transfer")
	// The gain on all states, those that need play, and those that need discard.
	patches := []struct {
		name  string
		paper [3]float64
	}{
		{"oracle action", [3]float64{0.091, 0.046, 0.219}}, {"hint restatement", [3]float64{0.057, 0.051, 0.069}},
		{"head scaling", [3]float64{0.021, 0.047, -0.053}}, {"averaged direction", [3]float64{0.027, 0.054, -0.060}},
	}
	classes := []struct {
		name  string
		where []any
	}{{"all states", nil}, {"need play", []any{"best_action", "play"}}, {"need discard", []any{"best_action", "discard"}}}
	c := comparison{b: b}
	var gains, shifts []chart.Point
	for _, rec := range recordings {
		layers, errLayers := rec.Floats("layer")
		b.ok(errLayers)
		layers = slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(layers), math.IsNaN))))
		correct, margin := b.measure(rec, convention.Correct, "patch", "none"), b.measure(rec, convention.Margin, "patch", "none")
		for p, patch := range patches {
			for k, class := range classes {
				patched := func(f func(*data.Recording) (convention.Sample, error), where ...any) convention.Sample {
					return b.measure(rec, f, slices.Concat([]any{"patch", patch.name}, where, class.where)...)
				}
				gain := b.mean(patched(convention.Correct, "selected", true).Minus(correct))
				at := chart.Point{Category: patch.name, Series: class.name, Facet: b.panel(recordings, rec, "at the selected layer")}
				tolerance := min(0.05, 0.9*math.Abs(patch.paper[k])) // a gain of 0 must not agree
				c.add(rec, gain, at, fmt.Sprintf("gain from %s, %s", patch.name, class.name), patch.paper[k], tolerance)
				for i := 0; p < 2 && i < len(layers); i++ {
					at := chart.Point{X: layers[i], Series: class.name, Facet: b.panel(recordings, rec, patch.name)}
					gains = append(gains, Estimated(b.mean(patched(convention.Correct, "layer", int(layers[i])).Minus(correct)), at))
					shifts = append(shifts, Estimated(b.mean(patched(convention.Margin, "layer", int(layers[i])).Minus(margin)), at))
				}
			}
		}
	}
	y, zero := chart.Axis{Title: "gain in intent accuracy"}, chart.Baseline("no change", 0)
	b.also(chart.Chart{
		Title: "Patching each layer's heads", Caption: "With 95% intervals by board.", X: chart.Axis{Title: "layer"}, Y: y,
		Facets: chart.Facets{Columns: 2}, Layers: []chart.Layer{{Mark: chart.Lines, Points: gains}, zero},
	})
	b.also(chart.Chart{
		Title: "How far each patch moves the odds", Caption: "A patch can move the odds without changing the choice. 95% intervals by board.",
		X: chart.Axis{Title: "layer"}, Y: chart.Axis{Title: "shift in log-odds of the meant action"},
		Facets: chart.Facets{Columns: 2}, Layers: []chart.Layer{{Mark: chart.Lines, Points: shifts}, zero},
	})
	return chart.Chart{
		Title:   "Patching attention heads from a donor prompt",
		Caption: "The layer is picked on other boards. A patch that only favours one action gains on one class and loses on the other. 95% intervals by board.",
		X:       chart.Axis{Title: "donor or control"}, Y: y, Layers: c.layers(chart.Dots, hanabiPublished, zero),
	}, err
}

func drawReadouts(b *builder) (chart.Chart, error) {
	recordings, err := b.recordings("hanabi-readouts")
	c := comparison{b: b}
	for _, rec := range recordings {
		r, err := convention.Read(rec)
		if !b.ok(err) {
			continue
		}
		b.claim(rec, "combined readouts less the direct readout of the decision", "+0.21", b.mean(r.Combined.Minus(r.Decision)), Above(0.05))
		for _, bar := range []struct {
			name   string
			sample convention.Sample
			paper  float64
		}{
			{"hint kind", r.HintKind, 0.92}, {"convention", r.Convention, 0.86}, {"decision, read directly", r.Decision, 0.60},
			{"decision, from the first two", r.Combined, 0.81}, {"decision, by majority", r.Majority, 0.767},
		} {
			c.add(rec, b.mean(bar.sample), chart.Point{Category: bar.name, Series: b.model(rec)}, "accuracy: "+bar.name, bar.paper, accuracyTolerance)
		}
	}
	return chart.Chart{
		Title: "What the answer position holds", Caption: "Held-out ridge readouts in scripted games, with 95% intervals by board.",
		X: chart.Axis{Title: "readout"}, Y: chart.Axis{Title: "accuracy", Max: 1}, Horizontal: true,
		Layers: c.layers(chart.Bars, hanabiPublished, chart.Baseline("chance", 0.5)),
	}, err
}
