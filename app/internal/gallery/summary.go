package gallery

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/figures"
	"beliefscope/data/schema"
)

// An outcome is a finding's line on the first screen.
type outcome struct {
	// Word says whether language models reproduce it, in the style of Verdict.
	Word    string
	Verdict figures.Verdict
	// Why names the models that do and those that do not, or else gives the reason.
	Why string
	// Controls says the same of the subjects whose flaws are known.
	Controls string
}

func deciding(claims []figures.Claim, verdict figures.Verdict) []figures.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c figures.Claim) bool { return !c.Deciding || c.Verdict() != verdict })
}

func summarise(d Drawn) outcome {
	var models, variants, controls []figures.Claim
	for _, c := range d.claims() {
		switch {
		case c.Subject != schema.LanguageModel:
			controls = append(controls, c)
		case c.Variant:
			variants = append(variants, c)
		default:
			models = append(models, c)
		}
	}
	o := outcome{Controls: controlsOutcome(controls)}
	oneGame := !slices.ContainsFunc(models, func(c figures.Claim) bool { return c.Study != models[0].Study })
	with, without := who(deciding(models, figures.Agrees), oneGame), who(deciding(models, figures.Disagrees), oneGame)
	switch unsure, doubted := deciding(models, figures.Inconclusive), deciding(models, figures.Uninformative); {
	case with != "" && without != "":
		o.Word, o.Verdict, o.Why = "in part", figures.Agrees, "On "+with+". Not on "+without
	case with != "":
		o.Word, o.Verdict, o.Why = "reproduced", figures.Agrees, "On "+with
	case without != "":
		o.Word, o.Verdict, o.Why = "not reproduced", figures.Disagrees, "The effect is absent or too small on "+without
	case len(unsure) > 0:
		o.Word, o.Verdict, o.Why = "inconclusive", figures.Inconclusive, "The interval is too wide on "+who(unsure, oneGame)
	case len(doubted) > 0:
		cause := commonestCause(doubted)
		doubted = slices.DeleteFunc(doubted, func(c figures.Claim) bool { return c.Cause() != cause })
		o.Word, o.Verdict, o.Why = "uninformative", figures.Uninformative, "Because "+cause+", on "+who(doubted, oneGame)
	default:
		o.Word, o.Verdict, o.Why = "not tested", figures.Uninformative, "No language model is drawn in the paper's tasks"
	}
	if found := who(deciding(variants, figures.Agrees), true); found != "" {
		o.Why += ". In our plain-text variant, found on " + found
	}
	return o
}

// who names the subjects of claims, with their games unless there is only one.
func who(claims []figures.Claim, oneGame bool) string {
	var models []string
	games := map[string][]string{}
	for _, c := range claims {
		model, game := c.Player, c.Study
		if games[model] == nil {
			models = append(models, model)
		}
		if c.ModelOpponents && !slices.Contains(games[model], game) {
			game += " against itself"
		}
		if !slices.Contains(games[model], game) {
			games[model] = append(games[model], game)
		}
	}
	for i, model := range models {
		if !oneGame {
			models[i] += " (" + strings.Join(games[model], "; ") + ")"
		}
	}
	return strings.Join(models, ", ")
}

func controlsOutcome(claims []figures.Claim) string {
	short := strings.NewReplacer("trained:", "", " (trained player)", "")
	if with := who(deciding(claims, figures.Agrees), true); with != "" {
		return "found in " + short.Replace(with)
	}
	if without := who(deciding(claims, figures.Disagrees), true); without != "" {
		return "absent in " + short.Replace(without)
	}
	if len(claims) > 0 {
		return "undecided"
	}
	return ""
}

func commonestCause(claims []figures.Claim) (commonest string) {
	counts := map[string]int{}
	for _, c := range claims {
		if counts[c.Cause()]++; counts[c.Cause()] > counts[commonest] {
			commonest = c.Cause()
		}
	}
	return commonest
}

// A paper is the figures of one, or those that belong to none.
type paper struct {
	Title, Name string
	Sections    []section
}

// Count says how many findings language models reproduce.
func (p paper) Count() string {
	reproduced := 0
	for _, s := range p.Sections {
		if s.Outcome.Verdict == figures.Agrees {
			reproduced++
		}
	}
	return fmt.Sprintf("%d of %d reproduced, wholly or in part", reproduced, len(p.Sections))
}
