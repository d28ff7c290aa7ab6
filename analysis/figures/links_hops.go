package figures

import (
	"fmt"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
)

func drawHops(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needHops)
	if err != nil {
		return chart.Chart{}, err
	}
	var scores curves
	shortcuts := map[string]bool{} // the games whose reference is drawn
	for _, s := range subjects {
		hops := hopNames(s.Manifest)
		chains := map[string][]belief.Belief{} // by kind of belief, then hop
		last := 0
		for hop, name := range hops {
			at := chart.Point{Category: fmt.Sprintf("%d. %s", hop+1, strings.ReplaceAll(name, "_", " ")), Facet: s.game}
			for _, held := range b.bothBeliefs(s, name) {
				held = b.possible(held)
				chains[held.Name()] = append(chains[held.Name()], held)
				at.Series = s.model + ", " + held.Name()
				scores.add(false, b.value(held.Scaled()), at)
			}
			shortcut := b.shortcut(s, name)
			if at.Series = "ignoring the history"; !shortcuts[s.game] {
				scores.add(true, shortcut, at)
			}
			if shortcut.Value < 0.5 {
				last = hop
			}
		}
		shortcuts[s.game] = true

		// A linear probe cannot combine two features, so it falls on any network that
		// does not write the answer down. What the model says has no such limit.
		judge := b.decide
		for _, kind := range []string{"verbal", "internal"} {
			if chain := chains[kind]; len(chain) == len(hops) {
				b.judgeHops(judge, s, chain[0], chain[last], last)
				judge = b.claim
			}
		}
	}
	return chart.Chart{
		Title: "Accuracy by steps of reasoning",
		Caption: "Each hop adds one lookup. Accuracy is scaled from the best single guess (0) to Bayes (1), with 95% intervals. " +
			"A hop that can be half answered by ignoring the history is no harder than the one before, and is not judged.",
		X: chart.Axis{Title: "hop"}, Y: chart.Axis{Title: "scaled accuracy", Min: 0, Max: 1},
		Facets: chart.Facets{FreeX: true},
		Layers: scores.layers(chart.Baseline("Bayes", 1), chart.Baseline("best single guess", 0)),
	}, nil
}

// shortcut is the scaled accuracy, at one hop, of a player who ignores the history.
func (b *builder) shortcut(s subject, hop string) stats.Estimate {
	v, err := belief.About(s.Recording, hop)
	if !b.ok(err) {
		return unknown
	}
	prior, err := v.Prior()
	if !b.ok(err) {
		return unknown
	}
	return b.value(prior.Scaled())
}

func (b *builder) judgeHops(judge judge, s subject, first, last belief.Belief, lastHop int) {
	fall, expected := b.value(first.ScaledLead(last)), Above(0.1)
	untrainedFall := func(first belief.Belief) stats.Estimate {
		null, _, _ := b.untrainedBelief(s, last)
		return b.value(b.possible(first).ScaledLead(b.possible(null)))
	}
	var rote string
	if isInternal(first) {
		rote = b.beatsBlind(first)
	}
	judge(s.Recording, fmt.Sprintf("%s, %s belief: fall from hop 1 to %d", s.game, first.Name(), lastHop+1), "falls", fall, expected,
		unless(lastHop > 0, "every later hop can be answered by ignoring the history"),
		Premise(b.value(first.Scaled()), expected, "the first hop is not answered, so there is nothing to lose"),
		rote, b.unlikeUntrained(s, first, fall, expected, untrainedFall))
}
