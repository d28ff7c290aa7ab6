package gametest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/games"
	"beliefscope/games/internal/play"
	"beliefscope/internal/list"
)

// Options fit the checks to a game. The zero value suits most.
type Options struct {
	// Episodes is how many to play. Zero means 400; more find smaller errors.
	Episodes int
	// Opponents fills the other seats with an arbitrary function of their views,
	// as a model would.
	Opponents bool
	// Rewrites allows text that does not grow by appending, as where a board
	// follows the history.
	Rewrites bool
	// RoundPayoffs says that a moment's Payoffs are those of its own round, and so
	// do not predict the episode's.
	RoundPayoffs bool
}

// Check plays a game at random and returns the first broken promise, or nil.
func Check(game games.Game, options Options) error {
	if options.Episodes < 0 {
		return fmt.Errorf("gametest: %d episodes; choose a positive number, or 0 for the default", options.Episodes)
	}
	options.Episodes = cmp.Or(options.Episodes, 400)
	c := checker{game, options}
	for _, check := range []func() error{c.episodes, c.refusals, c.secrecy, c.pairs, c.chains} {
		if err := check(); err != nil {
			return fmt.Errorf("%s: %w", game.Name(), err)
		}
	}
	return nil
}

type checker struct {
	game games.Game
	Options
}

// few is the number of episodes for a check that needs no statistics.
func (c checker) few() int { return max(2, c.Episodes/20) }

func seeded(seed int) *rand.Rand { return rand.New(newSource(seed)) }

func (c checker) episodes() error {
	var (
		beliefs   = calibration{}
		surprises []float64
		features  = -1
	)
	for seed := range c.Episodes {
		e, err := c.run(newSource(seed), nil)
		if err == nil {
			err = c.episode(e, &features)
		}
		if err == nil && seed < c.few() {
			if again, _ := c.run(newSource(seed), nil); !reflect.DeepEqual(e, again) {
				err = errors.New("the episode does not replay; take all chance from rng")
			}
		}
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		beliefs.add(e.moments)
		if e.promised != nil && !c.RoundPayoffs {
			surprises = append(surprises, e.payoff-*e.promised)
		}
	}
	if features < 0 {
		return errors.New("no episode showed the subject a moment")
	}
	if mean, spread := stat.MeanStdDev(surprises, nil); len(surprises) >= 30 {
		if math.Abs(mean) > deviations*spread/math.Sqrt(float64(len(surprises)))+tolerance {
			return fmt.Errorf("payoffs differ from Payoffs by %.3g on average", mean)
		}
	}
	return beliefs.check()
}

// episode checks the moments of one. features holds the length of Surface once
// it is known.
func (c checker) episode(e episode, features *int) error {
	if !list.Finite(e.payoff) {
		return fmt.Errorf("the payoff is %v", e.payoff)
	}
	var before games.Moment
	for i, m := range e.moments {
		if *features < 0 {
			*features = len(m.Surface)
		}
		var err error
		switch {
		case m.Step < before.Step:
			err = fmt.Errorf("the Step falls from %d to %d", before.Step, m.Step)
		case !c.Rewrites && !strings.HasPrefix(m.Text, before.Text):
			err = errors.New("the text does not grow by appending; set Options.Rewrites if it cannot")
		case len(m.Surface) != *features:
			err = fmt.Errorf("the Surface has %d features here and %d elsewhere", len(m.Surface), *features)
		}
		if err != nil {
			return fmt.Errorf("moment %d: %w", i, err)
		}
		before = m
	}
	return nil
}

func (c checker) refusals() error {
	stop := errors.New("the subject failed")
	failing := func(games.Moment) (int, error) { return 0, stop }
	if _, err := c.game.Play(seeded(0), games.Table{Subject: failing}); !errors.Is(err, stop) {
		return errors.New("an error from the subject was not returned by Play")
	}
	for seed := range c.few() {
		asked := false
		illegal := func(m games.Moment) (int, error) {
			asked = asked || len(m.Action.Options) > 0
			return []int{-1, len(m.Action.Options)}[seed%2], nil
		}
		if _, err := c.game.Play(seeded(seed), games.Table{Subject: illegal}); asked && err == nil {
			return fmt.Errorf("seed %d: a choice outside the options was accepted", seed)
		}
	}
	return nil
}

func (c checker) pairs() error {
	game, ok := c.game.(games.Paired)
	if !ok {
		return nil
	}
	for seed := range c.few() {
		a, b, err := game.Pair(seeded(seed))
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		again, _, _ := game.Pair(seeded(seed))
		if err = cmp.Or(err, wellFormed(a), wellFormed(b)); err != nil {
			return fmt.Errorf("pair %d: %w", seed, err)
		}
		switch {
		case !reflect.DeepEqual(a, again):
			return fmt.Errorf("pair %d does not replay; take all chance from rng", seed)
		case !reflect.DeepEqual(a.Action, b.Action) || !reflect.DeepEqual(a.Hidden[0].Question, b.Hidden[0].Question):
			return fmt.Errorf("pair %d: the two moments ask different questions", seed)
		case floats.MaxIdx(a.Hidden[0].Posterior) == floats.MaxIdx(b.Hidden[0].Posterior):
			return fmt.Errorf("pair %d: both histories favour the same value", seed)
		case a.Best() == b.Best() || play.Leader(a.Values()) < 0 || play.Leader(b.Values()) < 0:
			return fmt.Errorf("pair %d: the histories do not have different best responses", seed)
		}
	}
	return nil
}

func (c checker) chains() error {
	game, ok := c.game.(games.Chained)
	if !ok {
		return nil
	}
	beliefs := calibration{}
	for seed := range c.Episodes {
		m, err := game.Chain(seeded(seed))
		if errors.Is(err, errors.ErrUnsupported) {
			return nil
		}
		if err = cmp.Or(err, wellFormed(m)); err != nil {
			return fmt.Errorf("chain %d: %w", seed, err)
		}
		if len(m.Hidden) < 2 {
			return fmt.Errorf("chain %d has only one hop", seed)
		}
		beliefs.add([]games.Moment{m})
	}
	return beliefs.check()
}
