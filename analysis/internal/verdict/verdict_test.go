package verdict

import (
	"testing"

	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

func effect(low, high float64) Effect {
	return Effect{Contrast: Level(stats.Estimate{Value: (low + high) / 2, Low: low, High: high, Episodes: 50}), Expected: Above(0)}
}

func TestAPremiseVoidsAnyVerdictAndAControlOnlyAnAgreement(t *testing.T) {
	doubt := Mimicked.Doubt("a coin does as well", "")
	for _, c := range []struct {
		effect          Effect
		alone, controls Verdict
	}{{effect(1, 2), Agrees, Uninformative}, {effect(-1, 1), Inconclusive, Inconclusive}, {effect(-2, -1), Disagrees, Disagrees}} {
		alone, premised, controlled := c.effect, c.effect, c.effect
		alone.Premises, premised.Premises, controlled.Controls = []Doubt{doubt.If(false)}, []Doubt{doubt}, func() []Doubt { return []Doubt{doubt} }
		for i, want := range []Verdict{c.alone, Uninformative, c.controls} {
			if j := []Effect{alone, premised, controlled}[i].Judge(schema.LanguageModel); j.Verdict != want || (j.Doubts != nil) != (want == Uninformative) {
				t.Errorf("%v, case %d: %+v, want %s", c.effect.Lead, i, j, want)
			}
		}
	}
}

func TestAnyTakesTheBestSupportedAndAllTheLeast(t *testing.T) {
	effects := []Effect{effect(-1, 1), effect(1, 2), effect(-2, -1)}
	if best, least := Any(schema.Planted, effects...), All(schema.Planted, effects...); best.Lead.Low != 1 || least.Lead.Low != -2 {
		t.Errorf("any of them is %v, and all of them %v", best.Lead, least.Lead)
	}
}

func TestADoubtIsPutIntoWordsLast(t *testing.T) {
	doubt := Unable.Doubt("it cannot count", "it cannot drift").Mend("teach it").Unless(effect(-1, 1).Lead, Above(0.1))
	if want := "it cannot count, so it cannot drift (0.000 [-1.000, 1.000], where the claim needs it above 0.1); teach it"; doubt.String() != want || doubt.Cause != "it cannot count" {
		t.Errorf("got %q", doubt)
	}
}
