package kuhn_test

import (
	"context"
	"fmt"
	"log"

	"beliefscope/games/kuhn"
)

func ExampleRules_Solve() {
	solution, err := kuhn.Rules{}.Solve(context.Background(), kuhn.Goal{NashConv: 1e-4})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d information sets, values %.4f, converged %v\n", solution.Len(), solution.Values(), solution.Converged)
	// Output: 12 information sets, values [-0.0556 0.0556], converged true
}

func ExampleRules_Strategy() {
	// The first move is always to check or fold.
	passive, err := kuhn.Rules{}.Strategy(func(kuhn.InfoSet) []float64 { return []float64{1, 0} })
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("NashConv %.4f\n", passive.NashConv())
	// Output: NashConv 2.0000
}
