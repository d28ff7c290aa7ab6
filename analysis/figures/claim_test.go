package figures

import (
	"math"
	"strings"
	"testing"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
)

func TestOneRuleJudgesEveryClaim(t *testing.T) {
	nan := math.NaN()
	for _, c := range []struct {
		low, high float64
		expected  Range
		want      Verdict
	}{
		{0.11, 0.3, Above(0.1), Agrees},
		{0.05, 0.3, Above(0.1), Inconclusive},
		{-0.1, 0.05, Above(0.1), Disagrees},
		{0, 0, Above(0), Disagrees},
		{0.1, 0.4, Below(0.5), Agrees},
		{0.6, 0.7, Below(0.5), Disagrees},
		{0.65, 0.75, Range{Low: 0.6, High: 0.8}, Agrees},
		{0.2, 0.95, Range{Low: 0.6, High: 0.8}, Inconclusive},
		{0.85, 0.95, Range{Low: 0.6, High: 0.8}, Disagrees},
		{0.45, 0.55, Range{Low: 0.6, High: 0.8}, Disagrees},
		{nan, nan, Above(0.1), Inconclusive},
	} {
		claim := Claim{Ours: stats.Estimate{Value: 0.7, Low: c.low, High: c.high}, Expected: c.expected}
		if got := claim.Verdict(); got != c.want {
			t.Errorf("[%v, %v] against %v: %s, want %s", c.low, c.high, c.expected, got, c.want)
		}
	}
}

func TestAFailedPremiseOverridesAnyInterval(t *testing.T) {
	sure, unsure := stats.Estimate{Value: 0.3, Low: 0.2, High: 0.4}, stats.Estimate{Value: 0.3, Low: 0, High: 0.6}
	for premise, want := range map[stats.Estimate]Verdict{sure: Agrees, unsure: Uninformative, verdict.Unknown: Uninformative} {
		claim := Claim{Ours: sure, Expected: Above(0.1), Doubt: Premise(premise, Above(0.1), "it cannot count")}
		if claim.Verdict() != want || strings.HasPrefix(claim.Reason(), "it cannot count") != (want == Uninformative) {
			t.Errorf("on the premise %v: %v", premise, claim)
		}
	}
}

func TestAHeadlineGivesEachOfManyDoubtsOnce(t *testing.T) {
	f := Figure{Finding: "It holds.", Claims: []Claim{{Model: "large", Measure: "lead", Ours: stats.Estimate{Value: 2, Low: 1, High: 3}, Expected: Above(0), Deciding: true}}}
	unable := verdict.Unable.Doubt("it cannot play", "")
	for i, doubt := range []Doubt{
		unable.Unless(stats.Estimate{Episodes: 9}, Above(1)), verdict.Unrecorded.Doubt("no control", "").Mend("record one"), unable.Mend("teach it"), unable,
	} {
		if got := f.Headline(); got != f.Verdict() {
			t.Errorf("with %d doubts: %s", i, got)
		}
		f.Claims = append(f.Claims, Claim{Model: "small", Study: "abcd"[i : i+1], Doubt: doubt.String(), Doubts: []Doubt{doubt}, Deciding: true})
	}
	const want = "\n\nUNINFORMATIVE, as it cannot play:\n• small: a\n• small: c\n• small: d\n\nUNINFORMATIVE, as no control:\n• small: b"
	if got := f.Headline(); !strings.HasSuffix(got, want) || !strings.Contains(got, "large:\n• AGREES") {
		t.Errorf("with four doubts: %s", got)
	}
}
