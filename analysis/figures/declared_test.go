package figures

import (
	"os"
	"strings"
	"testing"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/recorder/plantedtest"
)

var labelFinding = finding[labels]{
	id: "belief-labels", title: "A liking for one label hides what it knows",
	says:  "A model's answers are more accurate once they are calibrated.",
	tells: "its answers have an accuracy of {null} as given and {own} once calibrated, a gain of {lead}",
	needs: need{experiments: playedGames, lacks: hidden(schema.Verbal)},
	measure: func(s subject) (m labels, err error) {
		v, err := belief.About(s.Recording, "")
		if err != nil {
			return m, err
		}
		if m.said, err = v.Verbal(); err != nil {
			return m, err
		}
		calibrated, err := m.said.Calibrated(m.said)
		m.gain = s.between(calibrated.Hits(), m.said.Hits())
		return m, err
	},
	effects: func(s subject, m labels) []verdict.Effect {
		return []verdict.Effect{{
			Measure: "accuracy, calibrated minus raw", Published: "a gain", Contrast: m.gain, Expected: Above(0.05),
			Premises: []verdict.Doubt{s.informed(m.said)}, Answers: []verdict.Answers{m.said.Answers()},
		}}
	},
	pictures: []picture[labels]{{
		chart.Chart{Title: "Verbal accuracy", Y: accuracyAxis("accuracy"), Horizontal: true},
		func(c canvas, s subject, m labels) { c.contrast("verbal", "not calibrated", m.gain) },
	}},
}

type labels struct {
	said belief.Belief
	gain verdict.Contrast
}

func TestTheFindingInTheManualIsJudgedAndDrawn(t *testing.T) {
	source, _ := os.ReadFile("declared_test.go")
	manual, _ := os.ReadFile("../../docs/adding-a-figure.md")
	if shown := string(source[strings.Index(string(source), "var labelFinding"):strings.Index(string(source), "\nfunc Test")]); !strings.Contains(string(manual), shown) {
		t.Error("docs/adding-a-figure.md does not show labelFinding as it is here")
	}
	e, err := newEvaluation(Inputs{Recordings: []*data.Recording{plantedtest.Record(t, "matrix-type", "bayesian", 100)}}, labelFinding.heading())
	if err == nil {
		err = labelFinding.evaluate(e)
	}
	if f := e.figure; err != nil || f.Claims[0].Verdict() == Agrees || f.Claims[0].Null.Value < 0.8 || len(f.Chart().Layers[0].Points) != 2 {
		t.Errorf("%v: %s", err, f.Verdict())
	}
}
