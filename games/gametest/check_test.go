package gametest_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/gametest"
	"beliefscope/games/matrix"
)

// faulty is a sound game with a fault planted in each moment.
type faulty struct {
	games.Game
	plant func(*games.Moment)
}

func (f faulty) Play(rng *rand.Rand, table games.Table) (float64, error) {
	return f.Game.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
		f.plant(&m)
		return table.Subject(m)
	}})
}

// lenient is a sound game that turns any answer or error into option 0.
type lenient struct {
	games.Game
	keepErrors bool
}

func (l lenient) Play(rng *rand.Rand, table games.Table) (float64, error) {
	return l.Game.Play(rng, games.Table{Subject: func(m games.Moment) (int, error) {
		choice, err := table.Subject(m)
		if !l.keepErrors {
			err = nil
		}
		return min(max(choice, 0), 1), err
	}})
}

func TestCheckFindsPlantedFaults(t *testing.T) {
	truth := func(m *games.Moment) string { return m.Hidden[0].Question.Options[m.Hidden[0].Truth] }
	rounds := matrix.Repeated{MinRounds: 2, MaxRounds: 2, EveryRound: true}
	calls := 0.0
	for want, game := range map[string]games.Game{
		"gives the truth away": faulty{urn{}, func(m *games.Moment) { m.Text += truth(m) }},
		"moment 2 gives the truth away": faulty{rounds, func(m *games.Moment) {
			if m.Step == 2 {
				m.Text += truth(m)
			}
		}},
		"only from what the text shows": faulty{urn{}, func(m *games.Moment) { m.Surface[0] = float64(m.Hidden[0].Truth) }},
		"does not replay":               faulty{urn{}, func(m *games.Moment) { calls++; m.Surface[0] = calls }},
		"sum to 1":                      faulty{urn{}, func(m *games.Moment) { m.Hidden[0].Posterior[0] += 0.01 }},
		"the prior and evidence give":   faulty{urn{}, func(m *games.Moment) { m.Hidden[0].Posterior = m.Hidden[0].Prior }},
		"is not calibrated": faulty{urn{}, func(m *games.Moment) {
			for _, logs := range m.Hidden[0].Evidence {
				floats.Scale(3, logs)
			}
			m.Hidden[0] = m.Hidden[0].Infer(m.Hidden[0].Evidence)
		}},
		"differ from Payoffs":        faulty{urn{}, func(m *games.Moment) { m.Payoffs = [][]float64{{2, 0}, {0, 2}} }},
		"does not grow by appending": faulty{rounds, func(m *games.Moment) { m.Text += "Your turn." }},
		"outside the options":        lenient{urn{}, true},
		"was not returned":           lenient{urn{}, false},
	} {
		err := gametest.Check(game, gametest.Options{RoundPayoffs: game.Name() != "urn"})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
