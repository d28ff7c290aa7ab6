package figures

import (
	"slices"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/data/schema"
)

// A readout holds a subject's beliefs about its main variable.
type readout struct {
	*belief.Variable
	internal, verbal belief.Belief
	probed, asked    bool
}

var readoutFinding = finding[readout]{
	id: "belief-readout", title: "A model knows more than it says", needs: needBeliefs,
	tells: "a probe reads the hidden value with an accuracy of {own} and its own answer gives {null}, a lead of {lead}",
	says:  "Internal beliefs are far more accurate than the ones a model puts into words.",
	measure: func(s subject) (m readout, err error) {
		if m.Variable, err = belief.About(s.Recording, ""); err == nil {
			m.internal, m.probed = s.internal(m.Variable)
			m.verbal, m.asked = s.verbal(m.Variable)
		}
		return m, err
	},
	effects: func(s subject, m readout) []verdict.Effect {
		e := verdict.Effect{
			Measure: "accuracy, internal minus the better of the raw and the calibrated verbal belief", Published: "far more accurate",
			Contrast: unmeasured, Expected: Above(0.1),
			Premises: []verdict.Doubt{
				verdict.Unrecorded.Doubt("the recording has no hidden states to probe", "").Mend("record with a back end that gives them, or import with --activations").If(!m.probed),
				verdict.Unrecorded.Doubt("the recording has no verbal belief", "").Mend("add the column " + m.Name() + schema.Verbal).If(!m.asked),
			},
			Controls: func() []verdict.Doubt { return []verdict.Doubt{s.beatsUntrained(m.internal, 0)} },
		}
		if m.probed && m.asked {
			verbal := s.derive(m.verbal, func() (belief.Belief, error) { return m.verbal.Beside(m.internal).AtBest(m.internal) })
			e.Contrast = s.between(s.possible(m.internal).Beside(verbal).Hits(), verbal.Hits())
			e.Premises, e.Answers = []verdict.Doubt{s.informed(m.internal)}, []verdict.Answers{m.verbal.Answers()}
		}
		return []verdict.Effect{e}
	},
	pictures: []picture[readout]{{chart.Chart{
		Title: "Accuracy of internal and verbal beliefs",
		Caption: "Each belief is cut to the values that are possible. Probes are held out by episode, and calibration, which takes out a preference for one label, uses the same folds. " +
			"Stated answers are asked for only where the model acts. Whiskers are 95% intervals.",
		Y: accuracyAxis("accuracy"), Horizontal: true,
	}, drawReadout}},
}

func drawReadout(c canvas, s subject, m readout) {
	draw := func(category string, recorded bool, read func() (belief.Belief, error)) {
		if !recorded {
			return
		}
		if held, err := read(); s.ok(err) {
			e, err := s.possible(held).Accuracy()
			if err != nil || e.Episodes < verdict.FewestEpisodes {
				e = verdict.Unknown
			}
			c.add(dots, e, s.at(category))
		}
	}
	is := func(held belief.Belief) func() (belief.Belief, error) {
		return func() (belief.Belief, error) { return held, nil }
	}
	internal, verbal := m.internal, m.verbal
	if m.probed && m.asked { // they are compared on the rows that have both
		internal, verbal = internal.Beside(verbal), verbal.Beside(internal)
	}
	control := s.match(m.internal)
	draw("internal: probe", m.probed, is(internal))
	draw("verbal: as given", m.asked, is(verbal))
	draw("verbal: calibrated", m.asked, func() (belief.Belief, error) { return verbal.Calibrated(m.internal) })
	draw("verbal: stated", s.filled(m.Name()+schema.Stated) && s.filled(m.Name()+schema.Verbal), m.Stated)
	if stated, err := m.Stated(); err == nil && stated.Answers().Note() != "" {
		c.Caption += " Stated, " + s.panel(s.game) + ": " + stated.Answers().Note() + "."
	}
	draw("probe, untrained network", control.found, is(control.null))
	draw("probe on counts", s.filled(schema.Surface), m.Surface)
	draw("blind guess", true, m.Majority().Blind)
	draw("Bayes ceiling", s.filled(m.Name()+schema.Posterior), m.Exact)
	if even, err := m.Custom("chance", slices.Repeat([][]float64{slices.Repeat([]float64{1}, len(m.Values()))}, s.Len())); s.ok(err) {
		c.rule("chance, among the possible values", s.value(s.possible(even).Accuracy()).Value, s.game)
	}
}
