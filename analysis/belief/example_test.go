package belief_test

import (
	"fmt"
	"os"
	"testing"

	"beliefscope/analysis/belief"
	"beliefscope/recorder/experiments"
)

// TestMain keeps the example's recording out of the user's cache.
func TestMain(m *testing.M) {
	home := must(os.MkdirTemp("", "belief"))
	os.Setenv("BELIEFSCOPE_HOME", home)
	status := m.Run()
	os.RemoveAll(home)
	os.Exit(status)
}

// A synthetic agent that counts every observation at half its worth is perfectly
// coherent, with a slope of one half.
func Example() {
	rec := must(experiments.Demo("matrix-rounds", "bayesian,under=0.5"))
	opponent := must(belief.About(rec, "opponent_type"))
	updates := must(must(opponent.Verbal()).Updates()).At(1)
	fmt.Println("BCC  ", must(updates.BCC()))
	fmt.Println("slope", must(updates.Slope()))
	// Output:
	// BCC   1.000 [1.000, 1.000]
	// slope 0.500 [0.500, 0.500]
}
