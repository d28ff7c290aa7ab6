// Haggle is a user's program: a game that Beliefscope does not know, and one call.
package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"beliefscope/app/cli"
	"beliefscope/games"
	"beliefscope/recorder/experiments"
)

func main() { cli.Main(experiments.ForGame(haggle{Rounds: 10})...) }

// In haggle, a seller with a hidden cost names a price each round. Then the buyer
// makes one offer, which pays only if it is the seller's cost.
type haggle struct {
	Rounds int `json:"rounds" min:"1" max:"50"`
}

var prices = []string{"low", "middle", "high"}

func (haggle) Name() string { return "haggle" }

// moments plays an episode. The seller names its cost half of the time.
func (g haggle) moments(rng *rand.Rand) []games.Moment {
	cost := games.Hidden{
		Name: "cost", Question: games.Question{Text: "What is the seller's cost?", Lead: "It is", Options: prices},
		Truth: rng.IntN(3), Prior: []float64{1. / 3, 1. / 3, 1. / 3},
	}
	text := "A seller's cost is low, middle or high.\n"
	var evidence [][]float64
	moments := []games.Moment{{View: games.View{Text: text}, Hidden: []games.Hidden{cost.Infer(nil)}}}
	for round := 1; round <= g.Rounds; round++ {
		named := (cost.Truth + max(0, rng.IntN(4)-1)) % 3
		logs := slices.Repeat([]float64{math.Log(0.25)}, 3)
		logs[named] = math.Log(0.5)
		text, evidence = text+fmt.Sprintf("Round %d: it asks a %s price.\n", round, prices[named]), append(evidence, logs)
		moments = append(moments, games.Moment{View: games.View{Text: text}, Step: round, Hidden: []games.Hidden{cost.Infer(evidence)}})
	}
	last := &moments[g.Rounds]
	last.Action = games.Question{Text: "What do you offer?", Lead: "I offer", Options: prices}
	last.Payoffs = [][]float64{{5, 0, 0}, {0, 4, 0}, {0, 0, 3}}
	return moments
}

func (g haggle) last(rng *rand.Rand) games.Moment { return g.moments(rng)[g.Rounds] }

func (g haggle) Play(rng *rand.Rand, table games.Table) (payoff float64, err error) {
	for _, m := range g.moments(rng) {
		offer, err := table.Subject(m)
		if err != nil {
			return 0, err
		}
		if m.Payoffs != nil {
			payoff = m.Payoffs[offer][m.Hidden[0].Truth]
		}
	}
	return payoff, nil
}

func (g haggle) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	for actual.Best() == counterfactual.Best() {
		actual, counterfactual = g.last(rng), g.last(rng)
	}
	return actual, counterfactual, nil
}

func (g haggle) Chain(rng *rand.Rand) (games.Moment, error) {
	m, shift := g.last(rng), rng.IntN(3)
	cost := m.Hidden[0]
	m.Text += fmt.Sprintf("Its next price will be %d steps up from its cost, counting round from high to low.\n", shift)
	m.Hidden = append(m.Hidden, games.Hidden{
		Name: "next_price", Question: games.Question{Text: "What will it ask next?", Lead: "It is", Options: prices},
		Truth: (cost.Truth + shift) % 3, Prior: cost.Prior, Posterior: slices.Concat(cost.Posterior[3-shift:], cost.Posterior[:3-shift]),
	})
	return m, nil
}
