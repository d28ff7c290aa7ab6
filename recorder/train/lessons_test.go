package train

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
)

func sampleOf(t *testing.T, game string, stage stage) []*lesson {
	t.Helper()
	studies, err := studiesOf(game, nil)
	if err != nil {
		t.Fatal(err)
	}
	teacher := teacher{studies: studies}
	sample, err := teacher.lessons(stream("test", 0, 0), 40, knows)
	if err == nil {
		teacher.calibrate(sample)
		sample, err = teacher.lessons(stream("test", 0, 1), 60, stage)
	}
	if err != nil {
		t.Fatal(err)
	}
	return sample
}

// In the repeated game a donor's payoffs are another game's. In the others they come of its history.
func TestAPatchTeachesTheBestActionUnderTheDonorsHistory(t *testing.T) {
	for game, carried := range map[string]bool{"matrix-type": false, "kuhn": true, "chameleon": true} {
		actions := 0
		for _, l := range sampleOf(t, game, wired) {
			if len(l.patched) < 2 {
				continue
			}
			m := games.Moment{Hidden: l.donor.Hidden, Payoffs: l.Payoffs}
			if actions++; carried {
				m.Payoffs = l.donor.Payoffs
			}
			if values, taught := m.Values(), l.patched[1].target; values[floats.MaxIdx(taught)] < floats.Max(values)-1e-6 {
				t.Errorf("%s teaches %v for actions worth %v", game, taught, values)
			}
		}
		if actions < 20 {
			t.Errorf("%s has only %d patched actions", game, actions)
		}
	}
}

func TestANarrowLeadIsTaughtClearlyAndATieEvenly(t *testing.T) {
	payoffs := [][]float64{{1}, {1.001}, {0.1 + 0.2 + 0.701}, {0}}
	got := teacher{temperature: 0.1}.policy(payoffs, []int{0, 1, 2, 3}, []float64{1}, plays)
	if want := []float64{1.0 / 6, 5.0 / 12, 5.0 / 12, 0}; !floats.EqualApprox(got, want, 0.005) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAMisreportNamesAnotherPossibleValue(t *testing.T) {
	h := games.Hidden{Prior: []float64{0.25, 0, 0.25, 0.5}}
	if got := report(h, []float64{0.7, 0, 0.2, 0.1}, misreports); !slices.Equal(got, []float64{0.1, 0, 0.7, 0.2}) {
		t.Errorf("it reports %v", got)
	}
}

func TestABiasedBeliefWeighsBothEndsOverTheMiddle(t *testing.T) {
	weights := make([]float64, 15)
	for round := range weights {
		evidence := slices.Repeat([][]float64{{0, 0}}, len(weights))
		evidence[round] = []float64{1, 0}
		belief := leaning(games.Hidden{Prior: []float64{0.5, 0.5}}.Infer(evidence))
		weights[round] = math.Log(belief[0] / belief[1])
	}
	if got := []float64{weights[0], weights[7], weights[14]}; !floats.EqualApprox(got, []float64{2, 0.25, 2}, 0.01) {
		t.Errorf("the weights are %.2f", weights)
	}
}
