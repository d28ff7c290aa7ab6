package figures

import (
	"fmt"
	"strconv"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
)

// A coherence is one of the two pictures of how updates follow Bayes' rule.
type coherence struct {
	name    string
	measure func(belief.Updates) (stats.Estimate, error)
	curves
	reported chart.Layer
}

func drawCoherence(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needRounds)
	if err != nil {
		return chart.Chart{}, err
	}
	bcc, slope := &coherence{name: "BCC", measure: belief.Updates.BCC}, &coherence{name: "slope", measure: belief.Updates.Slope}
	var falls grounds
	for _, s := range subjects {
		for i, held := range b.bothBeliefs(s, "") {
			updates, err := held.Updates()
			if !b.ok(err) {
				continue
			}
			null := b.matchedUpdates(held)
			judge := b.claim
			for _, c := range []*coherence{bcc, slope} {
				c.draw(updates, false, chart.Point{Series: s.model + ", " + held.Name(), Facet: s.game}, func(at chart.Point, e stats.Estimate) {
					if i > 0 {
						return
					}
					if p, ok := b.compare(s.Recording, c.name+" at observation "+at.Category, e); ok {
						c.reported.Mark, c.reported.Name = chart.Published, p.source
						onePerPanel(&c.reported, chart.Point{Category: at.Category, Y: p.value, Facet: s.game})
					}
				})
				if i == 0 {
					judge = b.decide
					c.draw(null, true, chart.Point{Series: matchedTo(s, subjects), Facet: s.game}, func(chart.Point, stats.Estimate) {})
				}
			}
			b.judgeCoherence(judge, s, held, updates, null, &falls)
		}
	}
	c := chart.Chart{
		Title: "Do belief updates follow Bayes' rule? Correlation",
		Caption: fmt.Sprintf("The Bayesian coherence coefficient (BCC) is the correlation between the change in the belief's log-odds and the observation's log-likelihood ratio. "+
			"The matched Bayesian is the exact posterior, made as noisy as the first belief drawn. Bands are 95%% intervals. Steps that fewer than %d episodes reach are left out.", fewestEpisodes),
		X: chart.Axis{Title: "observation"}, Y: chart.Axis{Title: "BCC", Min: 0, Max: 1},
		Facets: chart.Facets{FreeX: true},
		Layers: bcc.layers(chart.Baseline("Bayes", 1), bcc.reported),
	}
	second := c
	second.Title, second.Y.Title = "Do belief updates follow Bayes' rule? Slope", "change made / change warranted"
	second.Caption = "The slope of the change in the belief's log-odds on the observation's log-likelihood ratio, with 95% intervals."
	second.Facets.FreeY = true
	second.Layers = slope.layers(chart.Baseline("Bayes", 1), slope.reported)
	b.also(second)
	if len(falls) > 0 {
		b.also(falls.chart("The fall in BCC, beside that of a perfect Bayesian",
			"From the first observation to the last that half of the episodes reach, unless the method names others. Noise alone makes BCC fall where later observations say less.",
			chart.Axis{Title: "fall in BCC"}, chart.Baseline("no fall", 0)))
	}
	return c, nil
}

// draw adds a point for each step, and shows it to each.
func (c *coherence) draw(updates belief.Updates, reference bool, at chart.Point, each func(chart.Point, stats.Estimate)) {
	for _, step := range updates.Steps() {
		if e, err := c.measure(updates.At(step)); err == nil && e.Episodes >= fewestEpisodes {
			at.Category = strconv.Itoa(step)
			c.add(reference, e, at)
			each(at, e)
		}
	}
}

func (b *builder) matchedUpdates(held belief.Belief) belief.Updates {
	null, ok := b.matched(held)
	if !ok {
		return nil
	}
	updates, err := null.Updates()
	b.ok(err)
	return updates
}

// span gives the first step whose observation tells something, and the last such
// step that half as many episodes reach.
func span(updates belief.Updates) (early, late int) {
	most := 0
	for _, step := range updates.Steps() {
		informed := map[int]bool{}
		for _, u := range updates.At(step) {
			if max(u.Bayes, -u.Bayes) > 1e-4 {
				informed[u.Episode] = true
			}
		}
		if n := len(informed); n >= fewestEpisodes && 2*n >= most {
			if late = step; most == 0 {
				early, most = step, n
			}
		}
	}
	return early, late
}

func (b *builder) judgeCoherence(judge judge, s subject, held belief.Belief, updates, null belief.Updates, falls *grounds) {
	early, late := span(updates)
	if m := b.inputs.Method; early < late {
		early, late = chosen(b, "the early step", min(max(m.Early, early), late), early), chosen(b, "the late step", min(m.Late, late), late)
	}
	measure, expected := fmt.Sprintf("%s, %s belief: fall in BCC", study(s.Recording), held.Name()), Above(0.1)
	if early >= late {
		judge(s.Recording, measure, "falls", unknown, expected, fmt.Sprintf("fewer than %d episodes have an early and a late observation that call for an update", fewestEpisodes))
		return
	}
	own, beyond := b.value(updates.Fall(early, late)), b.value(updates.FallBeyond(null, early, late))
	falls.add(s, held.Name(), own)
	falls.add(s, held.Name()+": matched Bayesian", b.value(null.Fall(early, late)))
	untrainedFall := func(untrained belief.Belief) stats.Estimate {
		updates, _ := untrained.Updates() // without any, the fall is undefined
		return b.value(updates.FallBeyond(b.matchedUpdates(untrained), early, late))
	}
	judge(s.Recording, fmt.Sprintf("%s from observation %d to %d, minus a matched Bayesian's", measure, early, late), "falls", beyond, expected,
		b.beatsBlind(held),
		Premise(b.value(updates.At(early).BCC()), expected, "the first update does not follow Bayes, so there is nothing to drift from"),
		unless(!expected.holds(beyond) || own.Low > 0, "BCC does not clearly fall: it is the Bayesian's that rises"),
		b.saysBetter(s, held, updates, early, late, beyond, expected),
		b.unlikeUntrained(s, held, beyond, expected, untrainedFall))
}

// saysBetter is the doubt about a drift that is the probe's own: a subject holds at
// least the belief that it can put into words.
func (b *builder) saysBetter(s subject, held belief.Belief, updates belief.Updates, early, late int, ours stats.Estimate, expected Range) string {
	if !isInternal(held) || !expected.holds(ours) {
		return ""
	}
	verbal, ok := b.verbal(s, held.Variable())
	if !ok {
		return ""
	}
	said, _ := verbal.Updates() // without any, the measures are undefined
	better := b.value(said.At(late).BCC()).Low > b.value(updates.At(late).BCC()).High
	return unless(!better || expected.holds(b.value(said.FallBeyond(b.matchedUpdates(verbal), early, late))),
		"what the subject says follows Bayes better than what the probe reads, and does not clearly drift, so the drift is the probe's")
}
