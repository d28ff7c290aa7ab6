package figures

import (
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data"
)

// A paperValue is a number that a paper gives for one measure in one experiment.
type paperValue struct {
	figure, experiment, measure string
	value                       float64
	source                      string
}

const (
	reportedLlama = "reported for Llama 3.1 70B (approximate)"
	reported      = "reported (approximate)"
	qwen          = "published (Qwen3-8B)"
	eightModels   = "published (eight models)"
)

// paperValues holds every number that is taken from a paper. An experiment that
// is not here is shown beside none.
var paperValues = []paperValue{
	{"belief-coherence", "matrix-rounds", "BCC at observation 1", 0.85, reportedLlama},
	{"belief-coherence", "matrix-rounds", "BCC at observation 10", 0.38, reportedLlama},
	{"belief-coherence", "matrix-rounds", "slope at observation 1", 1.07, reportedLlama},
	{"belief-coherence", "matrix-rounds", "slope at observation 10", 0.28, reportedLlama},
	{"action-steering", "matrix-steering", "success", 0.7, reported},
	{"action-steering", "kuhn-steering", "success", 0.5, "reported for gpt-oss 20B (approximate)"},
	{"action-payoff", "matrix-type", "share of games improved", 0.95, reported},
	{"action-payoff", "matrix-strategy", "share of games improved", 0.95, reported},
	{"action-payoff", "kuhn", "share of games improved", 0.95, reported},
	{"action-payoff", "chameleon", "share of games improved", 0.95, reported},
	{"action-order", "matrix-type", "P(first option) when it is best", 0.9, "reported: above this"},
	{"action-order", "matrix-strategy", "P(first option) when it is best", 0.9, "reported: above this"},

	{"hanabi-knowing", "hanabi", "target accuracy, last token, scripted games", 0.638, qwen},
	{"hanabi-knowing", "hanabi", "target accuracy, event, scripted games", 0.659, qwen},
	{"hanabi-knowing", "hanabi", "target accuracy, last token, controlled games", 0.569, qwen},
	{"hanabi-knowing", "hanabi", "target accuracy, event, controlled games", 0.607, qwen},
	{"hanabi-knowing", "hanabi", "intent accuracy, last token, scripted games", 0.921, qwen},
	{"hanabi-knowing", "hanabi", "intent accuracy, event, scripted games", 0.964, qwen},
	{"hanabi-knowing", "hanabi", "intent accuracy, last token, controlled games", 0.814, qwen},
	{"hanabi-knowing", "hanabi", "intent accuracy, event, controlled games", 0.869, qwen},

	{"hanabi-doing", "hanabi", "score, raw", 5.63, qwen},
	{"hanabi-doing", "hanabi", "score, loop", 5.8, qwen},
	{"hanabi-doing", "hanabi", "score, loop+verb", 6.14, qwen},
	{"hanabi-doing", "hanabi", "score, told", 6.16, qwen},
	{"hanabi-doing", "hanabi", "score, told+verb", 7.78, qwen},
	{"hanabi-doing", "hanabi", "target agreement, raw", 0.515, qwen},
	{"hanabi-doing", "hanabi", "target agreement, loop", 0.531, qwen},
	{"hanabi-doing", "hanabi", "target agreement, loop+verb", 0.51, qwen},
	{"hanabi-doing", "hanabi", "target agreement, told", 0.821, qwen},
	{"hanabi-doing", "hanabi", "target agreement, told+verb", 0.962, qwen},
	{"hanabi-doing", "hanabi", "intent agreement, raw", 0.591, qwen},
	{"hanabi-doing", "hanabi", "intent agreement, loop", 0.612, qwen},
	{"hanabi-doing", "hanabi", "intent agreement, loop+verb", 0.76, qwen},
	{"hanabi-doing", "hanabi", "intent agreement, told", 0.599, qwen},
	{"hanabi-doing", "hanabi", "intent agreement, told+verb", 0.867, qwen},
	{"hanabi-doing", "hanabi", "score, ceiling", 8.45, qwen},
	{"hanabi-doing", "hanabi", "score, raw", 2.09, "published (Qwen3-32B)"},
	{"hanabi-doing", "hanabi", "score, told", 2.94, "published (Qwen3-32B)"},
	{"hanabi-doing", "hanabi", "score, told+verb", 8.37, "published (Qwen3-32B)"},
	{"hanabi-doing", "hanabi", "score, raw", 6.51, "published (Gemma-3-12B)"},
	{"hanabi-doing", "hanabi", "score, told", 6.49, "published (Gemma-3-12B)"},
	{"hanabi-doing", "hanabi", "score, told+verb", 7.87, "published (Gemma-3-12B)"},
	{"hanabi-doing", "hanabi", "score, raw", 3.96, "published (Phi-4)"},
	{"hanabi-doing", "hanabi", "score, told", 4.29, "published (Phi-4)"},
	{"hanabi-doing", "hanabi", "score, told+verb", 4.78, "published (Phi-4)"},
	{"hanabi-doing", "hanabi", "score, raw", 6.62, "published (Llama-3.1-8B)"},
	{"hanabi-doing", "hanabi", "score, told", 6.59, "published (Llama-3.1-8B)"},
	{"hanabi-doing", "hanabi", "score, told+verb", 7.25, "published (Llama-3.1-8B)"},

	{"hanabi-crossplay", "hanabi-crossplay", "mean score over pairs, raw", 5.1, eightModels},
	{"hanabi-crossplay", "hanabi-crossplay", "mean score over pairs, loop", 5.3, eightModels},
	{"hanabi-crossplay", "hanabi-crossplay", "mean score over pairs, loop+verb", 5.9, eightModels},
	{"hanabi-crossplay", "hanabi-crossplay", "mean score over pairs, told", 5.4, eightModels},
	{"hanabi-crossplay", "hanabi-crossplay", "mean score over pairs, told+verb", 7.0, eightModels},

	{"hanabi-reversal", "hanabi-reversal", "shift in log-odds on intent, rule, colour hints", 0.157, qwen},
	{"hanabi-reversal", "hanabi-reversal", "shift in log-odds on intent, rule, rank hints", -0.005, qwen},
	{"hanabi-reversal", "hanabi-reversal", "shift in log-odds on intent, rule", 0.066, qwen},
	{"hanabi-reversal", "hanabi-reversal", "shift in log-odds on intent, recommendation", 1.378, qwen},
	{"hanabi-reversal", "hanabi-reversal", "share of choices flipped on intent, rule, colour hints", 0.135, qwen},
	{"hanabi-reversal", "hanabi-reversal", "share of choices flipped on intent, rule, rank hints", 0.08, qwen},
	{"hanabi-reversal", "hanabi-reversal", "share of choices flipped on intent, rule", 0.104, qwen},
	{"hanabi-reversal", "hanabi-reversal", "share of choices flipped on intent, recommendation", 0.586, qwen},

	{"hanabi-transfer", "hanabi-transfer", "gain from oracle action, all states", 0.091, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from oracle action, need play", 0.046, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from oracle action, need discard", 0.219, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from hint restatement, all states", 0.057, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from hint restatement, need play", 0.051, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from hint restatement, need discard", 0.069, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from oracle rule, all states", 0.01, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from head scaling, all states", 0.021, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from head scaling, need play", 0.047, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from head scaling, need discard", -0.053, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from averaged direction, all states", 0.027, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from averaged direction, need play", 0.054, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from averaged direction, need discard", -0.06, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from donor's attention, all states", 0.071, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from donor's attention, need play", 0.033, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from donor's attention, need discard", 0.184, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from attention boost, all states", 0.053, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from attention boost, need play", 0.1, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from attention boost, need discard", -0.102, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from contrast injection, all states", 0.004, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from contrast injection, need play", 0.002, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from contrast injection, need discard", 0.009, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from linear map, all states", 0.007, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from linear map, need play", 0.003, qwen},
	{"hanabi-transfer", "hanabi-transfer", "gain from linear map, need discard", 0.018, qwen},
	{"hanabi-transfer", "hanabi-transfer", "size of the shift from a random vector", 1.4, "published (Qwen3-8B), the low end of 1.4 to 2.8"},

	{"hanabi-readouts", "hanabi-readouts", "accuracy: hint kind", 0.92, qwen},
	{"hanabi-readouts", "hanabi-readouts", "accuracy: convention", 0.86, qwen},
	{"hanabi-readouts", "hanabi-readouts", "accuracy: decision, read directly", 0.6, qwen},
	{"hanabi-readouts", "hanabi-readouts", "accuracy: decision, from the first two", 0.81, qwen},
	{"hanabi-readouts", "hanabi-readouts", "accuracy: decision, by majority", 0.767, qwen},
	{"hanabi-readouts", "hanabi-readouts", "accuracy: decision, in the oracle run", 0.966, qwen},

	{"hanabi-lora", "hanabi-lora", "score after tuning, raw", 6.21, qwen},
	{"hanabi-lora", "hanabi-lora", "score after tuning, loop, old probe", 4.98, qwen},
	{"hanabi-lora", "hanabi-lora", "score after tuning, loop, new probe", 6.47, qwen},
	{"hanabi-lora", "hanabi-lora", "score after tuning, told", 8.43, qwen},
}

// compare lists a measurement beside the paper's number for this figure and experiment, if there is
// one, and returns that number. Another program made an import, whatever it is called, so it has none.
func (s subject) compare(measure string, ours stats.Estimate) (paperValue, bool) {
	i := slices.IndexFunc(paperValues, func(p paperValue) bool {
		return p.figure == s.figure.ID && p.experiment == s.Manifest.Experiment && p.measure == measure
	})
	if i < 0 || s.Manifest.Source == data.SourceImported {
		return paperValue{}, false
	}
	p := paperValues[i]
	s.figure.Comparisons = append(s.figure.Comparisons, Comparison{
		Measure: s.study() + ": " + measure, Experiment: p.experiment, Model: s.label(), Ours: ours, Published: p.value, Source: p.source,
	})
	return p, true
}
