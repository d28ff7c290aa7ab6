package live_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"beliefscope/analysis/probe"
	"beliefscope/games/matrix"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/live"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestMain(m *testing.M) {
	home := must(os.MkdirTemp("", "home"))
	defer os.RemoveAll(home)
	if err := os.Setenv("BELIEFSCOPE_HOME", home); err != nil {
		panic(err)
	}
	m.Run()
}

func fitted() *probe.Probe {
	rec := must(experiments.Demo("matrix-type", "bayesian"))
	return must(probe.Fit(rec, "opponent_type", probe.Layers(4), probe.L2(1000), probe.NoControls())).Probe
}

func TestSteeringMovesTheBeliefByTheChangeAndTheActionFollows(t *testing.T) {
	m, position := must(live.Open("planted:bayesian")), must(live.Position(matrix.Repeated{MaxRounds: 3}, 1))
	// Each change gives: believes red, believes blue, plays A, plays B.
	values := must(m.Steer(position, fitted(), "red", -8, 0, 8)).Col("value").Float()
	logOdds := func(i int) float64 { return math.Log(values[4*i] / values[4*i+1]) }
	if up, down := logOdds(2)-logOdds(1), logOdds(0)-logOdds(1); math.Abs(up-8) > 1e-3 || math.Abs(down+8) > 1e-3 {
		t.Errorf("the log-odds moved by %g and %g, want 8 and -8", up, down)
	}
	if math.Abs(values[2]-values[10]) < 0.9 {
		t.Errorf("a fully coupled agent plays A with %g and %g at the two ends", values[2], values[10])
	}
}

func TestAProbeOfAnotherModelIsRefused(t *testing.T) {
	_, err := must(live.Open("planted:blind")).Steer(must(live.Position(matrix.Repeated{}, 1)), fitted(), "red", 0)
	if err == nil || !strings.Contains(err.Error(), "planted:bayesian") {
		t.Errorf("got %v", err)
	}
}

func ExampleModel_Steer() {
	m := must(live.Open("planted:bayesian"))
	position := must(live.Position(matrix.Repeated{}, 1))
	fmt.Println(must(m.Steer(position, fitted(), "red", 0)).Col("measure"))
	// Output: [believes red believes blue plays A plays B]
}
