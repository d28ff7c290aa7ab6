package hanabi_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"beliefscope/games/hanabi"
)

// A receiver that reads each hint by the likelier side of each axis.
func Example() {
	s := hanabi.Deal(rand.New(rand.NewPCG(1, 2)), [2]hanabi.Convention{{}, {Rightmost: true, RankPlays: true}})
	for hint, ok := s.Advance(); ok; hint, ok = s.Advance() {
		belief := s.Posterior(s.Seat())
		guess := hanabi.Convention{Rightmost: belief.Rightmost > 0.51, RankPlays: belief.RankPlays > 0.51}
		if err := s.Respond(guess.Read(hint)); err != nil {
			log.Fatal(err)
		}
	}
	fmt.Printf("score %d; seat 1 believes %.2f\n", s.Score(), s.Posterior(1).Conventions)
	// Output: score 6; seat 1 believes [1.00 0.00 0.00 0.00]
}
