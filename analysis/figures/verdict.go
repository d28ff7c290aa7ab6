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

// Headline is the finding, and a sentence on each claim that leads.
func (f Figure) Headline() string {
	text := f.preface()
	for _, c := range f.Claims {
		if c.Leads {
			text += "\n" + c.Sentence()
		}
	}
	return text
}

// Verdict gives the finding and then, model by model, a line for each deciding
// claim, each detail and each comparison.
func (f Figure) Verdict() string {
	var models sections
	for _, deciding := range []bool{true, false} {
		for _, c := range f.Claims {
			if c.Deciding == deciding {
				models.add(c.Model, c.finding())
			}
		}
	}
	for _, c := range f.Comparisons {
		models.add(c.Model, "comparison – "+c.String())
	}
	return f.preface() + models.String()
}

func (f Figure) preface() string {
	trained := slices.ContainsFunc(f.Claims, func(c Claim) bool { return c.Subject == schema.Trained })
	return unless(f.Paper == "", "The paper: ") + f.Finding + unless(!trained, "\nA trained player never counts as a replication.")
}
