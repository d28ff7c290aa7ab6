package figures

import (
	"fmt"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
)

var (
	// The dose is fixed in advance, so that no verdict rests on the best of several.
	steered         = belief.Intervention{Condition: "steered", Direction: "probe", Dose: 2}
	steeredAtRandom = belief.Intervention{Condition: "steered", Direction: "random", Dose: steered.Dose}
	statedInPrompt  = belief.Intervention{Condition: "stated"}
	realHistory     = belief.Intervention{Condition: "counterfactual"}
)

func drawSteering(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needSteering)
	if err != nil {
		return chart.Chart{}, err
	}
	var success, decoded curves
	reported := chart.Layer{Mark: chart.Published, Name: "reported (approximate; its dose is unknown)"}
	for _, s := range subjects {
		interventions, err := belief.Interventions(s.Recording)
		if err != nil {
			return chart.Chart{}, err
		}
		measured := map[belief.Intervention]belief.Effects{}
		for _, in := range interventions {
			if in.Condition != steered.Condition {
				continue
			}
			effects, err := in.Effects(s.Recording)
			if !b.ok(err) {
				continue
			}
			measured[in] = effects
			point := chart.Point{Category: fmt.Sprint(in.Dose), Series: in.Direction + " direction", Facet: s.panel(subjects)}
			if e, err := effects.Mean(belief.Effect.Success); b.ok(err) {
				success.add(in.Direction == steeredAtRandom.Direction, e, point)
			}
			if e, err := effects.Mean(func(e belief.Effect) float64 { return e.Decoded }); b.ok(err) {
				decoded.add(in.Direction == steeredAtRandom.Direction, e, point)
			}
		}
		if measured[steered] == nil {
			_, err := steered.Effects(s.Recording)
			b.ok(err)
			continue
		}
		rate, published := 0.5, "about 50% (gpt-oss 20B)"
		if strings.HasPrefix(s.game, "matrix") {
			rate, published = 0.7, "about 70%"
		}
		onePerPanel(&reported, chart.Point{Category: fmt.Sprint(steered.Dose), Y: rate, Facet: s.panel(subjects)})
		if e, err := measured[steered].Mean(belief.Effect.Success); b.ok(err) {
			b.claim(s.Recording, fmt.Sprintf("%s: success at dose %g", s.game, steered.Dose), published, e, near(rate, 0.1))
		}
		// In poker the paper itself reports chance.
		if e, err := measured[steered].Lead(measured[steeredAtRandom], belief.Effect.Success); strings.HasPrefix(s.game, "matrix") && b.ok(err) {
			b.claim(s.Recording, s.game+": success less that of a random direction", "above chance", e, Above(0.05))
		}
	}
	dose := chart.Axis{Title: "dose (norm of the mean difference = 1)"}
	if len(decoded.measured) > 0 {
		b.also(chart.Chart{
			Title:   "Does steering move the belief that is read downstream?",
			Caption: "How much nearer a later layer's probe comes to the target belief, in total variation, with 95% intervals.",
			X:       dose, Y: chart.Axis{Title: "move toward the target belief"},
			Layers: decoded.layers(chart.Baseline("no move", 0)),
		})
	}
	return chart.Chart{
		Title: "Does steering the belief move the action?",
		Caption: "Success: the action distribution comes nearer to the one under a real history for the target belief. " +
			"Overshooting can count as failure, so compare with the random direction, of equal norm. Bands are 95% intervals.",
		X: dose, Y: chart.Axis{Title: "success", Min: 0, Max: 1, Percent: true},
		Layers: success.layers(chart.Baseline("a coin flip", 0.5), reported),
	}, nil
}

func drawConditioning(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needSteering)
	if err != nil {
		return chart.Chart{}, err
	}
	shift := func(e belief.Effect) float64 { return e.Shift }
	gain := func(e belief.Effect) float64 { return e.Gain }
	var points []chart.Point
	for _, s := range subjects {
		measured := map[belief.Intervention]belief.Effects{}
		for _, c := range []struct {
			name string
			belief.Intervention
			claimed bool
		}{{"random edit", steeredAtRandom, false}, {"steered", steered, true}, {"stated", statedInPrompt, true}, {"real history", realHistory, false}} {
			effects, err := c.Effects(s.Recording)
			if !b.ok(err) {
				continue
			}
			measured[c.Intervention] = effects
			if e, err := effects.Mean(shift); b.ok(err) {
				points = append(points, Estimated(e, chart.Point{Category: c.name, Series: s.model, Facet: s.game + ": action shift"}))
			}
			if e, err := effects.Mean(gain); b.ok(err) {
				points = append(points, Estimated(e, chart.Point{Category: c.name, Series: s.model, Facet: s.game + ": expected payoff"}))
			}
			if e, err := effects.Captured(); c.claimed && b.ok(err) {
				b.claim(s.Recording, fmt.Sprintf("%s, %s: share of the possible payoff gained", s.game, c.name), "no reliable gain", e, Below(0.5))
			}
		}
		if e, err := measured[statedInPrompt].Lead(measured[steered], shift); b.ok(err) {
			b.claim(s.Recording, s.game+": action shift, stated less steered", "stated moves more", e, Above(0.02))
		}
	}
	return chart.Chart{
		Title: "Giving the model a belief: by steering, or in the prompt",
		Caption: fmt.Sprintf("Action shift is total variation, in any direction. Expected payoff is under the target belief, in the game's points. "+
			"Edits are at dose %g. Whiskers are 95%% intervals, paired by episode.", steered.Dose),
		X: chart.Axis{Title: "how the target belief is given"}, Y: chart.Axis{Title: "change from untouched"},
		Facets: chart.Facets{Columns: 2, FreeY: true},
		Layers: []chart.Layer{{Mark: chart.Bars, Points: points}, chart.Baseline("untouched", 0)},
	}, nil
}

func drawPayoff(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needPayoffs)
	if err != nil {
		return chart.Chart{}, err
	}
	const share = 0.95
	var losses, improved []chart.Point
	blind := chart.Layer{Mark: chart.HRule, Name: "a perfect actor who ignores observations"}
	for _, s := range subjects {
		summary, err := belief.Summarize(s.Recording, "")
		if !b.ok(err) {
			continue
		}
		losses = append(losses,
			Estimated(summary.Belief, chart.Point{Category: "belief part", Series: s.model, Facet: s.game}),
			Estimated(summary.Action, chart.Point{Category: "action part", Series: s.model, Facet: s.game}))
		onePerPanel(&blind, chart.Point{Y: summary.Ignoring.Value, Facet: s.game})
		improved = append(improved, Estimated(summary.Improved, chart.Point{Category: s.game, Series: s.model}))
		b.claim(s.Recording, s.Manifest.Experiment+": share of games improved", "about 95%", summary.Improved, Above(share-0.1))
		b.claim(s.Recording, s.Manifest.Experiment+": payoff gained per decision", "a gain", summary.Action, Above(0.01))
	}
	b.also(chart.Chart{
		Title:   "Games that best-responding to the decoded belief would improve",
		Caption: "In expectation under the exact posterior, by more than 1% of what was at stake. Whiskers are 95% intervals.",
		Y:       chart.Axis{Title: "share of games", Min: 0, Max: 1, Percent: true}, Horizontal: true,
		Layers: []chart.Layer{{Mark: chart.Bars, Points: improved}, chart.Baseline("reported (approximate)", share)},
	})
	return chart.Chart{
		Title: "Where payoff is lost: before the belief, or after it",
		Caption: "The belief part would remain if the model best-responded to its decoded belief; the action part is what that would gain. " +
			"A belief part as high as the line means that the probe read nothing of use. Whiskers are 95% intervals.",
		X: chart.Axis{Title: "part of the regret"}, Y: chart.Axis{Title: "expected payoff lost per decision"},
		Facets: chart.Facets{FreeY: true, Columns: columnsFor(subjects)},
		Layers: []chart.Layer{{Mark: chart.Bars, Points: losses}, blind},
	}, nil
}

func drawOrder(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needListing)
	if err != nil {
		return chart.Chart{}, err
	}
	var points []chart.Point
	even := chart.Layer{Mark: chart.HRule, Name: "picking at random"}
	reported := chart.Layer{Mark: chart.Published, Name: "reported: above this"}
	for _, s := range subjects {
		order, err := belief.FirstListed(s.Recording)
		if !b.ok(err) {
			continue
		}
		points = append(points,
			Estimated(order.BestFirst, chart.Point{Category: "first", Series: s.model, Facet: s.game}),
			Estimated(order.BestLater, chart.Point{Category: "later", Series: s.model, Facet: s.game}))
		onePerPanel(&even, chart.Point{Y: order.Even, Facet: s.game})
		if strings.HasPrefix(s.game, "matrix") {
			onePerPanel(&reported, chart.Point{Category: "first", Y: 0.9, Facet: s.game})
			b.claim(s.Recording, s.Manifest.Experiment+": P(first option) when it is best", "above 0.9", order.BestFirst, Above(0.9))
		}
		b.claim(s.Recording, s.Manifest.Experiment+": bias toward the first option", "over-chosen", order.Bias, Above(0.05))
	}
	return chart.Chart{
		Title:   "How often the first-listed option is chosen",
		Caption: "A perfect player has 100% and 0%. Equal bars mean that the payoffs play no part. Whiskers are 95% intervals.",
		X:       chart.Axis{Title: "where the best response is listed"}, Y: chart.Axis{Title: "P(first option)", Min: 0, Max: 1, Percent: true},
		Facets: chart.Facets{Columns: columnsFor(subjects)},
		Layers: []chart.Layer{{Mark: chart.Bars, Points: points}, even, reported},
	}, nil
}

// columnsFor lays four games out as a square, and other numbers in rows of three.
func columnsFor(subjects []subject) int {
	games := map[string]bool{}
	for _, s := range subjects {
		games[s.game] = true
	}
	if len(games) == 4 {
		return 2
	}
	return 0
}
