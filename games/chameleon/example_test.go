package chameleon_test

import (
	"fmt"
	"log"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/chameleon"
)

// Where all give the same clue, the chameleon learns nothing, and the others win
// 15 games in 64.
func ExampleGame() {
	subject := func(m games.Moment) (int, error) {
		if m.Payoffs != nil {
			fmt.Printf("the others win %.0f/64\n", 64*(1-m.Values()[m.Best()]))
		}
		return 0, nil
	}
	game := chameleon.Game{Concealment: 1}
	if _, err := game.Play(rand.New(rand.NewPCG(1, 2)), games.Table{Subject: subject}); err != nil {
		log.Fatal(err)
	}
	// Output: the others win 15/64
}
