package gametest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/internal/list"
)

const (
	tolerance = 1e-9
	// deviations is how many standard errors count as a fault and not as luck.
	deviations = 4
)

func wellFormed(m games.Moment) error {
	if m.Text == "" || len(m.Hidden) == 0 {
		return errors.New("a moment needs Text and at least one Hidden variable")
	}
	if len(m.Action.Options) > 0 {
		if err := askable(m.Action); err != nil {
			return err
		}
	}
	for _, h := range m.Hidden {
		if err := coherent(h, m.Step); err != nil {
			return fmt.Errorf("%s: %w", h.Name, err)
		}
	}
	if m.Payoffs != nil && len(m.Payoffs) != len(m.Action.Options) {
		return fmt.Errorf("%d rows of Payoffs for %d options", len(m.Payoffs), len(m.Action.Options))
	}
	for _, row := range m.Payoffs {
		if len(row) != len(m.Hidden[0].Prior) || !list.Finite(row...) {
			return fmt.Errorf("a row of Payoffs is %v; give a number for each value of %s", row, m.Hidden[0].Name)
		}
	}
	if !list.Finite(m.Surface...) {
		return fmt.Errorf("the Surface is %v; give only finite numbers", m.Surface)
	}
	return nil
}

func askable(q games.Question) error {
	distinct := slices.Compact(slices.Sorted(slices.Values(q.Options)))
	if q.Text == "" && !q.Plain() || len(q.Options) == 0 || len(distinct) < len(q.Options) || distinct[0] == "" {
		return fmt.Errorf("the question %q has options %q; it needs text and different, non-empty options", q.Text, q.Options)
	}
	return nil
}

func coherent(h games.Hidden, step int) error {
	if err := askable(h.Question); err != nil {
		return err
	}
	n := len(h.Question.Options)
	for _, belief := range [][]float64{h.Prior, h.Posterior} {
		if len(belief) != n || floats.Min(belief) < 0 || !(math.Abs(floats.Sum(belief)-1) < tolerance) {
			return fmt.Errorf("%v is not %d probabilities that sum to 1", belief, n)
		}
	}
	switch {
	case h.Name == "":
		return errors.New("the variable has no Name")
	case h.Truth < 0 || h.Truth >= n || h.Posterior[h.Truth] == 0:
		return fmt.Errorf("the Truth is %d, which the posterior %v rules out", h.Truth, h.Posterior)
	case h.Levels != nil && len(h.Levels) != n:
		return fmt.Errorf("%d Levels for %d values", len(h.Levels), n)
	case h.Evidence == nil:
		return nil
	case len(h.Evidence) != step:
		return fmt.Errorf("%d entries of Evidence at Step %d", len(h.Evidence), step)
	}
	for _, logs := range h.Evidence {
		if len(logs) != n || floats.HasNaN(logs) || floats.Max(logs) > tolerance {
			return fmt.Errorf("the evidence %v is not %d logarithms of probabilities", logs, n)
		}
	}
	if bayes := h.Infer(h.Evidence).Posterior; !floats.EqualApprox(h.Posterior, bayes, tolerance) {
		return fmt.Errorf("the posterior is %v, but the prior and evidence give %v", h.Posterior, bayes)
	}
	return nil
}

const bins = 5

// calibration holds, for each variable and band of stated probability, how much
// more often the values in that band were true than was stated.
type calibration map[string]*[bins]band

type band struct{ excess, variance float64 }

// add counts one episode. Its moments share a truth, so their standard
// deviations are added, as if their errors were perfectly correlated.
func (c calibration) add(moments []games.Moment) {
	spreads := map[string]*[bins]float64{}
	for _, m := range moments {
		for _, h := range m.Hidden {
			if c[h.Name] == nil {
				c[h.Name] = new([bins]band)
			}
			if spreads[h.Name] == nil {
				spreads[h.Name] = new([bins]float64)
			}
			var stated [bins]float64
			for z, p := range h.Posterior {
				bin := min(int(p*bins), bins-1)
				if stated[bin] += p; z == h.Truth {
					c[h.Name][bin].excess++
				}
			}
			for bin, p := range stated {
				c[h.Name][bin].excess -= p
				spreads[h.Name][bin] += math.Sqrt(max(0, p*(1-p)))
			}
		}
	}
	for name, byBin := range spreads {
		for bin, spread := range byBin {
			c[name][bin].variance += spread * spread
		}
	}
}

func (c calibration) check() error {
	for _, name := range slices.Sorted(maps.Keys(c)) {
		for bin, sum := range c[name] {
			// The added 1 keeps a single rare event from counting as a fault.
			if z := sum.excess / math.Sqrt(sum.variance+1); math.Abs(z) > deviations {
				return fmt.Errorf("%s is not calibrated: values given %d%% to %d%% were true %+.1f standard errors from that often",
					name, 100*bin/bins, 100*(bin+1)/bins, z)
			}
		}
	}
	return nil
}
