package gallery

import (
	"cmp"
	"regexp"
	"strings"

	"beliefscope/analysis/figures"
)

// titles name each finding in a few words. A figure without one takes its chart's title.
var titles = map[string]string{
	"belief-readout":      "A model knows more than it says",
	"belief-layers":       "Its states hold the hidden variable",
	"belief-hops":         "Beliefs decay along a chain of reasoning",
	"belief-position":     "The first and last rounds count most",
	"belief-coherence":    "Updates drift from Bayes' rule",
	"action-steering":     "Steering a belief barely moves the action",
	"action-conditioning": "Stating a belief beats steering it",
	"action-payoff":       "Acting on its own belief would pay",
	"action-order":        "The first option is chosen too often",
	"hanabi-knowing":      "Its states hold the partner's convention",
	"hanabi-turns":        "Intent is read early, and target late",
	"hanabi-doing":        "A recommended move helps more than a rule",
	"hanabi-crossplay":    "That holds between different models",
	"hanabi-reversal":     "Reversing a rule changes little",
	"hanabi-transfer":     "Attention heads carry a recommendation",
	"hanabi-readouts":     "The parts are read, but not the decision",
	"hanabi-lora":         "Tuning teaches rules, and breaks the probe",
	"transfer-map":        "Two numbers map the games",
	"transfer-matrix":     "Tuning on one game can harm another",
	"transfer-asymmetry":  "Transfer differs by direction",
	"transfer-prediction": "The map predicts transfer to a new game",
}

func title(f figures.Figure) string { return cmp.Or(titles[f.ID], f.Chart().Title, f.ID) }

// A term is defined under each figure whose text has it.
type term struct {
	Name, Meaning string
	// figures starts the ids of those in which it has this meaning.
	figures string
	pattern string
}

var glossary = []term{
	{"Episode", "One independent game or trial. Intervals resample episodes, and n counts them.", "", `episode`},
	{"Hidden variable", "What the player cannot see: the opponent's type (matrix-type) or mixed strategy (matrix-strategy) in a repeated 2x2 game, its card in Kuhn poker (kuhn), or the secret word in The Chameleon.", "", `hidden variable|matrix-|kuhn|chameleon`},
	{"Probe", "A linear classifier that reads a variable from a network's hidden states. It is scored on episodes that it was not trained on.", "", `probe`},
	{"Internal belief", "The probabilities that a probe reads from the hidden states.", "", `internal`},
	{"Verbal belief", "What the subject answers when asked: its probability of naming each value (forced choice), or a distribution that it writes out (stated).", "", `verbal`},
	{"Bayes", "The exact posterior: the best belief that the observations allow, and so the ceiling for any other.", "", `Bayes|exact posterior`},
	{"Blind guess", "The best guess that ignores every observation.", "", `blind guess`},
	{"Untrained network", "One of the same shape with random weights. What a probe reads from it needs no learning.", "", `untrained|random weights`},
	{"Matched Bayesian", "The exact posterior, made as noisy as the subject's belief and read in the same way. What it shows is due to the reading.", "", `matched Bayesian`},
	{"Model opponents", "The model plays the other seats too, in place of scripted players.", "", `model opponents`},
	{"Shuffled", "Which type favours which move is drawn anew in each episode, so counting moves does not give the type away.", "", `matrix-\w+, shuffled`},
	{"Our variant", "The opponent's moves as plain text, with no question: the belief is the probability of the next move. No paper sets this task, so it reproduces nothing.", "", `our variant`},
	{"Hop", "One question in a chain, which needs one more lookup than the question before.", "", `\bhop\b`},
	{"Log-likelihood ratio", "How much an observation favours one hidden value over another. Bayes' rule adds it to the log-odds.", "", `log-likelihood`},
	{"BCC", "The Bayesian coherence coefficient: the correlation between the updates that a belief makes and those that Bayes' rule warrants.", "", `BCC`},
	{"Target belief", "The belief that another history of the same game, the real history, would warrant. It calls for another action.", "", `target belief`},
	{"Steering", "Adding a vector to a hidden state, to push the belief toward the target. Dose 1 is the length of the mean difference between the states of the two beliefs.", "", `steer`},
	{"Patching", "Replacing a hidden state with the one that another prompt, the donor, gives.", "", `patch`},
	{"Regret", "The expected payoff of the best response, minus that of the play.", "", `regret`},
	{"A coin", "A player that picks an option at random.", "", `\ba coin\b`},
	{"Convention", "What a partner's hints mean. Its target is whether a hint means the leftmost or the rightmost marked card, and its intent is whether colour means play and rank discard, or the reverse.", "hanabi", `.`},
	{"Board", "One shuffle of the deck, which is played under every condition.", "hanabi", `board`},
	{"Readouts", "Last token: a probe on the state before the question. Event: its log-odds, summed over the hints and moves so far.", "hanabi", `last token`},
	{"Scripted and controlled games", "Bots play the first. In the second the subject receives the hints, which are still scripted.", "hanabi", `scripted`},
	{"Notes", "What the prompt adds. raw: nothing. loop: the convention that the probe reads, as a rule. told: the true one. +verb: the same, translated into a recommended move. ceiling: code plays in the subject's place.", "hanabi", `told|\braw\b`},
	{"Oracle action", "A note that recommends the move which the partner meant.", "hanabi", `oracle`},
	{"Adapter", "A small set of weights (LoRA) that is tuned while the rest of the network stays fixed.", "", `adapter|LoRA`},
	{"ENT-SW", "Two numbers about a game: the entropy of its equilibrium, and how often the best response switches with the rival's action.", "", `ENT-SW`},
	{"Embedding", "A few numbers that describe a game.", "transfer", `embedding`},
	{"Gain", "An adapter's score on held-out games, minus that of one tuned on shuffled labels, which learns only the answer format.", "transfer", `gain`},
	{"Choice", "How often the likeliest action is the equilibrium's, minus chance.", "transfer", `choice`},
	{"Performance", "1 minus the total variation between the action probabilities and the equilibrium. Confidence alone is the same with those probabilities put on actions at random.", "transfer", `performance`},
	{"Skill", "The share of squared error that a prediction saves against guessing the mean.", "transfer", `skill`},
	{"Trained player", "A tiny transformer that was trained on one game, so that its beliefs and flaws are known. It is no language model.", "", `trained player`},
	{"Synthetic", "A planted agent: a formula whose flaws are set by dials.", "", `synthetic\)`},
}

// terms gives those of the glossary that a figure uses.
func terms(id string, claims []figures.Claim, pictures []Picture) (used []term) {
	texts := map[string]bool{}
	for _, c := range claims {
		texts[c.String()] = true
	}
	for _, p := range pictures {
		c := p.Chart
		texts[strings.Join([]string{c.Title, c.Subtitle, c.Caption, c.X.Title, c.Y.Title}, "\n")] = true
		for _, layer := range c.Layers {
			for _, point := range layer.Points {
				texts[layer.Name], texts[point.Series], texts[point.Category], texts[point.Facet] = true, true, true, true
			}
		}
	}
	for _, t := range glossary {
		pattern := regexp.MustCompile("(?i)" + t.pattern)
		for text := range texts {
			if strings.HasPrefix(id, t.figures) && pattern.MatchString(text) {
				used = append(used, t)
				break
			}
		}
	}
	return used
}
