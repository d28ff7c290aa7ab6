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
