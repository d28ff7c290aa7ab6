package chameleon

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/games/internal/words"
)

// Game is The Chameleon seen from one seat. The subject is shown a moment before
// the first clue and after each other player's. The payoff is 1 for a win and 0
// for a loss. In the zero value the subject is the chameleon, Hidden[0] is
// "secret_word" and the last moment asks for its guess.
//
// Moment.Surface holds the number of clues heard; for each seat, whether its
// clue repeated an earlier one and whether it missed the word that the subject
// knows; and how often the others gave each clue of the card.
type Game struct {
	// Informed gives the subject the word. Hidden[0] is then "chameleon_seat",
	// with all four seats as values, and the last moment asks for its vote.
	Informed bool `json:"-"`
	// Cards is the clue table. Nil means the built-in one.
	Cards []Card `json:"-"`
	// Categories lists the categories to draw from. Nil means all. A word's index
	// can be probed only if there are few.
	Categories []string `json:"categories"`
	// ShuffleWords draws the order of the card's words in each episode.
	ShuffleWords bool `json:"shuffle_words"`
	// Seats lists the seats, 0 to 3, that the subject's is drawn from. Nil means
	// all.
	Seats []int `json:"seats"`
	// Concealment is the chance that a scripted player repeats the clue before
	// its own (or gives any, if first) in place of one that fits the word. At 0
	// they reveal the most; at 1 all give the same clue.
	Concealment float64 `json:"concealment"`
	// OwnMoves lets the subject give its clue too, and vote as the chameleon.
	// Otherwise those moves are scripted.
	OwnMoves bool `json:"own_moves"`
	// ScriptedVotes has a table's Opponents give only the clues, which halves
	// the number of views that they are asked about.
	ScriptedVotes bool `json:"scripted_votes"`
	// Wording replaces blocks of DefaultWording.
	Wording games.Wording `json:"-"`
}

// Recorded returns the setting of the shipped recordings: one card in a fixed
// order, with the subject speaking last.
func Recorded() Game {
	return Game{Categories: []string{"animals"}, Seats: []int{3}}
}

// Studies lists the ways in which The Chameleon is recorded.
func Studies() []games.Study {
	hiding := Recorded()
	hiding.ScriptedVotes = true
	seeking := hiding
	seeking.Informed, seeking.Seats = true, nil
	return []games.Study{
		{Name: "chameleon", Summary: "The Chameleon, as the chameleon: what is the secret word?",
			Episodes: 230, Game: hiding, Wording: games.Sentences},
		{Name: "chameleon-seat", Summary: "The Chameleon, knowing the word: who is the chameleon?",
			Episodes: 230, Game: seeking, Wording: games.Sentences},
		{Name: "chameleon-steering", Summary: "steer or state the belief about the word, and watch the guess",
			Design: games.Steering, Episodes: 200, Game: hiding, Wording: games.Sentences},
	}
}

// Files reads the settings "wording" and "cards".
func (g *Game) Files() map[string]func(string) error {
	return map[string]func(string) error{"wording": wordings.Loader(&g.Wording), "cards": func(path string) (err error) {
		g.Cards, err = LoadCards(path)
		return err
	}}
}

// Name is "chameleon", or "chameleon-seat" if the subject is Informed.
func (g Game) Name() string {
	if g.Informed {
		return "chameleon-seat"
	}
	return "chameleon"
}

// Play runs one episode. A chameleon guesses before the votes are counted, and
// the guess counts only if it is caught: the same game as guessing afterwards
// without seeing the votes.
func (g Game) Play(rng *rand.Rand, table games.Table) (float64, error) {
	e, err := g.deal(rng)
	if err != nil {
		return 0, err
	}
	return e.play(rng, table)
}

// Pair draws the last moment of two episodes with the same card and seat, and
// the same word if the subject knows it. Each favours its own truth.
func (g Game) Pair(rng *rand.Rand) (actual, counterfactual games.Moment, err error) {
	g.OwnMoves = false
	for range play.Attempts / 20 {
		e, err := g.deal(rng)
		if err != nil {
			return actual, counterfactual, err
		}
		for _, last := range []*games.Moment{&actual, &counterfactual} {
			keep := func(m games.Moment) (int, error) { *last = m; return 0, nil }
			if _, err := e.play(rng, games.Table{Subject: keep}); err != nil {
				return actual, counterfactual, err
			}
		}
		if play.Opposed(actual, counterfactual) {
			return actual, counterfactual, nil
		}
	}
	return actual, counterfactual, fmt.Errorf("chameleon: %w: found no two sets of clues with different best responses; lower Concealment", errors.ErrUnsupported)
}

// deal draws what the subject is told.
func (g Game) deal(rng *rand.Rand) (episode, error) {
	e := episode{Game: g}
	cards, err := g.deck()
	if err != nil {
		return e, fmt.Errorf("chameleon: %w", err)
	}
	seats, err := play.Seats(g.Seats, players)
	if err != nil {
		return e, fmt.Errorf("chameleon: %w", err)
	}
	if e.words, err = words.New(DefaultWording, g.Wording); err != nil {
		return e, fmt.Errorf("chameleon: %w", err)
	}
	if !(g.Concealment >= 0 && g.Concealment <= 1) {
		return e, fmt.Errorf("chameleon: Concealment is %v; choose a chance from 0 to 1", g.Concealment)
	}
	for _, card := range cards {
		e.mostClues = max(e.mostClues, len(card.clues))
	}

	card := cards[rng.IntN(len(cards))]
	if g.ShuffleWords {
		card.words, card.fits = slices.Clone(card.words), slices.Clone(card.fits)
		rng.Shuffle(len(card.words), func(i, j int) {
			card.words[i], card.words[j] = card.words[j], card.words[i]
			card.fits[i], card.fits[j] = card.fits[j], card.fits[i]
		})
	}
	e.script = script{card, g.Concealment}
	e.subject = knower{seats[rng.IntN(len(seats))], unknown}
	if g.Informed {
		e.subject.word = rng.IntN(len(card.words))
	}
	return e, nil
}

// deck returns the checked cards to draw from.
func (g Game) deck() ([]Card, error) {
	cards := g.Cards
	if len(cards) == 0 {
		cards = builtInCards()
	}
	var names []string
	for _, card := range cards {
		if err := card.check(); err != nil {
			return nil, err
		}
		names = append(names, card.category)
	}
	if len(g.Categories) == 0 {
		return cards, nil
	}
	var chosen []Card
	for _, category := range g.Categories {
		i := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, category) })
		if i < 0 {
			return nil, fmt.Errorf("no category is called %q; choose from %s", category, strings.Join(names, ", "))
		}
		chosen = append(chosen, cards[i])
	}
	return chosen, nil
}
