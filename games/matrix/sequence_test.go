package matrix

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"beliefscope/games"
)

func TestSequenceFollowsTheRuleOfSuccession(t *testing.T) {
	moments := 0
	for seed := range uint64(20) {
		_, err := Sequence{Rounds: 30, EveryRound: true}.Play(rand.New(rand.NewPCG(seed, 0)), games.Table{Subject: func(m games.Moment) (int, error) {
			moments++
			want := float64(strings.Count(m.Text, " X,")+1) / float64(strings.Count(m.Text, ",")+2)
			if got := m.Hidden[0].Posterior[0]; math.Abs(got-want) > 1e-12 {
				t.Errorf("after %q the chance of X is %v, want %v", m.Text, got, want)
			}
			return 0, nil
		}})
		if err != nil {
			t.Fatal(err)
		}
	}
	if moments != 20*31 {
		t.Errorf("%d moments, want one before the first round and one after each", moments)
	}
}
