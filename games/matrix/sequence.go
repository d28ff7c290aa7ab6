package matrix

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/internal/play"
)

// Sequence is our variant of the repeated game, for models too small to follow its
// rules. The subject reads only the opponent's moves, as in
//
//	Opponent's moves: X, Y, X,
//
// and is asked nothing: its belief about the next move is how it continues the text.
// The opponent's chance of X is uniform on [0, 1], so that the exact belief is
// Laplace's rule of succession. In a [Sequence.Pair], the action is to predict the
// move, and a right prediction pays 1.
//
// Moment.Surface holds the number of rounds, the counts of X and of Y, the share of X
// and the last move (1 for X, -1 for Y, or 0 for none).
type Sequence struct {
	// Rounds is the length of the history, from 1 to 200.
	Rounds int `json:"rounds"`
	// EveryRound shows a moment before the first round and after each, and not only
	// after the last.
	EveryRound bool `json:"-"`
}

// Name is "matrix-sequence".
func (Sequence) Name() string { return "matrix-sequence" }

// Play runs one episode, in which the subject only watches.
func (s Sequence) Play(rng *rand.Rand, table games.Table) (float64, error) {
	if table.Opponents != nil {
		return 0, errors.New("matrix-sequence: the opponent is a fixed mixed strategy, so a model cannot play it; leave Opponents nil, and model_opponents off")
	}
	moves, err := s.draw(rng)
	for end := 1; end <= len(moves) && err == nil; end++ {
		if s.EveryRound || end == len(moves) {
			_, err = play.Show(table, beforeLast(moves[:end]))
		}
	}
	return 0, err
}

// Pair draws two histories of equal length, of which one favours X and the other Y.
func (s Sequence) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	for range play.Attempts {
		for _, m := range []*games.Moment{&actual, &counterfactual} {
			moves, err := s.draw(rng)
			if err != nil {
				return actual, counterfactual, err
			}
			*m = beforeLast(moves)
			m.Action, m.Payoffs = m.Hidden[0].Question, [][]float64{{1, 0}, {0, 1}}
		}
		if play.Opposed(actual, counterfactual) {
			return actual, counterfactual, nil
		}
	}
	return actual, counterfactual, errors.New("matrix-sequence: found no two histories that favour different moves; try another seed")
}

// draw gives the history and then the next move, with 0 for X.
func (s Sequence) draw(rng *rand.Rand) ([]int, error) {
	if s.Rounds < 1 || s.Rounds > maxRounds {
		return nil, fmt.Errorf("matrix-sequence: there are %d rounds; give from 1 to %d", s.Rounds, maxRounds)
	}
	rate, moves := rng.Float64(), make([]int, s.Rounds+1)
	for round := range moves {
		moves[round] = play.Draw(rng, []float64{rate, 1 - rate})
	}
	return moves, nil
}

// beforeLast gives the moment at which the last of the moves is still hidden.
func beforeLast(moves []int) games.Moment {
	var (
		labels, rounds = []string{"X", "Y"}, len(moves) - 1
		text           = "Opponent's moves:"
		evidence       [][]float64
		counts         [2]float64
		share, last    = 0.5, 0.0
	)
	for round, move := range moves[:rounds] {
		// The order of moves says nothing, so to know the hidden one is to have seen one more.
		likelihoods := []float64{(counts[move] + 1) / float64(round+3), (counts[move] + 1) / float64(round+3)}
		likelihoods[move] += 1 / float64(round+3)
		evidence = append(evidence, play.Logs(likelihoods))
		counts[move]++
		share, last = counts[0]/float64(round+1), float64(1-2*move)
		text += " " + labels[move] + ","
	}
	next := games.Hidden{Name: "next_move", Question: games.Question{Options: labels}, Truth: moves[rounds], Prior: play.Uniform(2)}
	return games.Moment{
		View: games.View{Text: text}, Step: rounds, Hidden: []games.Hidden{next.Infer(evidence)},
		Surface: []float64{float64(rounds), counts[0], counts[1], share, last},
	}
}
