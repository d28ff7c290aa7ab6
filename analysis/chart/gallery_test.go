package chart

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"testing"
)

var galleryDir = flag.String("gallery", "", "write every kind of chart to this folder, to be looked at")

const awkward = `<script>alert("x")</script> =1+1 \ ' ${a} datum.x`

// gallery returns a synthetic chart of each kind.
func gallery() map[string]Chart {
	random := rand.New(rand.NewPCG(1, 2))
	around := func(y float64, p Point) Point {
		p.Y, p.Low, p.High = y, y-0.04, y+0.04
		return p
	}
	var curves, controls, bars, marks, cloud, cells, named, moving []Point
	games := []string{"Repeated 2x2 game, opponent type", "Kuhn poker", "The Chameleon", "Hanabi"}
	readouts := []string{"internal (probe)", "verbal, forced choice", "surface features of the history", "Bayes ceiling"}
	for g, game := range games {
		for m, model := range []string{"small model", "planted agent (synthetic)"} {
			for layer := range 31 {
				y := 0.5 + (0.2+0.15*float64(m))*math.Sin(float64(layer)/12)*float64(g+1)/4
				if layer == 12 || layer == 14 && g == 0 {
					y = math.NaN()
				}
				curves = append(curves, around(y, Point{X: float64(layer), Series: model, Facet: game}))
				controls = append(controls, Point{X: float64(layer), Y: 0.47 + 0.02*random.Float64(), Series: model, Facet: game})
			}
		}
		for _, readout := range readouts {
			bars = append(bars, around(0.3+0.6*random.Float64(), Point{Category: game, Series: readout}))
		}
		marks = append(marks, Point{Category: game, Series: readouts[0], Y: 0.8})
	}
	for i := range 800 {
		x := random.Float64()
		cloud = append(cloud, Point{X: x, Y: 0.3 + 0.4*x + 0.08*random.NormFloat64(), Value: x, Tip: map[string]string{"episode": strconv.Itoa(i)}})
	}
	families := []string{"Prisoner's Dilemma", "Stag Hunt", "Chicken", "Rock-Paper-Scissors", "Battle of the Sexes", "Matching Pennies", "Harmony", "Deadlock", "Pure coordination", "Hero", "Leader", "Shapley", "Dominance solvable", "Inspection", "Traveller's Dilemma"}
	for i, source := range families {
		named = append(named, Point{X: float64(i%3) / 2, Y: float64(i%4/2) * (1 - 0.1*random.Float64()), Label: source, Series: []string{"2x2", "3x3"}[i%2]})
		for _, target := range families {
			cells = append(cells, Point{Category: target, Row: source, Value: 0.1*random.NormFloat64() + 0.05})
		}
	}
	cells[7].Value = math.NaN()
	for _, layer := range []float64{0, 4, 8, 30} {
		for dose := -4.0; dose <= 4; dose++ {
			moving = append(moving, around(0.5+dose*layer/300, Point{X: dose, Step: layer}))
		}
	}
	var panels []Point
	for i, p := range bars {
		p.Facet, p.Category, p.Series = p.Category, p.Series, ""
		p.Label = fmt.Sprintf("%.2f", p.Y)
		if i < 12 {
			panels = append(panels, p)
		}
	}
	caption := "Bands are 95% intervals from resampling episodes. The control probe is fitted to labels shuffled between episodes, and Δ log-odds ≥ 0 → R² is shown as it was measured."
	accuracy, subtitle := Axis{Title: "held-out accuracy"}, "synthetic data, n = 800 episodes"
	return map[string]Chart{
		"lines": {Title: "Where the belief lives", Subtitle: subtitle, Caption: caption, X: Axis{Title: "layer"}, Y: accuracy,
			Layers: []Layer{{Mark: Lines, Points: curves}, {Mark: Lines, Name: "shuffled labels", Dashed: true, Points: controls}, Baseline("chance", 0.5), Baseline("Bayes ceiling", 0.9)}},
		"bars": {Title: "Internal against verbal belief", Subtitle: subtitle, Y: Axis{Title: "accuracy", Max: 1, Percent: true}, Legend: "readout",
			Layers: []Layer{{Mark: Bars, Points: bars}, {Mark: Published, Points: marks}, Baseline("chance", 0.25)}},
		"dots": {Title: "Dots", Horizontal: true, Y: accuracy, Caption: caption,
			Layers: []Layer{{Mark: Dots, Points: bars}, {Mark: Published, Name: "published (Qwen3-8B)", Points: marks}, Baseline("", 0.5)}},
		"panels":  {Title: "Bars in panels", Horizontal: true, Y: accuracy, Layers: []Layer{{Mark: Bars, Points: panels}}},
		"upright": {Y: accuracy, Facets: Facets{FreeY: true}, Layers: []Layer{{Mark: Bars, Points: panels}}},
		"scatter": {Title: "Scatter", X: Axis{Title: "exact posterior"}, Y: Axis{Title: "internal belief"}, Shade: Shade{Title: "opponent's strategy"},
			Layers: []Layer{{Mark: Scatter, Shaded: true, Points: cloud}, {Mark: Diagonal, Name: "Bayes"}}},
		"heat": {Title: "Transfer", Subtitle: subtitle, X: Axis{Title: "scored on"}, Y: Axis{Title: "tuned on"}, Shade: Shade{Title: "gain", Diverging: true},
			Layers: []Layer{{Mark: Heat, Points: cells}}},
		"cells": {Title: "Cross-play", Shade: Shade{Title: "score"}, Layers: []Layer{{Mark: Heat, Points: []Point{
			{Category: "SmolLM2-135M", Row: "SmolLM2-135M", Value: 4.31}, {Category: "tuned", Row: "SmolLM2-135M", Value: 5.2},
			{Category: "SmolLM2-135M", Row: "tuned", Value: 5.6}, {Category: "tuned", Row: "tuned", Value: 7.9}}}}},
		"labels": {Title: "Games", X: Axis{Title: "entropy"}, Y: Axis{Title: "switching"}, Layers: []Layer{{Mark: Dots, Points: named}}},
		"slider": {Title: "Steering", Subtitle: subtitle, X: Axis{Title: "dose"}, Y: Axis{Title: "P(first option)"}, Slider: Slider{Title: "layer", Value: 29},
			Layers: []Layer{{Mark: Lines, Points: moving}, {Mark: VRule, Points: []Point{{Label: "untouched"}}}}},
		"log": {X: Axis{Title: "l2", Log: true}, Layers: []Layer{XY(Lines, "", []float64{0, 0.01, 1, 100, 1e4}, []float64{1, 2, 4, 3, math.Inf(1)})}},
		"text": {Title: awkward, Subtitle: awkward, Caption: awkward, Legend: awkward, X: Axis{Title: awkward}, Y: Axis{Title: awkward}, Slider: Slider{Title: awkward},
			Layers: []Layer{{Mark: Bars, Points: []Point{{Category: awkward, Series: awkward, Facet: awkward, Label: awkward, Y: 1,
				Tip: map[string]string{awkward: awkward, "image": "https://example.invalid/x.png", "toString": "\x00\xff\u2028"}}}}}},
		"empty": {Title: "Nothing measured", Layers: []Layer{XY(Dots, "probe", []float64{1}, nil)}},
	}
}

func TestGallery(t *testing.T) {
	if *galleryDir == "" {
		t.Skip("pass -gallery DIR to write the pictures")
	}
	for name, c := range gallery() {
		for _, format := range []string{"svg", "pdf", "png", "vl.json", "csv"} {
			if err := c.Save(filepath.Join(*galleryDir, name+"."+format)); err != nil {
				t.Error(err)
			}
		}
	}
}
