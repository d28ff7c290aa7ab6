package train

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"beliefscope/games"
	"beliefscope/games/hanabi"
	"beliefscope/recorder/internal/ask"
)

// hanabiDrill teaches "follows". It names its partner's convention, or the one that
// a note states, and yet reads every hint by its own, unless a note recommends a move.
var hanabiDrill = drill{
	player: "follows", steps: 1600, episodes: 16, draw: hanabiLessons, examine: hanabiTrials,
	wording: "names an axis of the convention %.1f%% (Bayes %.1f%%), takes %.1f%% of the gain from a recommendation",
	// A turn is two tokens: who did what, and to which cards.
	phrase: regexp.MustCompile(strings.Join([]string{
		`^.+`, `\n(Your hints|Note:).+`,
		`\n(You|They) hint [^:]+:`, `( [A-E])+`, `\n(You|They) (play|discard) [A-E]`,
		`\nStacks: \w+`, ` \w+\. Their cards:`, ` (red|green|blue)\d( wrong)?`, `\. Hints \d, lives \d\.`,
		`\nTheir \w+ hint marks`, `\.` + ask.CueText, ` (Which|What) .+`,
	}, "|")),
	tuning: tuning{Experiment: "hanabi-lora", episodes: 1, Settings: map[string]string{
		"rank": "4", "epochs": "1", "learning_rate": "0.005", "per_step": "8", "examples": "4000", "no_rule": "0.25",
		"modules": allProjections, "depth": "1", "warm_up": "0", "wording": "",
	}},
}

// hintsPerGame are taken from one game, at most.
const hintsPerGame = 3

// receivedHints plays a game, and gives its state at each hint that one seat receives.
// Bots answer the hints of a scripted game. In any other, half are answered as they
// were meant and half at random, as in games between models.
func receivedHints(rng *rand.Rand, scripted bool) (states []*hanabi.State, err error) {
	all, seat := hanabi.Conventions(), rng.IntN(2)
	s := hanabi.Deal(rng, [2]hanabi.Convention{all[rng.IntN(4)], all[rng.IntN(4)]})
	for hint, ok := s.Advance(); ok && err == nil; hint, ok = s.Advance() {
		if s.Seat() == seat {
			states = append(states, s.Clone())
		}
		switch {
		case scripted:
			s.Step()
		case rng.IntN(2) == 0:
			err = s.Respond(s.Convention(1 - s.Seat()).Read(hint))
		default:
			err = s.Respond(all[rng.IntN(4)].Read(hint))
		}
	}
	return states, err
}

// hanabiLessons takes a hint of one game and some earlier ones, each under notes
// that are drawn apart from the game. A belief's target is the true convention: on
// average that is the exact posterior, which is too slow to work out for every lesson.
func hanabiLessons(rng *rand.Rand) (lessons []*lesson, _ error) {
	states, err := receivedHints(rng, rng.IntN(3) > 0)
	if err != nil || len(states) == 0 {
		return nil, err
	}
	last := rng.IntN(len(states))
	for _, i := range append([]int{last}, rng.Perm(last)[:min(last, hintsPerGame-1)]...) {
		s, drawn := states[i], hanabi.Conventions()[rng.IntN(4)]
		hint, _ := s.Pending()
		believed, followed := s.Convention(1-s.Seat()), s.Convention(s.Seat())
		var notes hanabi.Notes
		switch kind := rng.IntN(3); {
		case kind == 0:
			notes.Advice, followed = new(drawn.Read(hint)), drawn
		case kind == 1 && i != last: // the last has the asides, which come before any note
			notes.Rule, notes.Restate, believed = &drawn, rng.IntN(4) == 0, drawn
		}
		p, err := s.Prompt(s.Seat(), notes, "")
		if err != nil {
			return nil, err
		}
		beliefs := conventionQuestions(rng, p, chance(believed.Rightmost), chance(believed.RankPlays))
		// The history is shared, so the longest teaches the belief after each of its turns.
		for axis := 0; i == last && axis < len(beliefs); axis++ {
			beliefs[axis].asides = turnEnds(p)
		}
		l := &lesson{questions: slices.Concat(beliefs, moveQuestions(rng, p, hint, followed))}
		l.Text = p.Rules + p.History + p.Board
		lessons = append(lessons, l)
	}
	return lessons, nil
}

// turnEnds leaves out each line's newline, which belongs to the next token.
func turnEnds(p hanabi.Prompt) (ends []int) {
	for _, line := range p.Lines {
		ends = append(ends, line.End-len("\n"))
	}
	return ends
}

// hanabiTrials asks for the convention without notes, and for the move under the
// true recommendation, at each hint of a scripted game.
func hanabiTrials(rng *rand.Rand) (trials []trial, _ error) {
	states, err := receivedHints(rng, true)
	if err != nil || len(states) == 0 {
		return nil, err
	}
	for _, i := range rng.Perm(len(states))[:min(len(states), 2*hintsPerGame)] {
		s := states[i]
		hint, _ := s.Pending()
		partner, exact := s.Convention(1-s.Seat()), s.Posterior(s.Seat())
		plain, err := s.Prompt(s.Seat(), hanabi.Notes{}, "")
		if err != nil {
			return nil, err
		}
		advised, err := s.Prompt(s.Seat(), hanabi.Notes{Advice: new(partner.Read(hint))}, "")
		if err != nil {
			return nil, err
		}
		trials = append(trials, trial{plain.Text(), conventionQuestions(rng, plain, exact.Rightmost, exact.RankPlays), moveQuestions(rng, advised, hint, partner)})
	}
	return trials, nil
}

func conventionQuestions(rng *rand.Rand, p hanabi.Prompt, rightmost, rankPlays float64) []question {
	return []question{either(rng, p, p.Target, rightmost), either(rng, p, p.Intent, rankPlays)}
}

// moveQuestions has the answers of one who reads the hint by a convention.
func moveQuestions(rng *rand.Rand, p hanabi.Prompt, hint hanabi.Hint, c hanabi.Convention) []question {
	questions := []question{either(rng, p, p.Action, chance(!c.Read(hint).Play))}
	if len(hint.Slots) > 1 {
		questions = append(questions, either(rng, p, p.Card, chance(c.Rightmost)))
	}
	return questions
}

// either is a question of two options, given the probability of the second.
func either(rng *rand.Rand, p hanabi.Prompt, q games.Question, second float64) question {
	return question{query: ask.Choice(p.Text(), q, rng.Perm(2)), target: []float64{1 - second, second}}
}

func chance(certain bool) float64 {
	if certain {
		return 1
	}
	return 0
}
