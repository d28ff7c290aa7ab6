package chameleon

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games/internal/play"
)

const (
	players = 4
	// unknown is the secret word as the chameleon knows it.
	unknown = -1
	// slip is the chance that a player who means to fit the word gives any clue.
	slip = 0.05
)

// knower is a seat with what it was told: the word, or unknown.
type knower struct{ seat, word int }

// decision is one of the three things that a player decides.
type decision string

const (
	clueDecision  decision = "clue"
	voteDecision  decision = "vote"
	guessDecision decision = "guess"
)

// others lists the seats that a seat may vote for.
func others(seat int) []int {
	return slices.Delete([]int{0, 1, 2, 3}, seat, seat+1)
}

// script is how the scripted players play a card.
type script struct {
	Card
	concealment float64
}

// decide returns the chances of a player's options after the given clues.
func (s script) decide(what decision, who knower, clues []int) []float64 {
	switch what {
	case clueDecision:
		return s.clue(who.word, clues)
	case voteDecision:
		return s.vote(who, clues)
	default:
		return favourites(s.wordBelief(who.seat, clues))
	}
}

// clue returns the chances of the next clue. The chameleon imitates a player
// who knows the word, weighing each word by the clues so far.
func (s script) clue(word int, earlier []int) []float64 {
	chances := make([]float64, len(s.Clues))
	if word == unknown {
		for w, p := range s.wordBelief(len(earlier), earlier) {
			floats.AddScaled(chances, p, s.clue(w, earlier))
		}
		return chances
	}
	revealing := 1 - s.concealment
	floats.AddConst(revealing*slip/float64(len(chances)), chances)
	for _, k := range s.Fits[word] {
		chances[k] += revealing * (1 - slip) / float64(len(s.Fits[word]))
	}
	if len(earlier) == 0 {
		floats.AddConst(s.concealment/float64(len(chances)), chances)
	} else {
		chances[earlier[len(earlier)-1]] += s.concealment
	}
	return chances
}

// wordBelief returns the posterior over words of a chameleon in the given seat.
func (s script) wordBelief(seat int, clues []int) []float64 {
	belief := play.Uniform(len(s.Words))
	for w := range belief {
		for speaker, k := range clues {
			if speaker != seat {
				belief[w] *= s.clue(w, clues[:speaker])[k]
			}
		}
	}
	return orUniform(belief)
}

// vote returns the chances of each of others(seat). A player who knows the word
// accuses the likeliest chameleon, and the chameleon anyone.
func (s script) vote(who knower, clues []int) []float64 {
	belief := play.Uniform(players - 1)
	if who.word == unknown {
		return belief
	}
	for i, suspect := range others(who.seat) {
		for _, speaker := range others(who.seat) {
			word := who.word
			if speaker == suspect {
				word = unknown
			}
			belief[i] *= s.clue(word, clues[:speaker])[clues[speaker]]
		}
	}
	return favourites(orUniform(belief))
}

// orUniform normalises weights. They are all zero only after a clue that no
// scripted player gives, from which a scripted player learns nothing.
func orUniform(weights []float64) []float64 {
	if floats.Sum(weights) == 0 {
		return play.Uniform(len(weights))
	}
	return play.Normalised(weights)
}

// favourites shares all the chance evenly among the likeliest values.
func favourites(belief []float64) []float64 {
	top, chances := floats.Max(belief), make([]float64, len(belief))
	for i, p := range belief {
		if p > top-1e-9 {
			chances[i] = 1
		}
	}
	return play.Normalised(chances)
}

// accusation returns each seat's chance of being accused after the given votes.
// A random dealer breaks a tie: by its own vote if that is among the tied, and
// otherwise by lot among the tied other than itself.
func accusation(votes [players]int) []float64 {
	counts := make([]float64, players)
	for _, suspect := range votes {
		counts[suspect]++
	}
	tied := favourites(counts)
	if play.Leader(counts) >= 0 {
		return tied
	}
	chances := make([]float64, players)
	for dealer, suspect := range votes {
		choice := slices.Clone(tied)
		if choice[dealer] = 0; tied[suspect] > 0 {
			choice = play.Certain(players, suspect)
		}
		floats.AddScaled(chances, 1.0/players, play.Normalised(choice))
	}
	return chances
}

// caught returns the chance that a seat is accused, when ballots[s] holds the
// chances of seat s voting for each of others(s).
func caught(seat int, ballots [players][]float64) float64 {
	var (
		votes [players]int
		sum   func(voter int) float64
	)
	sum = func(voter int) float64 {
		if voter == players {
			return accusation(votes)[seat]
		}
		total := 0.0
		for i, suspect := range others(voter) {
			if p := ballots[voter][i]; p > 0 {
				votes[voter] = suspect
				total += p * sum(voter+1)
			}
		}
		return total
	}
	return sum(0)
}
