package solver

import (
	"context"
	"math"

	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// means points each output along a difference of means in raw units. For a
// number that is its covariance with the features. Only the length of the
// directions is fitted, and there is no penalty.
type means struct{ linear }

// NewMeans returns the path of a difference-of-means probe.
func NewMeans(d *Design, task Task) Path { return &means{newLinear(d, task)} }

func (m *means) Fit(ctx context.Context, _ float64, _ []bool) error {
	outputs := m.task.Y.Rows
	// lengths holds the squared length of each direction in raw units.
	lengths := linalg.New[float64](len(m.sets), outputs)
	// Raw units are measured in the widest feature's spread, to stay within single precision.
	unit := 0.0
	for _, scale := range m.scale {
		if scale > 0 {
			unit = max(unit, 1/scale)
		}
	}
	simd.Parallel(len(m.sets), func(s int) {
		t, covariance := m.sets[s], m.covariance(m.task, m.sets[s])
		for k, share := range t.meanY {
			divisor := 1.0
			if m.task.Classes {
				divisor = share // gives the class's mean minus the overall mean
				if outputs == 1 {
					divisor *= 1 - share // gives the second class's mean minus the first's
				}
			}
			weights := m.weights.Row(s*outputs + k)
			clear(weights)
			m.bias[s][k] = 0
			for j, c := range covariance.Row(k) {
				if t.scale[j] > 0 && divisor > 0 {
					raw := float64(c) / divisor / (m.scale[j] * unit)
					weights[j] = float32(raw / (m.scale[j] * unit))
					lengths.Row(s)[k] += raw * raw
					m.bias[s][k] -= float64(weights[j]) * t.mean[j]
				}
			}
		}
	})
	m.predict()
	for s, t := range m.sets {
		gains, offsets := m.calibrate(t, m.outputs[s], lengths.Row(s))
		for k, gain := range gains {
			linalg.Scale(m.weights.Row(s*outputs+k), float32(gain))
			m.bias[s][k] = m.bias[s][k]*gain + offsets[k]
		}
	}
	m.predict()
	return ctx.Err()
}

// calibrate turns centred projections into values by least squares, or into
// logits by taking the classes as Gaussians of one variance along the directions.
func (m *means) calibrate(t training, projections simd.Matrix[float64], lengths []float64) (gains, offsets []float64) {
	gains, offsets = make([]float64, len(lengths)), constant(t.meanY, m.task.Classes)
	var within, total float64
	for k, length := range lengths {
		var variance, explained float64
		for _, i := range t.rows {
			variance += projections.Row(k)[i] * projections.Row(k)[i] / float64(len(t.rows))
		}
		if variance == 0 {
			continue
		}
		gains[k] = length / variance
		for c, share := range t.meanY {
			covariance := 0.0
			for _, i := range t.rows {
				covariance += projections.Row(k)[i] * m.task.Y.Row(c)[i] / float64(len(t.rows))
			}
			if len(lengths) == 1 {
				share *= 1 - share
			}
			if share > 0 {
				explained += covariance * covariance / share
			}
		}
		within += math.Max(variance-explained, 1e-4*variance)
		total += length
	}
	if !m.task.Classes || within == 0 {
		return gains, offsets
	}
	for k, length := range lengths {
		gains[k] = total / within
		if len(lengths) == 1 {
			offsets[k] -= gains[k] * length * (0.5 - t.meanY[k])
		} else {
			offsets[k] -= gains[k] * length / 2
		}
	}
	return gains, offsets
}
