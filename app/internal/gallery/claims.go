package gallery

import (
	"encoding/json"
	"fmt"
	"strings"

	"beliefscope/analysis/figures"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// Claims gives claims.json: every claim of the figures, with null for a number
// that is not known.
func Claims(drawn []Drawn) ([]byte, error) {
	type doubt struct {
		Kind   string `json:"kind"`
		Cause  string `json:"cause"`
		Remedy string `json:"remedy,omitempty"`
	}
	type row struct {
		Figure     string          `json:"figure"`
		Experiment string          `json:"experiment"`
		Variant    bool            `json:"variant"`
		Model      string          `json:"model"`
		Subject    schema.Kind     `json:"subject"`
		Measure    string          `json:"measure"`
		Value      *float64        `json:"value"`
		Low        *float64        `json:"low"`
		High       *float64        `json:"high"`
		Deciding   bool            `json:"deciding"`
		Verdict    figures.Verdict `json:"verdict"`
		Reason     string          `json:"reason"`
		Episodes   int             `json:"episodes"`
		Missing    int             `json:"missing"`
		Doubts     []doubt         `json:"doubts"`
	}
	known := func(x float64) *float64 {
		if !list.Finite(x) {
			return nil
		}
		return &x
	}
	rows := []row{}
	for _, f := range drawn {
		for _, c := range f.claims() {
			rows = append(rows, row{
				f.ID, c.Experiment, c.Variant, c.Model, c.Subject, c.Measure, known(c.Ours.Value), known(c.Ours.Low), known(c.Ours.High), c.Deciding, c.Verdict(), c.Reason(),
				c.Ours.Episodes, c.Missing, list.Map(c.Doubts, func(d figures.Doubt) doubt { return doubt{string(d.Kind), d.Cause, d.Remedy} }),
			})
		}
	}
	text, err := json.MarshalIndent(rows, "", " ")
	return append(text, '\n'), err
}

// Tally counts the deciding claims, as in "1 agrees, 2 uninformative".
func (d Drawn) Tally() string {
	if d.Control == nil {
		return tally(d.Figure)
	}
	return tally(d.Figure) + "; trained players: " + tally(*d.Control)
}

func tally(f figures.Figure) string {
	var parts []string
	for _, g := range groups(f) {
		parts = append(parts, fmt.Sprintf("%d %s", len(g.Claims), g.Verdict))
	}
	if parts == nil {
		return "no verdict"
	}
	return strings.Join(parts, ", ")
}

// A group is a figure's deciding claims of one verdict.
type group struct {
	Verdict figures.Verdict
	Claims  []figures.Claim
}

func groups(f figures.Figure) (all []group) {
	for _, verdict := range []figures.Verdict{figures.Agrees, figures.Disagrees, figures.Inconclusive, figures.Uninformative} {
		if claims := deciding(f.Claims, verdict); len(claims) > 0 {
			all = append(all, group{verdict, claims})
		}
	}
	return all
}
