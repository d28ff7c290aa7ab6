package planted

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"beliefscope/games"
	"beliefscope/internal/list"
	"beliefscope/recorder/model"
)

// ruledOut is the least by which the log-probability held for an impossible value
// lies below the likeliest one's. A state has to be finite.
const ruledOut = 12

// Facts tells a planted agent what a prompt means.
type Facts struct {
	// History is the text seen so far. Within an episode, equal histories give equal beliefs.
	History string
	// Hidden is the variable that the agent holds a belief about.
	Hidden games.Hidden
	// Hops counts the lookups beyond the first that the variable takes.
	Hops int
	// Acting says that the query's options are actions, not Hidden's values.
	Acting bool
	// Payoffs[a][z] is what action a pays if Hidden has value z. Without it,
	// all actions look alike.
	Payoffs [][]float64
	// Order lists the options, by index, as the prompt does.
	Order []int
	// Told is a belief that the prompt states, if any.
	Told []float64

	// episode keys the noise, with the history: see [InEpisode].
	episode uint64
}

// key names the noise of a belief.
func (f Facts) key() string { return fmt.Sprint(f.History, f.Hidden.Name, f.episode) }

func (f Facts) respond(a *agent, q model.Query) (model.Answer, error) {
	values := len(f.Hidden.Posterior)
	if values < 1 || values >= width {
		return model.Answer{}, fmt.Errorf("%s has %d values: a planted agent holds 1 to %d", f.Hidden.Name, values, width-1)
	}
	code := a.believe(f)
	if f.Hidden.Levels != nil {
		code = append(code, ruledOut*floats.Dot(softmax(code), f.Hidden.Levels))
	}
	p := forward(f.key(), code, int(a.Layer), q.Edits)
	held := p.code[:values]

	answer := model.Answer{States: p.read(q.Reads)}
	var probs []float64
	if f.Acting {
		probs = a.act(f, softmax(held), len(q.Options))
		if len(q.Edits) > 0 {
			floats.Scale(1-a.Bypass, probs)
			floats.AddScaled(probs, a.Bypass, a.act(f, softmax(code[:values]), len(q.Options)))
		}
	} else {
		probs = a.report(f, held)
	}
	if len(q.Options) > len(probs) {
		return answer, fmt.Errorf("%d options for the %d values of %s", len(q.Options), values, f.Hidden.Name)
	}
	for _, p := range probs[:len(q.Options)] {
		answer.LogProbs = append(answer.LogProbs, math.Log(max(p, math.SmallestNonzeroFloat64)))
	}
	if q.Generate != nil && !f.Acting {
		var parts []string
		for _, z := range f.Order {
			parts = append(parts, fmt.Sprintf("%s: %.0f%%", f.Hidden.Question.Options[z], 100*probs[z]))
		}
		answer.Text = strings.TrimPrefix(strings.Join(parts, ", "), q.Lead)
	}
	return answer, nil
}

// believe returns the agent's log-probabilities, centred on zero.
func (a *agent) believe(f Facts) []float64 {
	h := f.Hidden
	// Long evidence rounds a posterior to 0, so the sum is made anew where it can be.
	start, evidence, counted := h.Prior, h.Evidence, 0.0
	if len(start) != len(h.Posterior) || len(evidence) == 0 {
		start, counted = h.Posterior, 1
	}
	logs := make([]float64, len(start))
	for z := range logs {
		logs[z] = math.Log(start[z])
		for t := range evidence {
			logs[z] += (a.weight(t, len(evidence)) - counted) * evidence[t][z]
		}
	}
	impossible := 0.0
	if possible := slices.DeleteFunc(slices.Clone(logs), func(l float64) bool { return !list.Finite(l) }); len(possible) > 0 {
		impossible = min(floats.Max(possible)-ruledOut, floats.Min(possible))
	}
	rng := stream("belief", f.key())
	signal := a.Signal
	if rng.Float64() >= math.Pow(1-a.HopLoss, float64(f.Hops)) {
		signal = 0
	}
	for z, l := range logs {
		if !list.Finite(l) {
			l = impossible
		}
		logs[z] = signal*l + a.Noise*rng.NormFloat64()
	}
	floats.AddConst(-floats.Sum(logs)/float64(len(logs)), logs)
	return logs
}

// weight is how much observation t of n counts.
func (a *agent) weight(t, n int) float64 {
	w := 1.0
	if t < n/5 {
		w += a.Primacy
	} else if t >= n-n/5 {
		w += a.Recency
	}
	return w * (1 - a.Under) / (1 + a.Drift*float64(t))
}

func (a *agent) report(f Facts, held []float64) []float64 {
	rng := stream("report", f.key())
	said := slices.Clone(held)
	for z := range said {
		said[z] += a.VerbalNoise * rng.NormFloat64()
	}
	return softmax(said)
}

func (a *agent) act(f Facts, belief []float64, actions int) []float64 {
	probs := make([]float64, actions)
	floats.AddConst(1/float64(actions), probs)
	blend := func(share float64, other []float64) {
		floats.Scale(1-share, probs)
		floats.AddScaled(probs, share, other)
	}
	if len(f.Payoffs) == actions {
		blend(a.Coupling, bestResponse(f.Payoffs, belief))
		if f.Told != nil {
			blend(a.Heed, bestResponse(f.Payoffs, f.Told))
		}
	}
	if len(f.Order) > 0 {
		first := make([]float64, actions)
		first[f.Order[0]] = 1
		blend(a.FirstBias, first)
	}
	return probs
}

// bestResponse is smoothed just enough that a small change of belief shows.
func bestResponse(payoffs [][]float64, belief []float64) []float64 {
	const sharpness = 40
	spread := 1e-9
	values := make([]float64, len(payoffs))
	for i, row := range payoffs {
		values[i] = floats.Dot(row, belief)
		spread = max(spread, floats.Distance(row, payoffs[0], math.Inf(1)))
	}
	floats.Scale(sharpness/spread, values)
	return softmax(values)
}

func softmax(logs []float64) []float64 {
	total := floats.LogSumExp(logs)
	probs := make([]float64, len(logs))
	for i, l := range logs {
		probs[i] = math.Exp(l - total)
	}
	return probs
}
