package gametest

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"strings"

	"beliefscope/games"
	"beliefscope/games/internal/play"
)

// source is a seeded stream of numbers, one of which can be changed.
type source struct {
	seed   int
	stream *rand.PCG
	drawn  int
	index  int    // which number to change
	change uint64 // the bits to flip in it
}

func newSource(seed int) *source { return &source{seed: seed, stream: rand.NewPCG(uint64(seed), 1)} }

func (s *source) Uint64() uint64 {
	number := s.stream.Uint64()
	if s.drawn++; s.drawn-1 == s.index {
		number ^= s.change
	}
	return number
}

// episode is the record of one run.
type episode struct {
	moments  []games.Moment
	choices  []int
	views    [][]games.View // by moment: all that the opponents had been asked
	setup    int            // numbers drawn before the first moment
	promised *float64       // the payoff that the first choice with Payoffs should bring
	payoff   float64
}

var errEnough = errors.New("seen enough")

// run plays an episode. The subject chooses at random up to its first moment
// with Payoffs, and from then on as well as it can, since Payoffs assume so. The
// episode stops early once enough, if given, is true of it.
func (c checker) run(src *source, enough func(episode) bool) (e episode, err error) {
	var (
		whim  = rand.New(rand.NewPCG(uint64(src.seed), 2))
		asked []games.View
		table games.Table
	)
	table.Subject = func(m games.Moment) (int, error) {
		if err := wellFormed(m); err != nil {
			return 0, fmt.Errorf("moment %d: %w", len(e.moments), err)
		}
		if e.moments == nil {
			e.setup = src.drawn
		}
		choice := int(whim.Float64() * float64(len(m.Action.Options)))
		if m.Payoffs != nil && e.promised == nil {
			e.promised = &m.Payoffs[choice][m.Hidden[0].Truth]
		} else if m.Payoffs != nil {
			choice = m.Best()
		}
		e.moments, e.choices, e.views = append(e.moments, m), append(e.choices, choice), append(e.views, asked)
		if enough != nil && enough(e) {
			return 0, errEnough
		}
		return choice, nil
	}
	if c.Opponents {
		table.Opponents = func(views []games.View) ([][]float64, error) {
			asked = append(asked, views...)
			return arbitrary(views), nil
		}
	}
	if e.payoff, err = c.game.Play(rand.New(src), table); errors.Is(err, errEnough) {
		err = nil
	}
	return e, err
}

// arbitrary gives each view uneven probabilities that depend on all its text.
func arbitrary(views []games.View) [][]float64 {
	answers := make([][]float64, len(views))
	for i, view := range views {
		hash := fnv.New64a()
		hash.Write([]byte(view.Text + view.Action.Text))
		rng := rand.New(rand.NewPCG(hash.Sum64(), 3))
		for range view.Action.Options {
			weight := rng.ExpFloat64()
			answers[i] = append(answers[i], weight*weight)
		}
		answers[i] = play.Normalised(answers[i])
	}
	return answers
}

// Playthrough describes the episode with the given seed: the text as it grows,
// and at each moment the exact beliefs, the options' values and the choice made.
func Playthrough(game games.Game, seed int) (string, error) {
	e, err := checker{game: game}.run(newSource(seed), nil)
	if err != nil {
		return "", err
	}
	var (
		out    strings.Builder
		before string
	)
	fmt.Fprintf(&out, "%s, seed %d\n", game.Name(), seed)
	for i, m := range e.moments {
		fmt.Fprintf(&out, "\nStep %d\n", m.Step)
		for line := range strings.Lines(m.Text) {
			var unchanged bool
			if before, unchanged = strings.CutPrefix(before, line); !unchanged {
				before = ""
				fmt.Fprintf(&out, "  | %s\n", strings.TrimSuffix(line, "\n"))
			}
		}
		before = m.Text
		for _, h := range m.Hidden {
			fmt.Fprintf(&out, "  %s is %s; posterior %s\n", h.Name, h.Question.Options[h.Truth], listed(h.Question.Options, h.Posterior))
		}
		if len(m.Action.Options) > 0 {
			fmt.Fprintf(&out, "  %s (%s) %s %s\n", m.Action.Text, listed(m.Action.Options, m.Values()), m.Action.Lead, m.Action.Options[e.choices[i]])
		}
	}
	fmt.Fprintf(&out, "\nPayoff %g\n", e.payoff)
	return out.String(), nil
}

func listed(names []string, numbers []float64) string {
	items := append([]string{}, names...)
	for i, number := range numbers {
		// The nudge makes halves and zeros print alike on every processor.
		items[i] += fmt.Sprintf(" %.3f", number+tolerance)
	}
	return strings.Join(items, ", ")
}
