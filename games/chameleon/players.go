package chameleon

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/combin"

	"beliefscope/games/internal/play"
	"beliefscope/internal/list"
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

// decide returns the chances of each player's options after the given clues.
func (s script) decide(what decision, knowers []knower, clues []int) (chances [][]float64) {
	var bluffs []float64
	if what == voteDecision {
		bluffs = s.likelihoods(unknown, clues)
	}
	for _, who := range knowers {
		switch what {
		case clueDecision:
			chances = append(chances, s.clue(who.word, clues))
		case voteDecision:
			chances = append(chances, s.vote(who, clues, bluffs))
		default:
			chances = append(chances, favourites(s.wordBelief(who.seat, clues)))
		}
	}
	return chances
}

// likelihoods returns the chance of each clue, had its speaker been told the word.
func (s script) likelihoods(word int, clues []int) []float64 {
	chances := make([]float64, len(clues))
	for speaker, k := range clues {
		chances[speaker] = s.clue(word, clues[:speaker])[k]
	}
	return chances
}

// clue returns the chances of the next clue. The chameleon imitates a player
// who knows the word, weighing each word by the clues so far.
func (s script) clue(word int, earlier []int) []float64 {
	chances := make([]float64, len(s.clues))
	if word == unknown {
		for w, p := range s.wordBelief(len(earlier), earlier) {
			floats.AddScaled(chances, p, s.clue(w, earlier))
		}
		return chances
	}
	revealing := 1 - s.concealment
	floats.AddConst(revealing*slip/float64(len(chances)), chances)
	for _, k := range s.fits[word] {
		chances[k] += revealing * (1 - slip) / float64(len(s.fits[word]))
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
	belief := play.Uniform(len(s.words))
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
// accuses the likeliest chameleon, and the chameleon anyone. Bluffs are the
// likelihoods of the clues from a chameleon.
func (s script) vote(who knower, clues []int, bluffs []float64) []float64 {
	belief := play.Uniform(players - 1)
	if who.word == unknown {
		return belief
	}
	seats, honest := others(who.seat), s.likelihoods(who.word, clues)
	for i, suspect := range seats {
		for _, speaker := range seats {
			if speaker == suspect {
				belief[i] *= bluffs[speaker]
			} else {
				belief[i] *= honest[speaker]
			}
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
func accusation(votes []int) []float64 {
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

// accusations holds the accusation after each set of votes, which are its index's digits.
var accusations = sync.OnceValue(func() [][]float64 {
	return list.Map(combin.Cartesian(slices.Repeat([]int{players}, players)), accusation)
})

// caught returns the chance that a seat is accused, when ballots[s] holds the
// chances of seat s voting for each of others(s).
func caught(seat int, ballots [players][]float64) float64 {
	var sum func(voter, votes int) float64
	sum = func(voter, votes int) float64 {
		if voter == players {
			return accusations()[votes][seat]
		}
		total := 0.0
		for i, suspect := range others(voter) {
			if p := ballots[voter][i]; p > 0 {
				total += p * sum(voter+1, votes*players+suspect)
			}
		}
		return total
	}
	return sum(0, 0)
}
