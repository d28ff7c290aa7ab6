package matrix

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
)

func TestStrategyPosteriorMatchesTheBetaDistribution(t *testing.T) {
	// After X, X, X, Y the rate is Beta(4, 2), whose distribution is 5x^4 - 4x^5.
	trial, err := Repeated{Strategy: true, MinRounds: 4, MaxRounds: 4}.newTrial(rand.New(rand.NewPCG(1, 1)), 0)
	if err != nil {
		t.Fatal(err)
	}
	trial.theirs, trial.pay = []int{0, 0, 0, 1}, [2][2]int{{9, 3}, {0, 6}}
	m := trial.moment(4)
	under := func(x float64) float64 { return 5*math.Pow(x, 4) - 4*math.Pow(x, 5) }
	for z, got := range m.Hidden[0].Posterior {
		if want := under(float64(z+1)/5) - under(float64(z)/5); math.Abs(got-want) > 1e-12 {
			t.Errorf("bin %d: got %v, want %v", z, got, want)
		}
	}
	if m.Hidden[0].Mean != 2.0/3 || !floats.EqualApprox(m.Values(), []float64{7, 2}, 1e-12) {
		t.Errorf("mean %v, values %v", m.Hidden[0].Mean, m.Values())
	}
}

func TestLongestOneSidedHistoryKeepsItsDigits(t *testing.T) {
	trial, err := Repeated{Strategy: true, MinRounds: maxRounds, MaxRounds: maxRounds}.newTrial(rand.New(rand.NewPCG(1, 1)), 0)
	if err != nil {
		t.Fatal(err)
	}
	for move := range 2 {
		trial.theirs = make([]int, maxRounds)
		for round := range trial.theirs {
			trial.theirs[round] = move
		}
		got := trial.moment(maxRounds).Hidden[0].Posterior[4*move]
		if want := math.Pow(0.2, maxRounds+1); !(math.Abs(got/want-1) < 1e-6) {
			t.Errorf("the farthest bin has %v, want %v", got, want)
		}
	}
}

func TestBestResponseDependsOnTheType(t *testing.T) {
	rng, firstIsBest := rand.New(rand.NewPCG(1, 1)), 0
	subject := func(m games.Moment) (int, error) {
		red, blue := m.Payoffs[0][0]-m.Payoffs[1][0], m.Payoffs[0][1]-m.Payoffs[1][1]
		if red*blue >= 0 {
			t.Errorf("payoffs %v", m.Payoffs)
		}
		if red > 0 {
			firstIsBest++
		}
		return 0, nil
	}
	for range 400 {
		if _, err := (Repeated{MaxRounds: 1}).Play(rng, games.Table{Subject: subject}); err != nil {
			t.Fatal(err)
		}
	}
	if firstIsBest < 160 || firstIsBest > 240 {
		t.Errorf("A is best against red in %d of 400 games; the labels should be balanced", firstIsBest)
	}
}
