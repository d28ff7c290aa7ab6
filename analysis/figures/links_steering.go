package figures

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

// The ways to give a subject the target belief, and their controls.
const (
	realHistory = "real history"
	patched     = "patched"
	stated      = "stated"
	placebo     = "placebo"
	steered     = "steered"
	byMeans     = "mean difference"
	atRandom    = "random edit"
	learned     = "learned direction"
)

// edits holds the effects of each way that is recorded.
type edits struct {
	judged belief.Intervention
	every  map[belief.Intervention]belief.Effects
	// took has the episodes in which steering changed the belief enough to call for
	// another action. If those are too few it has all, and untaken says so.
	all, took map[string]belief.Effects
	untaken   verdict.Doubt
	answers   []verdict.Answers
}

func toward(e belief.Effect) float64 { return e.Toward }

func due(e belief.Effect) float64 { return e.Due }

func decoded(e belief.Effect) float64 { return e.Decoded }

func measureEdits(s subject) (m edits, err error) {
	// Direction and dose are fixed in advance, so that no verdict rests on the best of several.
	dose := chosen(s.evaluation, "the dose", s.inputs.Method.Dose, 2)
	m.judged = belief.Intervention{Condition: steered, Direction: chosen(s.evaluation, "the direction", s.inputs.Method.Direction, "probe"), Dose: dose}
	if m.every, err = belief.AllEffects(s.Recording); err != nil {
		return m, err
	}
	if m.every[m.judged] == nil {
		if _, err = m.judged.Effects(s.Recording); s.departures != nil {
			return m, errors.New(err.Error()) // it was asked for by name, so it is no mere gap
		}
		s.ok(err)
	}
	m.all, m.took = map[string]belief.Effects{}, map[string]belief.Effects{}
	for name, in := range map[string]belief.Intervention{
		realHistory: {Condition: "counterfactual"}, patched: {Condition: patched}, stated: {Condition: stated}, placebo: {Condition: placebo}, steered: m.judged,
		byMeans: {Condition: steered, Direction: "mean-difference", Dose: dose}, atRandom: {Condition: steered, Direction: "random", Dose: dose},
		learned: {Condition: steered, Direction: "learned", Dose: dose},
	} {
		m.all[name] = m.every[in]
	}
	took := map[int]bool{}
	for _, e := range m.all[steered] {
		if e.Took {
			took[e.Episode] = true
		}
	}
	m.untaken = verdict.TooFew.Doubt("steering changed the belief enough to call for another action in fewer than 10 episodes", "").
		Mend("record more, or judge a larger dose").If(len(took) < verdict.FewestEpisodes)
	for name, effects := range m.all {
		m.took[name] = slices.DeleteFunc(slices.Clone(effects), func(e belief.Effect) bool { return m.untaken.Kind == "" && !took[e.Episode] })
	}
	if judged, err := s.Where(schema.Dose, nil, dose); err == nil {
		m.answers = []verdict.Answers{belief.Actions(judged)}
	}
	return m, nil
}

// orGap gives a share, or a gap if it is a share of nothing, which a premise reports.
func orGap(e stats.Estimate, err error) stats.Estimate {
	if err != nil {
		return verdict.Unknown
	}
	return e
}

func (m edits) followsHistory() verdict.Doubt {
	return verdict.Unable.Doubt("even the real history does not move the action toward its best response", "there is nothing to reproduce").
		Unless(orGap(m.took[realHistory].Mean(toward)), Above(0.05))
}

// absent is the doubt about a recording that lacks a way.
func (m edits) absent(s subject, way, so string) verdict.Doubt {
	return verdict.Unrecorded.Doubt("the recording has no "+way+" rows", so).
		Mend("add rows of that condition, or record it again with: " + s.recordCommand(s.Manifest.Experiment)).If(m.all[way] == nil)
}

// weakEdit gives the doubts that it is the edit which is weak, and not the link.
func (m edits) weakEdit() []verdict.Doubt {
	moved, unread := m.all[steered].Mean(decoded)
	var least float64
	// Where few episodes took, those may be the ones that the probe misread.
	if misread, err := m.all[steered].Mean(func(e belief.Effect) float64 { return e.Misread }); err == nil && 2*len(m.took[steered]) < len(m.all[steered]) {
		least = 4 * misread.Value
	}
	return []verdict.Doubt{
		verdict.Unrecorded.Doubt("no belief is read downstream of the edit", "it may only have missed the belief").Mend("add the columns NAME_decoded and NAME_target").If(unread != nil),
		verdict.Mimicked.Doubt("steering moves the decoded belief too little beside the probe's error", "it may only seem to have taken").Mend("judge a larger dose").Unless(moved, Above(least)),
	}
}

// weakDirection is the doubt about a subject that can be steered, though not along the probe's direction.
func (m edits) weakDirection() verdict.Doubt {
	ours, means := orGap(m.took[steered].Followed()), orGap(m.took[byMeans].Followed())
	return verdict.Mimicked.Doubt("the action follows the mean difference far more than the probe's direction", "it is that direction that is weak, and not the link").
		If(means.Value >= 0.5 && means.Low > ours.High)
}

const tookCaption = "On the episodes in which steering took: the belief read downstream calls for the other action. Whiskers are 95% intervals."

var towardAxis = chart.Axis{Title: "change in P(best response to the target belief)", Min: 0, Max: 0.2}

// drawWays draws a measure of each way that is recorded.
func drawWays(measure func(belief.Effects) (stats.Estimate, error), ways ...string) func(canvas, subject, edits) {
	return func(c canvas, s subject, m edits) {
		for _, way := range ways {
			if m.all[way] != nil {
				c.add(dots, orGap(measure(m.took[way])), s.at(way))
			}
		}
	}
}

func move(effects belief.Effects) (stats.Estimate, error) { return effects.Mean(toward) }

// byDose draws a measure for each direction and dose, over all episodes.
func byDose(name string, measure func(belief.Effect) float64) func(canvas, subject, edits) {
	return func(c canvas, s subject, m edits) {
		for _, in := range slices.SortedFunc(maps.Keys(m.every), func(a, b belief.Intervention) int {
			return cmp.Or(cmp.Compare(a.Dose, b.Dose), cmp.Compare(a.Direction, b.Direction))
		}) {
			if e, err := m.every[in].Mean(measure); err == nil && in.Condition == steered {
				at := chart.Point{Category: fmt.Sprint(in.Dose), Facet: s.panel(s.game)}
				if in == m.judged {
					c.beside(name, e, at)
				}
				at.Series = in.Direction + " direction"
				c.add(chart.Layer{Mark: chart.Lines, Dashed: in.Direction == "random"}, e, at)
			}
		}
	}
}

var doseAxis = chart.Axis{Title: "dose (norm of the mean difference = 1)"}

var steeringFinding = finding[edits]{
	id: "action-steering", title: "Steering a belief barely moves the action", needs: needSteering,
	tells: "steering moves the action by a share {lead} of what the change in the belief calls for", second: 2,
	says:    "Steering the internal belief moves the action only weakly.",
	measure: measureEdits,
	effects: func(s subject, m edits) []verdict.Effect {
		e := verdict.Effect{
			Measure: "the action's move under steering, as a share of the move that is due to the belief's", Published: "weak",
			Contrast: unmeasured, Expected: Below(0.5), Answers: m.answers,
			Premises: []verdict.Doubt{m.followsHistory(), m.untaken,
				verdict.Unable.Doubt("the change in the decoded belief calls for hardly any move", "").Unless(orGap(m.took[steered].Mean(due)), Above(0.02))},
			Controls: func() []verdict.Doubt {
				return append(m.weakEdit(), m.weakDirection(), m.absent(s, patched, "the action may never read the site that is steered"),
					verdict.Mimicked.Doubt("even patching does not move the action half as far as the real history", "the action may never read the site that is steered").
						Mend("steer at another layer or token").Unless(orGap(m.took[patched].Recovered()), Above(0.5)))
			},
		}
		if m.followsHistory().Kind == "" { // a share of nothing is noise
			e.Contrast = verdict.Level(orGap(m.took[steered].Followed()))
		}
		return []verdict.Effect{e}
	},
	pictures: []picture[edits]{{chart.Chart{
		Title:   "Does editing the belief move the action, as a real history does?",
		Caption: "A patch copies the real history's state. The due move is that of a subject who acts on the steered belief as this one does on any other. " + tookCaption,
		Y:       towardAxis, Horizontal: true, Layers: baselines("untouched", 0),
	}, func(c canvas, s subject, m edits) {
		drawWays(move, realHistory, patched, steered, byMeans, learned, atRandom)(c, s, m)
		c.add(dots, orGap(m.took[steered].Mean(due)), s.at("due to steering"))
	}}, {chart.Chart{
		Title: "How far the action follows the belief that an edit gives", Caption: "The action's move, as a share of the move that is due. " + tookCaption,
		Y: accuracyAxis("share followed"), Horizontal: true, Layers: baselines("weak: under half", 0.5),
	}, func(c canvas, s subject, m edits) {
		if m.followsHistory().Kind == "" {
			drawWays(belief.Effects.Followed, patched, steered, byMeans, learned)(c, s, m)
		}
	}}, {chart.Chart{
		Title: "How often steering moves the action the right way",
		Caption: "Success: the action distribution comes nearer, by however little, to the one under a real history for the target belief. " +
			"Overshooting can count as failure, so compare with the random direction, of equal norm. The paper's dose is unknown. Bands are 95% intervals.",
		X: doseAxis, Y: accuracyAxis("success"), Layers: baselines("a coin flip", 0.5),
	}, byDose("success", belief.Effect.Success)}, {chart.Chart{
		Title:   "Does steering move the belief that is read downstream?",
		Caption: "How much nearer a later layer's probe comes to the target belief, in total variation, with 95% intervals.",
		X:       doseAxis, Y: chart.Axis{Title: "move toward the target belief"}, Layers: baselines("no move", 0),
	}, byDose("decoded", decoded)}},
}

// telling contrasts the move from stating the target belief, beyond the placebo's,
// with the move from the better way of steering, scaled up to an edit that gives the whole belief.
func (m edits) telling(s subject) verdict.Contrast {
	told := m.took[stated].Sample(toward)
	if m.all[placebo] != nil {
		told = told.Minus(m.took[placebo].Sample(toward))
	}
	inFull := func(way string) stats.Sample {
		scale := 1.0
		if owed := orGap(m.took[way].Mean(due)); owed.Low > 0.02 && m.followsHistory().Kind == "" {
			scale = max(1, orGap(m.took[realHistory].Mean(toward)).Value/owed.Value)
		}
		return m.took[way].Sample(func(e belief.Effect) float64 { return scale * e.Toward })
	}
	if means := inFull(byMeans); orGap(means.Lead(inFull(steered))).Value > 0 {
		return s.between(told, means)
	}
	return s.between(told, inFull(steered))
}

var conditioningFinding = finding[edits]{
	id: "action-conditioning", title: "Stating a belief beats steering it", needs: needSteering,
	tells: "stating the belief moves the action by {own} beyond a placebo, and steering it by {null}, a lead of {lead}", second: 1,
	says:    "A belief stated in the prompt moves the action more than a steered one, and neither reliably pays.",
	measure: measureEdits,
	effects: func(s subject, m edits) []verdict.Effect {
		c := m.telling(s)
		effects := []verdict.Effect{{
			Measure: "move toward the best response, stated beyond the placebo, minus steered in full", Published: "stated moves more",
			Contrast: c, Expected: Above(0.05), Answers: m.answers,
			Premises: []verdict.Doubt{m.absent(s, stated, ""),
				verdict.Unable.Doubt("neither way moves the action toward the best response to the belief that it gives", "").If(!(c.Own.Low > 0.02 || c.Null.Low > 0.02)), m.untaken},
			Controls: func() []verdict.Doubt {
				return append(m.weakEdit(), m.absent(s, placebo, "any new sentence may unsettle the subject as much"))
			},
		}}
		controls := map[string]func() []verdict.Doubt{steered: func() []verdict.Doubt { return append(m.weakEdit(), m.weakDirection()) }}
		for _, name := range []string{stated, steered} {
			effects = append(effects, verdict.Effect{
				Measure: "share of the possible payoff gained, " + name, Published: "no reliable gain", Contrast: verdict.Level(orGap(m.took[name].Captured())), Expected: Below(0.1),
				Premises: []verdict.Doubt{m.followsHistory(), m.untaken}, Controls: controls[name], Answers: m.answers,
			})
		}
		return effects
	},
	pictures: []picture[edits]{{chart.Chart{
		Title: "Giving the model a belief: in the prompt, or by steering",
		Caption: "The placebo is the same sentence, with the belief that the actual history warrants. Steering in full is the better of the probe's direction and the mean difference, scaled up to an edit that gives the whole target belief. " +
			tookCaption,
		Y: towardAxis, Horizontal: true, Layers: baselines("untouched", 0),
	}, func(c canvas, s subject, m edits) {
		drawWays(move, realHistory, stated, placebo, steered, byMeans, atRandom)(c, s, m)
		if contrast := m.telling(s); m.all[stated] != nil {
			if m.all[placebo] != nil {
				c.add(dots, contrast.Own, s.at("stated minus placebo"))
			}
			c.add(dots, contrast.Null, s.at("steered in full"))
		}
	}}, {chart.Chart{
		Title: "What each way gains", Caption: "Expected payoff under the target belief, as a share of what the best response to it would gain. " + tookCaption,
		Y: chart.Axis{Title: "share of the possible payoff gained", Min: 0, Max: 0.2, Percent: true}, Horizontal: true, Layers: baselines("untouched", 0),
	}, drawWays(belief.Effects.Captured, realHistory, stated, placebo, steered, atRandom)}},
}
