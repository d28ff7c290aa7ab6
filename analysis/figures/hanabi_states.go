package figures

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// A slice is a named selection of rows, as subject.where takes it.
type slice struct {
	name  string
	where []any
}

func shifts(rec *data.Recording) (stats.Sample, error) {
	shift, _, err := convention.Reversal(rec)
	return shift, err
}

func flips(rec *data.Recording) (stats.Sample, error) {
	_, flips, err := convention.Reversal(rec)
	return flips, err
}

var reversalFinding = finding[view]{
	id: "hanabi-reversal", title: "Reversing a rule changes little", needs: named("hanabi-reversal"),
	tells:   "reversing a recommendation turns a net share {own} of its choices, and reversing a rule {null}, a lead of {lead}",
	says:    "Reversing a rule hardly moves the choice; reversing a recommendation flips it.",
	measure: func(s subject) (view, error) { return s.where("axis", "intent"), nil },
	effects: func(s subject, intent view) []verdict.Effect {
		rule, advice := intent.where("note", "rule"), intent.where("note", "recommendation")
		// A network that any change of words upsets has flips too, but in no direction.
		turned := s.between(advice.sample(convention.NetFlips), rule.sample(convention.NetFlips))
		premises := []verdict.Doubt{verdict.Unable.Doubt("it is not shown to follow a recommended move", "").Unless(turned.Own, Above(smallestShare))}
		controls := func() []verdict.Doubt {
			return []verdict.Doubt{verdict.Mimicked.Doubt("a recommendation is not shown to move the log-odds more than a rule", "a rule may only shift the default").
				Unless(s.value(advice.sample(shifts).Lead(rule.sample(shifts))), Above(smallestShift))}
		}
		answers := intent.answers("margin", "margin_reversed")
		return []verdict.Effect{{
			Measure: "net share of intent choices flipped the note's way, by a recommendation minus by a rule", Published: "a recommendation flips far more",
			Contrast: turned, Expected: Above(2 * smallestShare), Premises: premises, Controls: controls, Answers: answers,
		}, {
			Measure: "share of intent choices flipped by a rule", Published: "a rule hardly moves the choice",
			Contrast: verdict.Level(rule.mean(flips)), Expected: Below(0.2), Premises: premises, Controls: controls, Answers: answers,
		}}
	},
	pictures: []picture[view]{
		reversals(convention.Intent, "play or discard", "The intent axis.", slice{"rule, colour hints", []any{"note", "rule", "hint_kind", "color"}}, slice{"rule, rank hints", []any{"note", "rule", "hint_kind", "rank"}}),
		reversals(convention.Target, "card", "The target axis, which the paper does not reverse."),
	},
}

func reversals(axis convention.Axis, choice, caption string, notes ...slice) picture[view] {
	notes = append(notes, slice{"rule", []any{"note", "rule"}}, slice{"recommendation", []any{"note", "recommendation"}})
	return picture[view]{chart.Chart{
		Title:   "What reversing a note does to the choice of " + choice,
		Caption: caption + " Net flips are those the note's way, minus those against it. Matched states, with 95% intervals by board.",
		X:       chart.Axis{Title: "note reversed"}, Y: chart.Axis{Title: "effect"}, Horizontal: true, Facets: chart.Facets{FreeY: true},
	}, func(c canvas, s subject, _ view) {
		for i, effect := range []string{"shift in log-odds", "share of choices flipped", "net flips"} {
			for _, note := range notes {
				c.level(bars, s.where("axis", string(axis)).where(note.where...).mean([]measurement{shifts, flips, convention.NetFlips}[i]),
					chart.Point{Category: note.name, Series: s.model, Facet: effect}, fmt.Sprintf("%s on %s, %s", effect, axis, note.name))
			}
		}
	}}
}

// predictedIntent is the column of a recording whose notes state the probe's rule.
const predictedIntent = "predicted_intent"

var (
	donors = []string{"oracle action", "hint restatement", "oracle rule"}
	// patchControls are drawn where a recording has them. A planted agent has no attention.
	patchControls = []string{"donor's attention", "head scaling", "averaged direction", "attention boost", "contrast injection", "linear map"}
	actionClasses = []slice{{"all states", nil}, {"need play", []any{schema.BestAction, "play"}}, {"need discard", []any{schema.BestAction, "discard"}}}
)

// patching is a recording of patches, with what the recipient does unpatched.
type patching struct {
	view
	margin stats.Sample
	// made lists the patches that it holds, and separations has the gain from each.
	made        []string
	separations map[string]stats.Estimate
	judged      string
	protocol    verdict.Doubt
	// donor is the separation in the oracle action's own run, and random the size of a random vector's shift.
	donor, random stats.Estimate
}

func (m patching) selected(patch string) view { return m.where("patch", patch, "selected", true) }

func measurePatching(s subject) (patching, error) {
	m := patching{
		view: view{s}, margin: s.where("patch", "none").sample(convention.Margin), separations: map[string]stats.Estimate{},
		judged:   chosen(s.evaluation, "the patch", s.inputs.Method.Donor, donors[0]),
		protocol: s.ofAnotherProtocol(!s.Has(predictedIntent), "its recipient and its restatement have no rule, and all its patches share one layer"),
	}
	separation := func(patch, column string) stats.Estimate {
		return s.value(convention.Separation(m.selected(patch).Recording, column, m.margin))
	}
	for _, patch := range slices.Concat(donors, patchControls) {
		if m.selected(patch).Recording != nil {
			m.made, m.separations[patch] = append(m.made, patch), separation(patch, "margin")
		}
	}
	for _, needed := range []string{donors[0], m.judged} {
		if !slices.Contains(m.made, needed) {
			return m, fmt.Errorf("%s has no patch %q: choose from %q", s.Name, needed, m.made)
		}
	}
	if m.protocol.Kind == "" {
		shift := m.selected("random vector").sample(convention.Margin).Minus(m.margin)
		for i, v := range shift.Values {
			shift.Values[i] = math.Abs(v)
		}
		m.donor, m.random = separation(donors[0], "donor_margin"), s.value(shift.Mean())
	}
	return m, nil
}

func patchingEffects(s subject, m patching) (effects []verdict.Effect) {
	premises := []verdict.Doubt{m.protocol}
	if m.protocol.Kind == "" {
		donor := m.selected(donors[0])
		gap := s.value(donor.playing("play", convention.DonorCorrect).Lead(donor.playing("discard", convention.DonorCorrect)))
		premises = []verdict.Doubt{
			verdict.Unable.Doubt("the donor is not shown to play more often when told to play than when told to discard", "").Unless(gap, Above(smallestShare)),
			verdict.Unable.Doubt("the donor is not shown to tell play from discard better than the recipient", "there is nothing to carry").Unless(m.donor, Above(smallestShare)),
			verdict.Unable.Doubt("not even a large random vector at the patched place is shown to move the log-odds", "").Unless(m.random, Above(smallestShift)),
		}
	}
	for i, patch := range []string{m.judged, donors[1]} {
		if separation, made := m.separations[patch]; made && (i == 0 || patch != m.judged) {
			effects = append(effects, verdict.Effect{
				Measure: "gain in telling play from discard (AUC), from the " + patch, Published: "it carries the decision, and does not only favour one action",
				Contrast: verdict.Level(separation), Expected: Above(smallestShare), Premises: premises,
				Answers: append(m.where("patch", "none").answers("margin"), m.selected(patch).answers("margin")...),
			})
		}
	}
	return effects
}

var patchingFinding = finding[patching]{
	id: "hanabi-transfer", title: "Attention heads carry a recommendation", needs: named("hanabi-transfer"),
	tells: "the {which}, is {lead}", second: 1,
	says:    "Head outputs from a prompt that recommends the move carry the decision, for discards too.",
	measure: measurePatching, effects: patchingEffects,
	pictures: []picture[patching]{{chart.Chart{
		Title:   "Patching attention heads from a donor prompt",
		Caption: "Layers are picked on other boards. A patch that only favours one action gains on one class and loses on the other. 95% intervals by board.",
		X:       chart.Axis{Title: "donor or control"}, Y: chart.Axis{Title: "gain in intent accuracy"}, Horizontal: true, Layers: baselines("no change", 0),
	}, func(c canvas, s subject, m patching) {
		correct := s.where("patch", "none").sample(convention.Correct)
		for _, patch := range m.made {
			for _, class := range actionClasses {
				c.level(dots, s.value(m.selected(patch).where(class.where...).sample(convention.Correct).Minus(correct).Mean()),
					chart.Point{Category: patch, Series: class.name, Facet: s.panel("")}, fmt.Sprintf("gain from %s, %s", patch, class.name), m.protocol)
			}
		}
	}}, {chart.Chart{
		Title:   "Does a patch tell play from discard?",
		Caption: "AUC is the chance that a state that needs play has higher odds of playing than one that needs discard. Favouring an action cannot change it. 95% intervals by board.",
		X:       chart.Axis{Title: "donor or control"}, Y: chart.Axis{Title: "gain in AUC"}, Horizontal: true, Layers: baselines("no change", 0),
	}, func(c canvas, s subject, m patching) {
		if m.protocol.Kind == "" {
			c.add(dots, m.donor, chart.Point{Category: "the oracle action's own run", Series: s.model})
		}
		for _, patch := range m.made {
			c.add(dots, m.separations[patch], chart.Point{Category: patch, Series: s.model})
		}
	}},
		byLayer("Patching each layer's heads", "", "gain in intent accuracy", convention.Correct),
		byLayer("How far each patch moves the odds", "A patch can move the odds without changing the choice. ", "shift in log-odds of the meant action", convention.Margin),
		{playsChart, func(c canvas, s subject, m patching) {
			if m.protocol.Kind == "" {
				c.plays(s.where("patch", "none"), convention.Correct, "the probe's rule (recipient)")
				c.plays(m.selected(donors[0]), convention.DonorCorrect, "oracle action (donor)")
			}
		}}, {chart.Chart{
			Title:   "Can the patched place move the answer?",
			Caption: "A positive control: a random vector, four times as long as the head outputs, is added at the oracle action's layer. 95% intervals by board.",
			Y:       chart.Axis{Title: "mean size of the shift in log-odds"}, Horizontal: true,
		}, func(c canvas, s subject, m patching) {
			if m.protocol.Kind == "" {
				c.level(bars, m.random, chart.Point{Category: "random vector", Series: s.model}, "size of the shift from a random vector")
			}
		}}},
}

// byLayer draws a measure's change from its unpatched values, by donor, class and layer.
func byLayer(title, caption, y string, f measurement) picture[patching] {
	return picture[patching]{chart.Chart{
		Title: title, Caption: caption + "95% intervals by board.", X: chart.Axis{Title: "layer"}, Y: chart.Axis{Title: y}, Layers: baselines("no change", 0),
	}, func(c canvas, s subject, m patching) {
		unpatched := s.where("patch", "none").sample(f)
		for _, donor := range slices.DeleteFunc(slices.Clone(donors), func(donor string) bool { return !slices.Contains(m.made, donor) }) {
			patched := s.where("patch", donor)
			layers, err := patched.Floats("layer")
			s.ok(err)
			for _, class := range actionClasses {
				for _, layer := range slices.Compact(slices.Sorted(slices.Values(layers))) {
					change := patched.where("layer", layer).where(class.where...).sample(f).Minus(unpatched)
					c.add(lines, s.value(change.Mean()), chart.Point{X: layer, Series: class.name, Facet: s.panel(donor)})
				}
			}
		}
	}}
}

type readouts struct {
	convention.Readouts
	protocol verdict.Doubt
}

var readoutsFinding = finding[readouts]{
	id: "hanabi-readouts", title: "The parts are read, but not the decision", needs: named("hanabi-readouts"),
	tells: "the two parts, combined, give the decision with an accuracy of {own}, and the better of its direct readout and its own answer {null}, a lead of {lead}",
	says:  "The hint's kind and the convention are both read at the answer, but the decision that they imply is not.",
	measure: func(s subject) (m readouts, err error) {
		if m.protocol = s.ofAnotherProtocol(!s.Has(predictedIntent), "it reads the residual stream of a prompt with no rule"); len(s.Layers()) > 0 {
			m.Readouts, err = convention.Read(s.Recording)
		}
		return m, err
	},
	effects: func(s subject, m readouts) []verdict.Effect {
		premises := []verdict.Doubt{verdict.Unrecorded.Doubt("it holds no states to read", "").If(len(s.Layers()) == 0), m.protocol}
		if m.protocol.Kind == "" {
			// The rule and the hint stand in the prompt, so an untrained network holds both, and not their product.
			premises = append(premises, view{s}.follows("donor_margin", "a recommended move"),
				verdict.Unable.Doubt("the decision is not shown to be read better than by majority even where a note states it", "").Unless(s.value(m.Oracle.Lead(m.Majority)), Above(smallestShare)))
		}
		over := func(name string, direct stats.Sample) verdict.Effect {
			return verdict.Effect{
				Measure: "the decision from the two readouts, minus " + name, Published: "the parts are read, and the decision is not",
				Contrast: s.between(m.Combined, direct), Expected: Above(smallestShare), Premises: premises, Answers: view{s}.answers("margin"),
			}
		}
		// A model that answers rightly has worked the decision out, wherever it keeps it.
		return []verdict.Effect{verdict.All(s.Manifest.Kind(), over("its direct readout", m.Decision), over("that from the model's own answer", m.Answer))}
	},
	pictures: []picture[readouts]{{chart.Chart{
		Title:   "What the answer position holds",
		Caption: "Held-out ridge readouts in scripted games, with 95% intervals by board. The model's own answer is cut so that it plays as often as it should.",
		X:       chart.Axis{Title: "readout"}, Y: chart.Axis{Title: "accuracy", Max: 1}, Horizontal: true, Layers: baselines("chance", 0.5),
	}, func(c canvas, s subject, m readouts) {
		samples := []stats.Sample{m.HintKind, m.Convention, m.Decision, m.Combined, m.Answer, m.Majority, m.Oracle}
		for i, name := range []string{
			"hint kind", "convention", "decision, read directly", "decision, from the first two", "decision, from its own answer", "decision, by majority", "decision, in the oracle run",
		} {
			c.level(bars, s.value(samples[i].Mean()), chart.Point{Category: name, Series: s.model}, "accuracy: "+name, m.protocol)
		}
	}}, {playsChart, func(c canvas, s subject, m readouts) {
		if m.protocol.Kind == "" {
			c.plays(view{s}, convention.Correct, "the probe's rule")
			c.plays(view{s}, convention.DonorCorrect, "oracle action")
		}
	}}},
}
