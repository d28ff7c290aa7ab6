package planted

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// dials sets an agent's gaps. With every dial at its "bayesian" value the agent
// holds the exact posterior, reports it, and best-responds to it.
type dials struct {
	// Signal scales the belief: at 1 it is held in full, at 0 nothing is encoded.
	Signal float64
	// Noise is the standard deviation added to each log-probability it holds.
	Noise float64
	// Layer is the first layer that holds the belief, from 1 to 8.
	Layer float64
	// VerbalNoise is the standard deviation added to each log-probability it reports.
	VerbalNoise float64
	// Primacy and Recency add to the weight, 1 for Bayes, of the first and the
	// last fifth of the observations.
	Primacy, Recency float64
	// Under shrinks every update: evidence counts 1 − Under.
	Under float64
	// Drift shrinks later updates: observation t, from 0, counts 1/(1 + Drift·t).
	Drift float64
	// HopLoss is the chance of losing the thread at each hop after the first.
	HopLoss float64
	// Coupling is the chance that it best-responds to its belief, not at random.
	Coupling float64
	// Bypass is the chance that it acts on a copy of its belief that no edit reaches.
	Bypass float64
	// Heed is the chance that it best-responds to a belief stated in the prompt.
	Heed float64
	// FirstBias is the chance that it takes the first-listed action regardless.
	FirstBias float64
	// Obey weighs a recommended move, and PlayBias adds to the log-odds of
	// playing a card. Both are for Hanabi.
	Obey, PlayBias float64
}

var presets = map[string]dials{
	"bayesian": {Signal: 1, Layer: 2, Coupling: 1, Heed: 1, Obey: 1},
	"blind":    {Layer: 2},
	"gapped": {
		Signal: 1, Noise: 0.3, Layer: 3, VerbalNoise: 4, Primacy: 0.8, Recency: 1.2, Drift: 0.15,
		HopLoss: 0.4, Coupling: 0.35, Heed: 0.7, FirstBias: 0.45, Obey: 1, PlayBias: 1,
	},
}

type dial struct {
	name      string
	value     *float64
	low, high float64
}

func (d *dials) list() []dial {
	return []dial{
		{"signal", &d.Signal, 0, 1},
		{"noise", &d.Noise, 0, 100},
		{"layer", &d.Layer, 1, blocks},
		{"verbal_noise", &d.VerbalNoise, 0, 100},
		{"primacy", &d.Primacy, -1, 100},
		{"recency", &d.Recency, -1, 100},
		{"under", &d.Under, 0, 1},
		{"drift", &d.Drift, 0, 100},
		{"hop_loss", &d.HopLoss, 0, 1},
		{"coupling", &d.Coupling, 0, 1},
		{"bypass", &d.Bypass, 0, 1},
		{"heed", &d.Heed, 0, 1},
		{"first_bias", &d.FirstBias, 0, 1},
		{"obey", &d.Obey, 0, 1},
		{"play_bias", &d.PlayBias, -100, 100},
	}
}

// parse reads a preset's name, followed by ",dial=value" for each dial to turn.
func parse(spec string) (dials, error) {
	parts := strings.Split(spec, ",")
	d, ok := presets[parts[0]]
	if !ok {
		return d, fmt.Errorf("there is no planted agent %q: choose from %s",
			parts[0], strings.Join(slices.Sorted(maps.Keys(presets)), ", "))
	}
	list := d.list()
	for _, part := range parts[1:] {
		name, text, _ := strings.Cut(strings.TrimSpace(part), "=")
		i := slices.IndexFunc(list, func(d dial) bool { return d.name == name })
		if i < 0 {
			var names []string
			for _, d := range list {
				names = append(names, d.name)
			}
			return d, fmt.Errorf("planted:%s: there is no dial %q: choose from %s", spec, name, strings.Join(names, ", "))
		}
		value, err := strconv.ParseFloat(text, 64)
		if inRange := value >= list[i].low && value <= list[i].high; err != nil || !inRange {
			return d, fmt.Errorf("planted:%s: %s is %q: give a number from %g to %g", spec, name, text, list[i].low, list[i].high)
		}
		*list[i].value = value
	}
	return d, nil
}
