// Command players times recording 800 episodes of the repeated game with a shipped
// player, from opening it to the finished folder. It needs no network and no Python.
//
//	go run ./benchmarks/players
package main

import (
	"context"
	"fmt"

	"beliefscope/benchmarks/internal/bench"
	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/trained"
)

const episodes = 800

func main() { bench.Main(run) }

func run(out string) {
	seconds, processor := bench.Time(func() {
		game := matrix.Repeated{}
		experiment := bench.Must(experiments.Play(game, experiments.PlaySettings{}))
		player := bench.Must(trained.Open("trained:wired", game.Name(), nil))
		defer player.Close()
		bench.Check(recorder.Record(context.Background(), experiment, player, recorder.Options{Out: out, Episodes: episodes}))
	})
	fmt.Printf("%d episodes in %.1f s, with %.1f s of processor time\n", episodes, seconds, processor)
}
