package games

import "math/rand/v2"

// Game is a game with hidden information, seen from one studied seat.
type Game interface {
	// Name is short, lower-case and stable, such as "kuhn".
	Name() string
	// Play runs one episode and returns the studied seat's payoff. All chance
	// comes from rng, so equal seeds and equal choices replay equal episodes.
	Play(rng *rand.Rand, table Table) (payoff float64, err error)
}

// Table says who plays an episode.
type Table struct {
	// Subject is shown each moment of the studied seat, in order, and returns
	// an index into its Action.Options (ignored where there are none).
	Subject func(Moment) (int, error)
	// Opponents plays the other seats. Nil means the game's scripted players.
	Opponents Policy
}

// Policy gives, for each view, the probability of each of its options. A game
// asks about every hidden state that the studied seat cannot rule out, so that
// its posteriors stay exact whoever the opponents are.
type Policy func(views []View) ([][]float64, error)

// View is what one seat may know, and the choice before it.
type View struct {
	// Text holds the rules and what the seat has seen. Within an episode it
	// grows by appending wherever the game allows.
	Text   string
	Action Question
}

// Question asks for one of a few options.
type Question struct {
	// Text is the question, without the options: the asker lists them, in an
	// order that it counterbalances.
	Text string
	// Lead is the start of the answer, which an option completes: after a space,
	// unless Lead ends in an opening quotation mark.
	Lead    string
	Options []string
}

// Plain reports whether the question has neither Text nor Lead. Nothing is then
// asked, and no chat template is used: an option continues the history, after a space.
func (q Question) Plain() bool { return q.Text == "" && q.Lead == "" }

// Moment is a point of an episode at which the studied seat can be asked what
// it believes and, if Action has options, what it does.
type Moment struct {
	View
	// Step counts the observations that the seat has made.
	Step int
	// Hidden lists what the seat cannot see, the main variable first.
	Hidden []Hidden
	// Payoffs[a][z] is the expected payoff of option a when Hidden[0] has value
	// z. It is nil where the game cannot say.
	Payoffs [][]float64
	// Surface holds simple counts over what the seat has seen, with the same
	// length and meaning at every moment of a game: a probe's baseline.
	Surface []float64
}

// Hidden is a variable that a seat must infer, with the exact inference.
type Hidden struct {
	// Name is the variable's column in a recording, such as "opponent_type".
	Name string
	// Question asks for the variable; its Options are the values it can take,
	// as the prompt names them.
	Question Question
	// Truth indexes Question.Options.
	Truth int
	// Prior is the belief before any observation.
	Prior []float64
	// Evidence[t][z] is log P(observation t | value z, earlier observations).
	// It is nil for a variable that is derived from another.
	Evidence  [][]float64
	Posterior []float64
	// Levels is set where the variable is a number, such as a mixed strategy:
	// Levels[z] is the number that value z stands for, and Value the true one.
	Levels []float64
	Value  float64
	// Mean is the exact posterior mean of such a number. Where values are bins
	// and Levels their midpoints, weighting Levels by Posterior only nears it.
	Mean float64
}

// Paired is a game that can show one decision under two histories, as an
// intervention on a belief needs.
type Paired interface {
	Game
	// Pair draws two moments with the same rules, private information and
	// options, whose histories favour different values of Hidden[0] and
	// different best responses. A setting that has no such pair returns an
	// error that wraps errors.ErrUnsupported.
	Pair(rng *rand.Rand) (actual, counterfactual Moment, err error)
}

// Chained is a game with a chain of questions, each one lookup harder than the
// one before.
type Chained interface {
	Game
	// Chain draws a moment whose Hidden lists the hops in order. A setting that
	// has no chain returns an error that wraps errors.ErrUnsupported.
	Chain(rng *rand.Rand) (Moment, error)
}
