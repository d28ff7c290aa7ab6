package figures

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
)

// curves collects the lines of measured models, and the dashed ones of references.
type curves struct{ measured, reference []chart.Point }

func (c *curves) add(reference bool, e stats.Estimate, p chart.Point) {
	if reference {
		c.reference = append(c.reference, Estimated(e, p))
	} else {
		c.measured = append(c.measured, Estimated(e, p))
	}
}

func (c *curves) layers(more ...chart.Layer) []chart.Layer {
	all := append([]chart.Layer{{Mark: chart.Lines, Points: c.measured}, {Mark: chart.Lines, Dashed: true, Points: c.reference}}, more...)
	return slices.DeleteFunc(all, func(l chart.Layer) bool { return len(l.Points) == 0 })
}

// agentTip says which planted agent a reference is.
func agentTip(agent string) map[string]string {
	if agent == "" {
		return nil
	}
	return map[string]string{"agent": agent}
}

func drawPosition(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needHistories)
	if err != nil {
		return chart.Chart{}, err
	}
	var weights, recall curves
	drawWeights := func(held belief.Belief, series, agent string) (belief.Weights, bool) {
		w, err := held.Weights()
		for round, e := range w.Rounds {
			weights.add(agent != "", e, chart.Point{X: float64(round + 1), Series: series, Facet: held.Name() + " belief", Tip: agentTip(agent)})
		}
		return w, b.ok(err)
	}
	drawRecall := func(v *belief.Variable, series, agent string) {
		if accuracies, err := v.Recall(); b.ok(err) {
			for round, e := range accuracies {
				recall.add(agent != "", e, chart.Point{X: float64(round + 1), Series: series, Tip: agentTip(agent)})
			}
		}
	}
	for _, s := range subjects {
		for _, held := range b.bothBeliefs(s, "") {
			if w, ok := drawWeights(held, s.model, ""); ok {
				b.claim(s.Recording, held.Name()+" belief: extra weight of the first fifth", "primacy", w.Primacy, Above(0.1))
				b.claim(s.Recording, held.Name()+" belief: extra weight of the last fifth", "recency", w.Recency, Above(0.1))
			}
			if held.Name() != "internal" {
				continue
			}
			drawRecall(held.Variable(), s.model, "")
			if m, ok := b.matchedBayesian(s, held); ok {
				drawWeights(m.internal, m.series, m.tip)
				drawRecall(m.internal.Variable(), m.series, m.tip)
			}
		}
	}
	b.also(chart.Chart{
		Title: "How well each round's move can be read after the last round",
		Caption: "Held-out accuracy of a probe on the opponent's move in one round, with 95% intervals. " +
			"A state that holds only the overall count reads every round equally well, and above chance.",
		X: chart.Axis{Title: "round"}, Y: chart.Axis{Title: "held-out accuracy", Min: 0.4, Max: 1, Percent: true},
		Layers: recall.layers(chart.Baseline("chance", 0.5)),
	})
	return chart.Chart{
		Title: "How much each round counts in the belief",
		Caption: "Regression of the belief's log-odds on each round's log-likelihood ratio, with 95% intervals. " +
			"A probe's scale is its own, so compare rounds with each other, and with the Bayesian whose probe is as accurate.",
		X: chart.Axis{Title: "round"}, Y: chart.Axis{Title: "weight of the round's evidence", Min: 0, Max: 1},
		Layers: weights.layers(chart.Baseline("Bayes", 1)),
	}, nil
}

// reportedCoherence is Llama 3.1 70B in the 2x2 game, by round.
var reportedCoherence = []struct {
	round      int
	bcc, slope float64
}{{1, 0.85, 1.07}, {10, 0.38, 0.28}}

func drawCoherence(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needRounds)
	if err != nil {
		return chart.Chart{}, err
	}
	var bccs, slopes curves
	draw := func(held belief.Belief, game, series, agent string) belief.Updates {
		updates, err := held.Updates()
		if !b.ok(err) {
			return nil
		}
		for _, step := range updates.Steps() {
			at := updates.At(step)
			point := func() chart.Point {
				return chart.Point{Category: strconv.Itoa(step), Series: series, Facet: game, Tip: agentTip(agent)}
			}
			if bcc, err := at.BCC(); err == nil && bcc.Episodes >= fewestEpisodes {
				bccs.add(agent != "", bcc, point())
				if slope, err := at.Slope(); b.ok(err) {
					slopes.add(agent != "", slope, point())
				}
			}
		}
		return updates
	}
	reportedBCC := chart.Layer{Mark: chart.Published, Name: "reported for Llama 3.1 70B (approximate)"}
	reportedSlope := reportedBCC
	for _, s := range subjects {
		for _, held := range b.bothBeliefs(s, "") {
			if updates := draw(held, s.game, s.model+", "+held.Name(), ""); updates != nil {
				b.claimCoherence(s, held.Name(), updates)
			}
			if held.Name() == "internal" {
				if m, ok := b.matchedBayesian(s, held); ok {
					draw(m.internal, s.game, m.series, m.tip)
				}
			}
		}
		for _, r := range reportedCoherence {
			if strings.HasPrefix(s.game, "matrix") && len(reportedBCC.Points) < len(reportedCoherence) {
				reportedBCC.Points = append(reportedBCC.Points, chart.Point{Category: strconv.Itoa(r.round), Y: r.bcc, Facet: s.game})
				reportedSlope.Points = append(reportedSlope.Points, chart.Point{Category: strconv.Itoa(r.round), Y: r.slope, Facet: s.game})
			}
		}
	}
	c := chart.Chart{
		Title: "Do belief updates follow Bayes' rule? Correlation",
		Caption: fmt.Sprintf("The change in the belief's log-odds against the observation's log-likelihood ratio, with 95%% intervals. "+
			"Steps that fewer than %d episodes reach are left out.", fewestEpisodes),
		X: chart.Axis{Title: "observation"}, Y: chart.Axis{Title: "BCC", Min: 0, Max: 1},
		Facets: chart.Facets{FreeX: true},
		Layers: bccs.layers(chart.Baseline("Bayes", 1), reportedBCC),
	}
	second := c
	second.Title, second.Y.Title = "Do belief updates follow Bayes' rule? Slope", "change made / change warranted"
	second.Facets.FreeY = true
	second.Layers = slopes.layers(chart.Baseline("Bayes", 1), reportedSlope)
	b.also(second)
	return c, nil
}

// fewestEpisodes is the smallest group that gets a point or a verdict of its own.
const fewestEpisodes = 10

func (b *builder) claimCoherence(s subject, name string, updates belief.Updates) {
	claim := func(measure, published string, e stats.Estimate, err error, expected Range) {
		if err != nil {
			b.ok(fmt.Errorf("%s, %s: %w", s.Name, measure, err))
			return
		}
		b.claim(s.Recording, fmt.Sprintf("%s, %s belief: %s", s.Manifest.Experiment, name, measure), published, e, expected)
	}
	late, published := 3, "falls, by about half"
	if strings.HasPrefix(s.game, "matrix") {
		first, last := reportedCoherence[0], reportedCoherence[1]
		late, published = last.round, fmt.Sprintf("falls, by about %.2f", first.bcc-last.bcc)
	}
	if e, err := updates.At(late).BCC(); err == nil && e.Episodes < fewestEpisodes {
		b.warn("%s: only %d episodes reach observation %d, too few for a verdict", s.Name, e.Episodes, late)
		return
	}
	fall, err := updates.Fall(1, late)
	claim(fmt.Sprintf("fall in BCC from observation 1 to %d", late), published, fall, err, Above(0.1))
	if !strings.HasPrefix(s.game, "matrix") || name != "internal" {
		return
	}
	for _, r := range reportedCoherence {
		bcc, err := updates.At(r.round).BCC()
		claim(fmt.Sprintf("BCC in round %d", r.round), fmt.Sprintf("about %.2f", r.bcc), bcc, err, near(r.bcc, 0.15))
		slope, err := updates.At(r.round).Slope()
		claim(fmt.Sprintf("slope in round %d", r.round), fmt.Sprintf("about %.2f", r.slope), slope, err, near(r.slope, 0.15))
	}
}
