// Command players times recording 800 episodes of the repeated game with a shipped
// player, from opening it to the finished folder. It needs no network and no Python.
//
//	go run ./benchmarks/players
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	"beliefscope/games/matrix"
	"beliefscope/recorder"
	"beliefscope/recorder/experiments"
	"beliefscope/recorder/trained"
)

const episodes = 800

func main() {
	out, err := os.MkdirTemp("", "players-benchmark")
	if err != nil {
		log.Fatal(err)
	}
	start := time.Now()
	err = record(out)
	elapsed := time.Since(start)
	os.RemoveAll(out)
	var usage syscall.Rusage
	if err := cmp.Or(err, syscall.Getrusage(syscall.RUSAGE_SELF, &usage)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d episodes in %.1f s, with %.1f s of processor time\n", episodes, elapsed.Seconds(), float64(usage.Utime.Nano()+usage.Stime.Nano())/1e9)
}

func record(out string) error {
	game := matrix.Repeated{}
	experiment, err := experiments.Play(game, experiments.PlaySettings{})
	if err != nil {
		return err
	}
	player, err := trained.Open("trained:wired", game.Name(), nil)
	if err != nil {
		return err
	}
	defer player.Close()
	return recorder.Record(context.Background(), experiment, player, recorder.Options{Out: out, Episodes: episodes})
}
