// Package schema names, once, what recordings have in common: the columns that
// experiments write and measures read, the main hidden variable, Hanabi's
// conditions, and the kinds of subject. docs/format.md says what each column holds.
package schema

import (
	"fmt"
	"slices"
)

// The columns about a hidden variable have its name and one of these endings,
// as in name + schema.Posterior.
const (
	Prior      = "_prior"
	Posterior  = "_posterior"
	Evidence   = "_evidence"
	Verbal     = "_verbal" // a forced choice, scored by option probabilities
	VerbalMass = "_verbal_mass"
	Reasoning  = "_reasoning" // what the model wrote first; action has one too
	Stated     = "_stated"    // a distribution that the model wrote out
	Target     = "_target"
	Decoded    = "_decoded"
	Bin        = "_bin"
	Levels     = "_levels"
	Mean       = "_mean"
)

// The columns about a moment of play.
const (
	Step          = "step"
	Seen          = "seen"
	Said          = "said"
	Surface       = "surface"
	Options       = "options"
	FirstOption   = "first_option"
	Action        = "action"
	ActionProbs   = "action_probs"
	ActionMass    = "action_mass"
	ActionValues  = "action_values"
	ActionPayoffs = "action_payoffs"
	BestAction    = "best_action"
	BestPosition  = "best_position"
	Regret        = "regret"
	Payoff        = "payoff"
)

// The columns about an intervention.
const (
	Condition = "condition"
	Direction = "direction"
	Dose      = "dose"
)

// The settings that say what a recording holds.
const (
	GameSetting   = "game"
	HiddenSetting = "hidden"
	HopsSetting   = "hops"
	// WordingSetting is empty for a game's DefaultWording.
	WordingSetting = "wording"
	// ReasonSetting holds the tokens that a model was given to reason in, if it was asked to.
	ReasonSetting = "reason"
)

// The columns of a recording of repairs, and the remedies that the others are measured against.
const (
	Remedy      = "remedy"
	ExtraTokens = "extra_tokens"

	NoRemedy    = "none"
	Placebo     = "placebo"
	ExactRemedy = "exact"
)

// Remedies lists the values of the column [Remedy].
func Remedies() []string {
	return []string{NoRemedy, Placebo, "verbal", "probe", "recommended", "subspace", "reasoning", ExactRemedy}
}

// PlayerWording is the file in which a trained player keeps a wording that came from a file.
const PlayerWording = "wording.tmpl"

// Main returns the main hidden variable of a recording with these settings and
// columns: the one that the settings name, or else the only one with a posterior,
// or else the only one with a verbal belief.
func Main(settings map[string]any, columns []string) (string, error) {
	if name, _ := settings[HiddenSetting].(string); slices.Contains(columns, name) {
		return name, nil
	}
	for _, ending := range []string{Posterior, Verbal} {
		found := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return !slices.Contains(columns, name+ending) })
		if len(found) == 1 {
			return found[0], nil
		}
		if len(found) > 1 {
			return "", fmt.Errorf("it does not say which of %q is the main hidden variable", found)
		}
	}
	return "", fmt.Errorf("it names no hidden variable, and no column has a NAME%s or NAME%s beside it", Posterior, Verbal)
}

// A Kind says what sort of subject was recorded.
type Kind string

// The kinds of subject.
const (
	LanguageModel Kind = "language model"
	Untrained     Kind = "untrained"      // a model's shape and tokenizer, with random weights
	Trained       Kind = "trained player" // a tiny network that was trained on one game
	Planted       Kind = "planted"        // a synthetic agent: dials, and made-up states
)
