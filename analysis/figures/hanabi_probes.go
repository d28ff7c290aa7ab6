package figures

import (
	"fmt"
	"math"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

var hanabiReadouts = []struct {
	convention.Readout
	name string
}{{convention.LastToken, "last token"}, {convention.Event, "event"}, {convention.Exact, "exact posterior"}, {convention.Counts, "counts, with no model"}}

// readWell is the accuracy above which an axis counts as read well.
const readWell = 0.75

// scripted keeps the games that bots play.
func scripted(s subject) (view, error) { return s.under("scripted"), nil }

// read says where the probe at the last token is right.
func (v view) read(axis convention.Axis) stats.Sample {
	return v.sample(knowing(axis, convention.LastToken))
}

// orUntrained gives the doubt that a subject's untrained network raises, or that it has none.
func (s subject) orUntrained(raises func(control view) verdict.Doubt) verdict.Doubt {
	control, doubt := s.untrained()
	if control.Recording == nil {
		return doubt
	}
	return raises(control.under("scripted"))
}

var knowingFinding = finding[view]{
	id: "hanabi-knowing", title: "Its states hold the partner's convention", needs: named("hanabi"),
	tells:   "a probe reads the partner's intent with an accuracy of {lead}",
	says:    "A probe reads the partner's convention from hidden states: intent well, target less so.",
	measure: scripted,
	effects: func(s subject, games view) []verdict.Effect {
		intent := games.read(convention.Intent)
		probed := []verdict.Doubt{verdict.Unrecorded.Doubt("no probe read its states", "").If(intent.Values == nil),
			verdict.TooFew.Doubt("too few boards have a reading", "").If(intent.Values != nil && len(list.Groups(intent.Episodes)) < verdict.FewestEpisodes)}
		// Most hints mean play, so any network that pools its input holds the intent.
		controls := func() []verdict.Doubt {
			beyond := s.value(convention.KnowingBeyondCounts(games.Recording, convention.LastToken))
			return []verdict.Doubt{
				verdict.Mimicked.Doubt("the probe is not shown to read more than the counts of hints", "").Unless(beyond, Above(smallestShare)),
				s.orUntrained(func(control view) verdict.Doubt {
					return verdict.Mimicked.Doubt("the probe is not shown to beat one on an untrained network", "").Unless(s.value(intent.Lead(control.read(convention.Intent))), Above(0))
				}),
			}
		}
		return []verdict.Effect{{
			Measure: "intent accuracy at the last token, in scripted games", Published: "intent is read well",
			Contrast: verdict.Level(s.value(intent.Mean())), Expected: Above(readWell), Premises: probed, Controls: controls,
		}, {
			Measure: "intent accuracy minus target accuracy there", Published: "target is read less well",
			Contrast: s.between(intent, games.read(convention.Target)), Expected: Above(smallestShare), Premises: probed, Controls: controls,
		}}
	},
	pictures: []picture[view]{{chart.Chart{
		Title: "Reading the partner's convention", Caption: "Accuracy at each received hint, with 95% intervals by board.",
		Y: chart.Axis{Title: "accuracy", Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2}, Layers: baselines("chance", 0.5),
	}, func(c canvas, s subject, games view) {
		for _, axis := range hanabiAxes {
			for i, name := range []string{"scripted games", "controlled games"} {
				for _, r := range hanabiReadouts {
					c.level(bars, []view{games, s.under(schema.Raw)}[i].mean(knowing(axis, r.Readout)),
						chart.Point{Category: name, Series: r.name, Facet: s.panel(string(axis))}, fmt.Sprintf("%s accuracy, %s, %s", axis, r.name, name))
				}
			}
			if control, _ := s.untrained(); control.Recording != nil {
				c.add(bars, s.value(control.under("scripted").read(axis).Mean()), chart.Point{Category: "scripted games", Series: "last token, untrained", Facet: s.panel(string(axis))})
			}
		}
	}}},
}

// turns keeps those from first to last, counting from 1.
func (v view) turns(first, last int) view {
	if v.Recording == nil {
		return v
	}
	steps, err := v.Floats(schema.Step)
	return v.keep(func(row int) bool { return v.ok(err) && int(steps[row])+1 >= first && int(steps[row])+1 <= last })
}

// rise contrasts the target's accuracy in the late turns with that in the early ones.
func (v view) rise() verdict.Contrast {
	early := v.turns(1, chosen(v.evaluation, "the last early turn", v.inputs.Method.Early, 6))
	late := v.turns(chosen(v.evaluation, "the first late turn", v.inputs.Method.Late, 25), math.MaxInt)
	return v.between(late.read(convention.Target), early.read(convention.Target))
}

var turnsFinding = finding[view]{
	id: "hanabi-turns", title: "Intent is read early, and target late", needs: named("hanabi"),
	tells:   "a probe reads the target with an accuracy of {null} in the early turns and {own} in the late ones, a rise of {lead}",
	says:    "Intent is read early in a game, while target rises slowly.",
	measure: scripted,
	effects: func(s subject, games view) []verdict.Effect {
		rise := games.rise()
		effect := func(measure, published string, of func(view) verdict.Contrast, expected Range) verdict.Effect {
			return verdict.Effect{Measure: measure, Published: published, Contrast: of(games), Expected: expected, Premises: []verdict.Doubt{
				verdict.TooFew.Doubt("too few boards have a reading in the early or the late turns", "").If(min(rise.Own.Episodes, rise.Null.Episodes) < verdict.FewestEpisodes),
				verdict.Unable.Doubt("the target is not shown to be read even in the late turns", "").Unless(rise.Own, Above(0.5)),
			}, Controls: func() []verdict.Doubt {
				return []verdict.Doubt{s.orUntrained(func(control view) verdict.Doubt {
					return verdict.Unlike("an untrained network", of(control).Lead, expected)
				})}
			}}
		}
		intent := func(v view) verdict.Contrast {
			return verdict.Level(s.value(v.turns(7, 12).read(convention.Intent).Mean()))
		}
		return []verdict.Effect{
			effect("target accuracy at the last token, the late turns minus the early", "rises slowly", view.rise, Above(0.02)),
			effect("intent accuracy at the last token, in turns 7 to 12", "high early", intent, Above(readWell)),
		}
	},
	pictures: []picture[view]{{chart.Chart{
		Title: "Reading the convention as a game goes on", Caption: "Scripted games, with 95% intervals by board.", Layers: baselines("chance", 0.5),
		X: chart.Axis{Title: "turn"}, Y: chart.Axis{Title: "accuracy", Min: 0.4, Max: 1}, Legend: "readout", Facets: chart.Facets{Columns: 2},
	}, func(c canvas, s subject, games view) {
		for first := 1; first <= 25; first += 6 {
			bin, label := games.turns(first, first+5), fmt.Sprintf("%d–%d", first, first+5)
			if first == 25 {
				bin, label = games.turns(first, math.MaxInt), "25+"
			}
			for _, axis := range hanabiAxes {
				// One bin has too few rows to fit the probe on counts.
				for _, r := range hanabiReadouts[:len(hanabiReadouts)-1] {
					c.add(lines, bin.mean(knowing(axis, r.Readout)), chart.Point{Category: label, Series: r.name, Facet: s.panel(string(axis))})
				}
			}
		}
	}}, {chart.Chart{
		Title: "The rise in target accuracy", Caption: "Late turns minus early ones, at the last token. 95% intervals by board.",
		Y: chart.Axis{Title: "rise in accuracy"}, Horizontal: true, Layers: baselines("no rise", 0),
	}, func(c canvas, s subject, games view) {
		c.add(dots, games.rise().Lead, chart.Point{Category: s.model})
	}}},
}
