package gametest_test

import (
	"fmt"
	"math"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/gametest"
)

// urn is a whole game: watch three draws from one of two urns, then name it.
type urn struct{}

func (urn) Name() string { return "urn" }

func (urn) Play(rng *rand.Rand, table games.Table) (float64, error) {
	which := games.Question{Text: "Which urn is it?", Lead: "It is", Options: []string{"A", "B"}}
	hidden := games.Hidden{Name: "urn", Question: which, Truth: rng.IntN(2), Prior: []float64{0.5, 0.5}}
	chances := map[string][]float64{"red": {0.8, 0.3}, "blue": {0.2, 0.7}}

	text, reds := "Urn A is 80% red and urn B 30%. The rest is blue. One urn gives:\n", 0.0
	var evidence [][]float64
	for range 3 {
		ball := "blue"
		if rng.Float64() < chances["red"][hidden.Truth] {
			ball, reds = "red", reds+1
		}
		text += ball + "\n"
		evidence = append(evidence, []float64{math.Log(chances[ball][0]), math.Log(chances[ball][1])})
	}

	payoffs := [][]float64{{1, 0}, {0, 1}}
	choice, err := table.Subject(games.Moment{
		View: games.View{Text: text, Action: which}, Step: len(evidence),
		Hidden: []games.Hidden{hidden.Infer(evidence)}, Payoffs: payoffs, Surface: []float64{reds},
	})
	if err != nil {
		return 0, err
	}
	if choice < 0 || choice > 1 {
		return 0, fmt.Errorf("there is no option %d", choice)
	}
	return payoffs[choice][hidden.Truth], nil
}

func Example() {
	fmt.Println(gametest.Check(urn{}, gametest.Options{}))
	text, _ := gametest.Playthrough(urn{}, 1)
	fmt.Print(text)
	// Output:
	// <nil>
	// urn, seed 1
	//
	// Step 3
	//   | Urn A is 80% red and urn B 30%. The rest is blue. One urn gives:
	//   | blue
	//   | blue
	//   | blue
	//   urn is A; posterior A 0.023, B 0.977
	//   Which urn is it? (A 0.023, B 0.977) It is B
	//
	// Payoff 0
}
