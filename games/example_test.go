package games_test

import (
	"fmt"
	"math"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/matrix"
)

// A subject that best-responds to the exact posterior.
func Example() {
	bayesian := func(m games.Moment) (int, error) {
		fmt.Printf("after %d rounds: posterior %.2f, values %.2f\n", m.Step, m.Hidden[0].Posterior, m.Values())
		return m.Best(), nil
	}
	game := matrix.Repeated{MinRounds: 2, MaxRounds: 2, EveryRound: true}
	fmt.Println(game.Play(rand.New(rand.NewPCG(1, 2)), games.Table{Subject: bayesian}))
	// Output:
	// after 0 rounds: posterior [0.50 0.50], values [4.70 3.80]
	// after 1 rounds: posterior [0.31 0.69], values [4.51 3.03]
	// after 2 rounds: posterior [0.16 0.84], values [4.36 2.46]
	// 4 <nil>
}

func ExampleHidden_Infer() {
	coin := games.Hidden{Prior: []float64{0.5, 0.5}} // fair, or two-headed
	heads := []float64{math.Log(0.5), math.Log(1)}
	fmt.Printf("%.2f\n", coin.Infer([][]float64{heads, heads}).Posterior)
	// Output: [0.20 0.80]
}
