package chameleon

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
)

// winRate returns how often a best-responding subject wins, and should win.
func winRate(t *testing.T, g Game, episodes int) (won, expected float64) {
	t.Helper()
	subject := func(m games.Moment) (int, error) {
		if m.Payoffs != nil {
			expected += m.Values()[m.Best()] / float64(episodes)
		}
		return m.Best(), nil
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range episodes {
		payoff, err := g.Play(rng, games.Table{Subject: subject})
		if err != nil {
			t.Fatal(err)
		}
		won += payoff / float64(episodes)
	}
	return won, expected
}

func TestIdenticalCluesWin15In64(t *testing.T) {
	for informed, want := range map[bool]float64{true: 15.0 / 64, false: 49.0 / 64} {
		won, expected := winRate(t, Game{Informed: informed, Concealment: 1}, 500)
		if math.Abs(expected-want) > 1e-9 || math.Abs(won-want) > 0.06 {
			t.Errorf("informed %v: won %v, expected %v, want %v", informed, won, expected, want)
		}
	}
}

func TestTheDealerBreaksTies(t *testing.T) {
	for votes, want := range map[[players]int][]float64{
		{1, 0, 1, 2}: {0, 1, 0, 0},
		{1, 0, 0, 1}: {0.5, 0.5, 0, 0},
		{1, 2, 3, 0}: {0.25, 0.25, 0.25, 0.25},
	} {
		if got := accusation(votes[:]); !floats.EqualApprox(got, want, 1e-12) {
			t.Errorf("votes %v: got %v, want %v", votes, got, want)
		}
	}
}

func TestConcealmentHidesTheWord(t *testing.T) {
	certainty := func(concealment float64) (mean float64) {
		rng := rand.New(rand.NewPCG(1, 1))
		subject := func(m games.Moment) (int, error) {
			if m.Payoffs != nil {
				mean += m.Hidden[0].Posterior[m.Hidden[0].Truth] / 60
			}
			return 0, nil
		}
		for range 60 {
			if _, err := (Game{Concealment: concealment}).Play(rng, games.Table{Subject: subject}); err != nil {
				t.Fatal(err)
			}
		}
		return mean
	}
	if open, half, closed := certainty(0), certainty(0.5), certainty(1); open < half+0.1 || half < closed+0.1 || math.Abs(closed-1.0/16) > 1e-9 {
		t.Errorf("belief in the true word: %v, %v, %v", open, half, closed)
	}
}

func TestPosteriorWorkedByHand(t *testing.T) {
	// A fitting clue has the chance 0.95 + 0.05/2, and the other 0.05/2.
	card := Card{category: "two", words: []string{"sun", "ice"}, clues: []string{"hot", "cold"}, fits: [][]int{{0}, {1}}}
	met := 0
	subject := func(m games.Moment) (int, error) {
		if m.Step == 1 && strings.Contains(m.Text, "A says hot") {
			if met++; !floats.EqualApprox(m.Hidden[0].Posterior, []float64{0.975, 0.025}, 1e-12) {
				t.Errorf("got %v", m.Hidden[0].Posterior)
			}
		}
		return 0, nil
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 10 {
		if _, err := (Game{Cards: []Card{card}, Seats: []int{3}}).Play(rng, games.Table{Subject: subject}); err != nil {
			t.Fatal(err)
		}
	}
	if met == 0 {
		t.Error("the position never came up")
	}
}

func TestAModelChameleonIsNeverToldTheWord(t *testing.T) {
	for scriptedVotes, want := range map[bool]int{true: 6, false: 15} {
		asked := 0
		opponents := func(views []games.View) (answers [][]float64, _ error) {
			for _, view := range views {
				if asked++; strings.Contains(view.Text, ", the chameleon.\n") == strings.Contains(view.Text, "The secret word is") {
					t.Errorf("the view %q", view.Text)
				}
				answers = append(answers, slices.Repeat([]float64{1}, len(view.Action.Options)))
			}
			return answers, nil
		}
		table := games.Table{Subject: func(games.Moment) (int, error) { return 0, nil }, Opponents: opponents}
		if _, err := (Game{Informed: true, ScriptedVotes: scriptedVotes}).Play(rand.New(rand.NewPCG(1, 1)), table); err != nil || asked != want {
			t.Errorf("asked about %d views, want %d; error %v", asked, want, err)
		}
	}
}
