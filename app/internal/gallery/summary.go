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
	// Why gives the verdict of the most capable one, and names any other that decides.
	Why string
	// Controls says the same of the subjects whose flaws are known.
	Controls string
}

func deciding(claims []figures.Claim, verdict figures.Verdict) []figures.Claim {
	return slices.DeleteFunc(slices.Clone(claims), func(c figures.Claim) bool { return !c.Deciding || c.Verdict() != verdict })
}

func summarise(d Drawn) outcome {
	var models, controls []figures.Claim
	for _, c := range d.claims() {
		if c.Subject != schema.LanguageModel {
			controls = append(controls, c)
		} else if c.Deciding && !c.Variant {
			models = append(models, c)
		}
	}
	o := outcome{Word: "not tested", Verdict: figures.Uninformative, Why: "No language model is drawn in the paper's tasks", Controls: controlsOutcome(controls)}
	if d.Describes {
		return outcome{Word: "no finding", Verdict: figures.Uninformative, Why: "It is the same whatever the model, and is not counted"}
	} else if models == nil {
		return o
	}
	lead := models[max(0, slices.IndexFunc(models, func(c figures.Claim) bool { return c.Leads }))]
	oneGame := !slices.ContainsFunc(models, func(c figures.Claim) bool { return c.Study != lead.Study })
	with, without := who(deciding(models, figures.Agrees), oneGame), who(deciding(models, figures.Disagrees), oneGame)
	var reasons []string
	switch o.Word, o.Verdict = string(lead.Verdict()), lead.Verdict(); o.Verdict {
	case figures.Inconclusive:
		reasons = []string{"The interval is too wide on " + who([]figures.Claim{lead}, oneGame)}
	case figures.Uninformative:
		reasons = []string{"On " + who([]figures.Claim{lead}, oneGame) + ", " + lead.Cause()}
	}
	if with != "" {
		o.Word, o.Verdict, reasons = "reproduced", figures.Agrees, append(reasons, "Found on "+with)
	}
	if without != "" {
		if reasons = append(reasons, "Absent or too small on "+without); with != "" {
			o.Word = "in part"
		} else if lead.Verdict() == figures.Disagrees {
			o.Word = "not reproduced"
		}
	}
	if lead.Verdict() == figures.Disagrees {
		slices.Reverse(reasons)
	}
	o.Why = strings.Join(reasons, ". ")
	return o
}

// who names the subjects of claims, the one that leads first, with their games unless there is only one.
func who(claims []figures.Claim, oneGame bool) string {
	var models []string
	games := map[string][]string{}
	for _, c := range claims {
		model, game := c.Player, c.Study
		if c.Leads {
			models = slices.Insert(slices.DeleteFunc(models, func(other string) bool { return other == model }), 0, model)
		} else if games[model] == nil {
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

// controlsOutcome names only those that have the effect: no other is a positive control.
func controlsOutcome(claims []figures.Claim) string {
	if with := who(deciding(claims, figures.Agrees), true); with != "" {
		return "found in " + strings.NewReplacer("trained:", "", " (trained player)", "").Replace(with)
	} else if len(claims) > 0 {
		return "none shows it"
	}
	return ""
}

// A paper is the figures of one, or those that belong to none.
type paper struct {
	Title, Name string
	Sections    []section
}

// Count says how many findings language models reproduce.
func (p paper) Count() string {
	reproduced, findings := 0, 0
	for _, s := range p.Sections {
		if s.Outcome.Verdict == figures.Agrees {
			reproduced++
		}
		if !s.Describes {
			findings++
		}
	}
	return fmt.Sprintf("%d of %d reproduced, wholly or in part", reproduced, findings)
}
