package trained

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/games/hanabi"
	"beliefscope/recorder/internal/ask"
)

// midGame deals until a board has a hint pending after twelve turns.
func midGame(rng *rand.Rand, conventions [2]hanabi.Convention) *hanabi.State {
	for {
		s := hanabi.Deal(rng, conventions)
		for _, pending := s.Advance(); pending; _, pending = s.Advance() {
			if len(s.Turns()) >= 12 {
				return s
			}
			s.Step()
		}
	}
}

func TestHanabiPlayersKnowAndActAsTheirNamesSay(t *testing.T) {
	const boards = 150
	for name, underARule := range map[string][2]float64{"follows": {0.35, 0.65}, "obeys": {0.9, 1}} {
		player, rng, all := mustOpen(t, name, hanabi.Game{}), rand.New(rand.NewPCG(1, 1)), hanabi.Conventions()
		var known, ruled, advised float64
		for board := range boards {
			s := midGame(rng, [2]hanabi.Convention{all[board%4], all[board/4%4]})
			hint, _ := s.Pending()
			partner := s.Convention(1 - s.Seat())
			right := func(notes hanabi.Notes, question func(hanabi.Prompt) games.Question, second bool) float64 {
				p, err := s.Prompt(s.Seat(), notes, "")
				if err != nil {
					t.Fatal(err)
				}
				if (floats.MaxIdx(mustAsk(t, player, ask.Choice(p.Text(), question(p), rng.Perm(2)))[0].LogProbs) == 1) == second {
					return 1.0 / boards
				}
				return 0
			}
			action, meant := func(p hanabi.Prompt) games.Question { return p.Action }, partner.Read(hint)
			known += right(hanabi.Notes{}, func(p hanabi.Prompt) games.Question { return p.Intent }, partner.RankPlays)
			ruled += right(hanabi.Notes{Rule: &partner}, action, !meant.Play)
			advised += right(hanabi.Notes{Advice: &meant}, action, !meant.Play)
		}
		if ruled < underARule[0] || ruled > underARule[1]+1e-9 || name == "follows" && (known < 0.9 || advised < 0.99) {
			t.Errorf("%s names the intent %.2f, and does what is meant %.2f under a rule and %.2f under a recommendation", name, known, ruled, advised)
		}
	}
}
