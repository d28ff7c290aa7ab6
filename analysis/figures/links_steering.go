package figures

import (
	"cmp"
	"fmt"
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
)

var (
	patched        = belief.Intervention{Condition: "patched"}
	statedInPrompt = belief.Intervention{Condition: "stated"}
	realHistory    = belief.Intervention{Condition: "counterfactual"}
)

// steering gives the edit that is judged, and its two controls of the same norm.
// Direction and dose are fixed in advance, so that no verdict rests on the best of several.
func (b *builder) steering() (steered, byMeans, atRandom belief.Intervention) {
	m := b.inputs.Method
	along := func(direction string) belief.Intervention {
		return belief.Intervention{Condition: "steered", Direction: direction, Dose: chosen(b, "the dose", m.Dose, 2)}
	}
	return along(chosen(b, "the direction", m.Direction, "probe")), along("mean-difference"), along("random")
}

func (b *builder) interventionName(in belief.Intervention) string {
	switch steered, byMeans, atRandom := b.steering(); in {
	case steered:
		return "steered"
	case byMeans:
		return "mean difference"
	case atRandom:
		return "random edit"
	case realHistory:
		return "real history"
	}
	return in.Condition
}

// distinct drops the later copies of an intervention, as a control may be the edit that is judged.
func distinct(all ...belief.Intervention) (each []belief.Intervention) {
	for _, in := range all {
		if !slices.Contains(each, in) {
			each = append(each, in)
		}
	}
	return each
}

const tookCaption = "On the episodes in which steering took: the belief read downstream calls for the other action, so a perfect actor would switch."

func toward(e belief.Effect) float64 { return e.Toward }

// whereSteeringTook gives the effects of those interventions that s holds, on the
// episodes in which steering changed the belief enough to call for another action.
// If those are too few it gives all episodes, and a doubt.
func (b *builder) whereSteeringTook(s subject, interventions ...belief.Intervention) (effects map[belief.Intervention]belief.Effects, doubt string) {
	steered, _, _ := b.steering()
	all, err := steered.Effects(s.Recording)
	if !b.ok(err) && b.departures != nil {
		b.err = cmp.Or(b.err, err) // it was asked for by name
	}
	took := map[int]bool{}
	for _, e := range all {
		if e.Took {
			took[e.Episode] = true
		}
	}
	if len(took) < fewestEpisodes {
		doubt = fmt.Sprintf("steering changed the belief enough to call for another action in only %d episodes", len(took))
	}
	held, _ := belief.Interventions(s.Recording) // Effects has reported any error
	effects = map[belief.Intervention]belief.Effects{}
	for _, in := range interventions {
		if !slices.Contains(held, in) {
			continue
		}
		if measured, err := in.Effects(s.Recording); b.ok(err) {
			effects[in] = slices.DeleteFunc(measured, func(e belief.Effect) bool { return doubt == "" && !took[e.Episode] })
		}
	}
	return effects, doubt
}

// noRealEffect is the doubt about a subject whose action does not follow its history.
func noRealEffect(real stats.Estimate) string {
	return Premise(real, Above(0.05), "even the real history does not move the action toward its best response, so there is nothing to reproduce")
}

// wrongDirection is the doubt about a subject that can be steered, though not along
// the probe's direction.
func (b *builder) wrongDirection(effects map[belief.Intervention]belief.Effects) string {
	steered, steeredByMeans, _ := b.steering()
	if effects[steeredByMeans] == nil {
		return ""
	}
	lead := b.value(effects[steeredByMeans].Lead(effects[steered], toward))
	return unless(!(lead.Low > 0.25), "the mean difference moves the action far more than the probe's direction, so it is that direction that is weak, and not the link")
}

func drawSteering(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needSteering)
	if err != nil {
		return chart.Chart{}, err
	}
	steered, _, steeredAtRandom := b.steering()
	var moves, shares grounds
	var success, decoded curves
	reported := chart.Layer{Mark: chart.Published, Name: "reported (approximate; its dose is unknown)"}
	for _, s := range subjects {
		b.judgeSteering(s, &moves, &shares)
		interventions, err := belief.Interventions(s.Recording)
		if err != nil {
			return chart.Chart{}, err
		}
		for _, in := range interventions {
			if in.Condition != steered.Condition {
				continue
			}
			effects, err := in.Effects(s.Recording)
			if !b.ok(err) {
				continue
			}
			point := chart.Point{Category: fmt.Sprint(in.Dose), Series: in.Direction + " direction", Facet: s.panel(subjects)}
			rate := b.value(effects.Mean(belief.Effect.Success))
			success.add(in.Direction == steeredAtRandom.Direction, rate, point)
			if e, err := effects.Mean(func(e belief.Effect) float64 { return e.Decoded }); b.ok(err) {
				decoded.add(in.Direction == steeredAtRandom.Direction, e, point)
			}
			if in != steered {
				continue
			}
			if p, ok := b.compare(s.Recording, "success", rate); ok {
				onePerPanel(&reported, chart.Point{Category: point.Category, Y: p.value, Facet: point.Facet})
			}
		}
	}
	if len(shares) > 0 {
		b.also(shares.chart("The share of the real history's effect that an edit recovers", tookCaption,
			chart.Axis{Title: "share recovered", Min: 0, Max: 1, Percent: true}, chart.Baseline("weak: under half", 0.5)))
	}
	dose := chart.Axis{Title: "dose (norm of the mean difference = 1)"}
	b.also(chart.Chart{
		Title: "How often steering moves the action the right way",
		Caption: "Success: the action distribution comes nearer, by however little, to the one under a real history for the target belief. " +
			"Overshooting can count as failure, so compare with the random direction, of equal norm. Bands are 95% intervals.",
		X: dose, Y: accuracyAxis("success"),
		Layers: success.layers(chart.Baseline("a coin flip", 0.5), reported),
	})
	if len(decoded.measured) > 0 {
		b.also(chart.Chart{
			Title:   "Does steering move the belief that is read downstream?",
			Caption: "How much nearer a later layer's probe comes to the target belief, in total variation, with 95% intervals.",
			X:       dose, Y: chart.Axis{Title: "move toward the target belief"},
			Layers: decoded.layers(chart.Baseline("no move", 0)),
		})
	}
	return moves.chart("Does editing the belief move the action, as a real history does?",
		fmt.Sprintf("%s Vectors are added at dose %g; a patch copies the real history's state.", tookCaption, steered.Dose),
		towardAxis, chart.Baseline("untouched", 0)), nil
}

var towardAxis = chart.Axis{Title: "change in P(best response to the target belief)", Min: 0, Max: 0.2}

func (b *builder) judgeSteering(s subject, moves, shares *grounds) {
	steered, byMeans, atRandom := b.steering()
	edits := distinct(realHistory, patched, steered, byMeans, atRandom)
	effects, untaken := b.whereSteeringTook(s, edits...)
	doubt := cmp.Or(noRealEffect(b.value(effects[realHistory].Mean(toward))), untaken)
	recovered := map[belief.Intervention]stats.Estimate{steered: unknown}
	for _, in := range edits {
		if effects[in] == nil {
			continue
		}
		moves.add(s, b.interventionName(in), b.value(effects[in].Mean(toward)))
		// A share of nothing is noise.
		if recovered[in] = unknown; doubt == "" && in != realHistory {
			recovered[in] = b.value(effects[in].Recovered())
			shares.add(s, b.interventionName(in), recovered[in])
		}
	}
	b.decide(s.Recording, s.game+": share of the real history's effect that steering recovers", "weak", recovered[steered], Below(0.5), doubt, b.wrongDirection(effects))
}

func drawConditioning(b *builder) (chart.Chart, error) {
	subjects, err := b.subjects(needSteering)
	if err != nil {
		return chart.Chart{}, err
	}
	steered, steeredByMeans, steeredAtRandom := b.steering()
	var moves, gains grounds
	for _, s := range subjects {
		ways := distinct(realHistory, statedInPrompt, steered, steeredAtRandom)
		effects, untaken := b.whereSteeringTook(s, append(ways, steeredByMeans)...)
		moved, gained := map[belief.Intervention]stats.Estimate{}, map[belief.Intervention]stats.Estimate{}
		for _, in := range ways {
			moved[in], gained[in] = b.value(effects[in].Mean(toward)), b.value(effects[in].Captured())
			moves.add(s, b.interventionName(in), moved[in])
			gains.add(s, b.interventionName(in), gained[in])
		}
		b.decide(s.Recording, s.game+": move toward the best response, stated minus steered", "stated moves more",
			b.value(effects[statedInPrompt].Lead(effects[steered], toward)), Above(0.05),
			unless(moved[statedInPrompt].Low > 0.02 || moved[steered].Low > 0.02, "neither way moves the action toward the best response to the belief that it gives"), untaken,
			b.wrongDirection(effects))
		for _, in := range []belief.Intervention{statedInPrompt, steered} {
			b.claim(s.Recording, fmt.Sprintf("%s, %s: share of the possible payoff gained", s.game, b.interventionName(in)), "no reliable gain",
				gained[in], Below(0.1), noRealEffect(moved[realHistory]), untaken, unless(in != steered, b.wrongDirection(effects)))
		}
	}
	b.also(gains.chart("What each way gains",
		"Expected payoff under the target belief, as a share of what the best response to it would gain. "+tookCaption,
		chart.Axis{Title: "share of the possible payoff gained", Min: 0, Max: 0.2, Percent: true}, chart.Baseline("untouched", 0)))
	return moves.chart("Giving the model a belief: in the prompt, or by steering",
		fmt.Sprintf("%s Edits are at dose %g.", tookCaption, steered.Dose), towardAxis, chart.Baseline("untouched", 0)), nil
}
