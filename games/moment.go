package games

import "gonum.org/v1/gonum/floats"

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
