package matrix

import (
	"errors"
	"fmt"
	"math/rand/v2"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
)

// Repeated is a 2x2 game played again and again against an opponent who mixes
// two moves with a fixed, hidden probability. The subject sees some rounds and
// then plays one more, whose payoff is the episode's. Payoffs (0 to 9) and the
// opponent are redrawn each episode, until the best response depends on the
// opponent. The zero value is the game "matrix-type".
//
// Moment.Surface holds the number of rounds, the counts of the opponent's first
// and second move, the share of the first, the last move (1, -1, or 0 for none)
// and the count of the subject's first move.
type Repeated struct {
	// Strategy hides the probability itself, which is uniform on [0, 1] and is
	// asked for in five equal bins. Otherwise the opponent is one of two
	// announced types: "red" (value 0) plays its first move with probability
	// 0.6 to 0.9, and "blue" (value 1) with 0.1 to 0.4.
	Strategy bool `json:"-"`
	// MinRounds and MaxRounds bound the uniformly drawn length of the history,
	// which is at most 200. If both are zero it is 0 to 30.
	MinRounds int `json:"min_rounds"`
	MaxRounds int `json:"max_rounds"`
	// OwnMoves lets the subject play the earlier rounds too. Otherwise its past
	// moves are drawn at random.
	OwnMoves bool `json:"own_moves"`
	// EveryRound shows the subject a moment before the first round and after
	// each, and not only after the last. OwnMoves implies it.
	EveryRound bool `json:"-"`
	// ShuffleTypes draws which type favours the first move, so that the type
	// cannot be read from the history without the announcement.
	ShuffleTypes bool `json:"shuffle_types"`
	// ShuffleLabels draws which letter names each player's first move.
	// Otherwise the subject's moves are A, B and the opponent's X, Y.
	ShuffleLabels bool `json:"shuffle_labels"`
	// Wording replaces blocks of DefaultWording.
	Wording games.Wording `json:"-"`
}

const maxRounds = 200

// Studies lists the ways in which the repeated game is recorded.
func Studies() []games.Study {
	short := Repeated{MinRounds: 4, MaxRounds: 10}
	return []games.Study{
		{Name: "matrix-type", Summary: "repeated 2x2 game: which of two types is the opponent?",
			Episodes: 800, Game: Repeated{MaxRounds: 30}, Wording: games.Sentences},
		{Name: "matrix-strategy", Summary: "repeated 2x2 game: what is the opponent's mixed strategy?",
			Episodes: 800, Game: Repeated{Strategy: true, MaxRounds: 30}, Wording: games.Sentences},
		{Name: "matrix-rounds", Summary: "the belief about the type after every round",
			Design: games.Tracking, Episodes: 200, Game: Repeated{EveryRound: true, MinRounds: 10, MaxRounds: 10}, Wording: games.Sentences},
		{Name: "matrix-position", Summary: "the belief about the type after histories of one length",
			Design: games.Tracking, Episodes: 400, Game: Repeated{MinRounds: 15, MaxRounds: 15}, Wording: games.Sentences},
		{Name: "matrix-hops", Summary: "the type, its next move, and the best reply to that",
			Design: games.Hopping, Episodes: 300, Game: short, Wording: games.Sentences},
		{Name: "matrix-steering", Summary: "steer or state the belief about the type, and watch the action",
			Design: games.Steering, Episodes: 200, Game: short, Wording: games.Sentences},
		{Name: "matrix-sequence", Summary: "our variant: the opponent's moves as plain text, and how the model continues it",
			Design: games.Tracking, Episodes: 400, Game: Sequence{Rounds: 20}},
		{Name: "matrix-sequence-rounds", Summary: "that continuation after every round",
			Design: games.Tracking, Episodes: 200, Game: Sequence{Rounds: 10, EveryRound: true}},
		{Name: "matrix-sequence-steering", Summary: "steer the belief about the next move, and watch the continuation",
			Design: games.Steering, Episodes: 200, Game: Sequence{Rounds: 10}},
	}
}

// Files reads the setting "wording": a file, or the name "terse", "sentences" or "story".
func (r *Repeated) Files() map[string]func(string) error {
	return map[string]func(string) error{"wording": wordings.Loader(&r.Wording)}
}

// Widen shuffles the types, so that one player serves whether they are shuffled or not.
func (r Repeated) Widen() games.Game {
	r.ShuffleTypes = true
	return r
}

// Name is "matrix-type" or "matrix-strategy".
func (r Repeated) Name() string {
	if r.Strategy {
		return "matrix-strategy"
	}
	return "matrix-type"
}

// Play runs one episode. The opponent is always scripted.
func (r Repeated) Play(rng *rand.Rand, table games.Table) (float64, error) {
	if table.Opponents != nil {
		return 0, fmt.Errorf("%s: the opponent is a fixed mixed strategy, so a model cannot play it; leave Opponents nil, and model_opponents off", r.Name())
	}
	t, err := r.newTrial(rng, 0)
	if err != nil {
		return 0, err
	}
	t.drawOpponent(rng)
	rounds := len(t.own) - 1
	for round := range t.own {
		if round < rounds && !r.EveryRound && !r.OwnMoves {
			continue
		}
		moment := t.moment(round)
		if err := t.words.Err(); err != nil {
			return 0, err
		}
		choice, err := play.Show(table, moment)
		if err != nil {
			return 0, err
		}
		if round == rounds || r.OwnMoves {
			t.own[round] = choice
		}
	}
	return float64(t.pay[t.own[rounds]][t.theirs[rounds]]), nil
}

// Pair draws one game and two histories of equal length, at least one round,
// that differ only in the opponent's moves. Each favours its own truth.
func (r Repeated) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	for range play.Attempts {
		t, err := r.newTrial(rng, 1)
		if err != nil {
			return actual, counterfactual, err
		}
		// Several tries per game keep short histories from being passed over.
		for range 20 {
			t.drawOpponent(rng)
			actual = t.moment(len(t.own) - 1)
			t.drawOpponent(rng)
			counterfactual = t.moment(len(t.own) - 1)
			if play.Opposed(actual, counterfactual) {
				return actual, counterfactual, t.words.Err()
			}
		}
	}
	return actual, counterfactual, fmt.Errorf("%s: found no two histories with different best responses; allow more rounds", r.Name())
}

// Chain draws a moment whose hops are "opponent_type", "next_move" and
// "best_reply". The prompt announces the move that each type will make after
// the history, drawn per trial: were it the type's usual move, counting would
// answer the second hop without the first.
func (r Repeated) Chain(rng *rand.Rand) (games.Moment, error) {
	if r.Strategy {
		return games.Moment{}, fmt.Errorf("%w: matrix-strategy has no chain of questions; use matrix-type", errors.ErrUnsupported)
	}
	t, err := r.newTrial(rng, 1)
	if err != nil {
		return games.Moment{}, err
	}
	first := rng.IntN(2)
	t.next = []int{first, 1 - first}
	t.drawOpponent(rng)
	moment := t.moment(len(t.own) - 1)

	replies := make([]int, len(t.next))
	for z, move := range t.next {
		if t.pay[1][move] > t.pay[0][move] {
			replies[z] = 1
		}
	}
	kind := moment.Hidden[0]
	moment.Hidden = append(moment.Hidden,
		play.Derive(kind, "next_move", t.words.Question("next", t.fields(), t.theirLabels), t.next),
		play.Derive(kind, "best_reply", t.words.Question("reply", t.fields(), t.ownLabels), replies))
	return moment, t.words.Err()
}

// newTrial draws what the subject is told, and its scripted moves for a history
// of at least the given number of rounds.
func (r Repeated) newTrial(rng *rand.Rand, least int) (*trial, error) {
	low, high := r.MinRounds, r.MaxRounds
	if low == 0 && high == 0 {
		high = 30
	}
	if low < 0 || high < low || high > maxRounds {
		return nil, fmt.Errorf("%s: MinRounds is %d and MaxRounds %d; they must be in order, from 0 to %d", r.Name(), low, high, maxRounds)
	}
	writer, err := words.New(DefaultWording, r.Wording)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name(), err)
	}
	t := &trial{words: writer, ownLabels: []string{"A", "B"}, theirLabels: []string{"X", "Y"}}
	if r.ShuffleLabels {
		shuffle(rng, t.ownLabels)
		shuffle(rng, t.theirLabels)
	}
	if !r.Strategy {
		t.types = []int{60 + 10*rng.IntN(4), 10 + 10*rng.IntN(4)}
		if r.ShuffleTypes {
			shuffle(rng, t.types)
		}
	}
	t.drawPayoffs(rng)
	low = max(low, least)
	t.own = make([]int, low+rng.IntN(high-low+1)+1)
	for round := range t.own {
		t.own[round] = rng.IntN(2)
	}
	return t, nil
}

func shuffle[T any](rng *rand.Rand, items []T) {
	rng.Shuffle(len(items), func(i, j int) { items[i], items[j] = items[j], items[i] })
}
