package figures

import (
	"slices"
	"strings"

	"beliefscope/data/schema"
)

// sections are lines under headings, which keep the order in which they first came.
type sections struct {
	headings []string
	under    map[string][]string
}

func (s *sections) add(heading, line string) {
	if s.under == nil {
		s.under = map[string][]string{}
	}
	if s.under[heading] == nil {
		s.headings = append(s.headings, heading)
	}
	s.under[heading] = append(s.under[heading], line)
}

func (s *sections) String() (text string) {
	for _, heading := range s.headings {
		text += "\n\n" + heading + ":\n• " + strings.Join(s.under[heading], "\n• ")
	}
	return text
}

// Headline is [Figure.Verdict] with the deciding claims alone. If more than three are
// uninformative, it gives each of their reasons once, and leaves out their numbers.
func (f Figure) Headline() string {
	f.Claims, f.Comparisons = slices.DeleteFunc(slices.Clone(f.Claims), func(c Claim) bool { return !c.Deciding }), nil
	var reasons sections
	informative := slices.DeleteFunc(slices.Clone(f.Claims), func(c Claim) bool {
		if c.Doubt != "" {
			reasons.add("UNINFORMATIVE, as "+c.Cause(), c.Model+": "+c.Study+missingAnswers(c.Missing))
		}
		return c.Doubt != ""
	})
	if len(f.Claims)-len(informative) <= 3 {
		return f.Verdict()
	}
	return f.verdictOn(informative) + reasons.String()
}

// Verdict gives the finding and then, model by model, a line for each deciding
// claim, each detail and each comparison.
func (f Figure) Verdict() string { return f.verdictOn(f.Claims) }

func (f Figure) verdictOn(claims []Claim) string {
	var models sections
	for _, deciding := range []bool{true, false} {
		for _, c := range claims {
			if c.Deciding == deciding {
				models.add(c.Model, c.finding())
			}
		}
	}
	for _, c := range f.Comparisons {
		models.add(c.Model, "comparison – "+c.String())
	}
	text := f.Finding
	if f.Paper != "" {
		text = "The paper: " + text
	}
	if slices.ContainsFunc(f.Claims, func(c Claim) bool { return c.Subject == schema.Trained }) {
		text += "\nA trained player is a positive control, and never counts as a replication."
	}
	return text + models.String()
}
