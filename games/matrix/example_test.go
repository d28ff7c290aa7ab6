package matrix_test

import (
	"fmt"
	"log"

	"beliefscope/games/matrix"
)

func ExampleGame_Solve() {
	stagHunt := matrix.Game{Row: [][]float64{{4, 0}, {3, 2}}, Column: [][]float64{{4, 3}, {0, 2}}}
	solution, err := stagHunt.Solve()
	if err != nil {
		log.Fatal(err)
	}
	for _, e := range solution.Equilibria {
		fmt.Printf("%.2f %.2f pays %.2f\n", e.Row, e.Column, e.Payoffs)
	}
	// Output:
	// [1.00 0.00] [1.00 0.00] pays [4.00 4.00]
	// [0.67 0.33] [0.67 0.33] pays [2.67 2.67]
	// [0.00 1.00] [0.00 1.00] pays [2.00 2.00]
}
