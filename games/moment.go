package games

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Infer returns the variable with a copy of evidence as its Evidence, and the
// Posterior that Bayes' rule gives from its Prior. Each entry of evidence must be
// as long as the Prior.
func (h Hidden) Infer(evidence [][]float64) Hidden {
	h.Evidence, h.Posterior = make([][]float64, len(evidence)), make([]float64, len(h.Prior))
	for z, p := range h.Prior {
		h.Posterior[z] = math.Log(p)
	}
	for t, logs := range evidence {
		h.Evidence[t] = slices.Clone(logs)
		floats.Add(h.Posterior, logs)
	}
	total := floats.LogSumExp(h.Posterior)
	for z, weight := range h.Posterior {
		h.Posterior[z] = math.Exp(weight - total)
	}
	return h
}

// Values returns the expected payoff of each option under the exact posterior,
// or nil where the moment has no Payoffs.
func (m Moment) Values() []float64 {
	if len(m.Payoffs) == 0 || len(m.Hidden) == 0 {
		return nil
	}
	values := make([]float64, len(m.Payoffs))
	for option, payoffs := range m.Payoffs {
		values[option] = floats.Dot(payoffs, m.Hidden[0].Posterior)
	}
	return values
}

// Best returns the first option with the highest of Values, or -1 where the
// moment has no Payoffs.
func (m Moment) Best() int {
	values := m.Values()
	if values == nil {
		return -1
	}
	return floats.MaxIdx(values)
}
