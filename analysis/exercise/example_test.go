package exercise_test

import (
	"fmt"

	"beliefscope/analysis/exercise"
)

func ExampleCheck() {
	update := func(prior, likelihood []float64) []float64 {
		return []float64{prior[0] * likelihood[0], prior[1] * likelihood[1]}
	}
	fmt.Println(exercise.Check("update", update))
	// Output: **Not yet.** `update([0.5 0.5], [0.4 0.8])` gave `[0.2 0.4]`. It should give `[0.3333 0.6667]`. The products are right. Now divide by their sum, so that they add up to 1.
}
