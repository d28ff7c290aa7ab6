package verdict

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// A Kind is a sort of doubt.
type Kind string

// The kinds of doubt.
const (
	Unable     Kind = "unable"     // the subject cannot do what the claim presumes
	Mimicked   Kind = "mimicked"   // a subject without the effect would agree too
	Unrecorded Kind = "unrecorded" // a column, a condition or a control is absent
	TooFew     Kind = "too few"    // too few episodes bear on the claim
	Unanswered Kind = "unanswered" // the answers are missing, or hardly the subject's own
)

// A Doubt is a reason why a measurement cannot bear on a claim. The zero value is none.
type Doubt struct {
	Kind Kind
	// Cause is a clause without particulars, so that equal doubts can be counted. So is what follows from it.
	Cause, So string
	// Found is the measure that gave rise to it, if it has episodes, and Needed is where that had to lie.
	Found  stats.Estimate
	Needed Range
	Remedy string
}

// Doubt makes a doubt of this kind. The consequence may be empty.
func (k Kind) Doubt(cause, so string) Doubt { return Doubt{Kind: k, Cause: cause, So: so} }

// If gives the doubt where it arises, and otherwise none.
func (d Doubt) If(arises bool) Doubt {
	if !arises {
		return Doubt{}
	}
	return d
}

// Unless gives the doubt with its numbers, unless the whole interval lies in the range.
func (d Doubt) Unless(found stats.Estimate, needed Range) Doubt {
	d.Found, d.Needed = found, needed
	return d.If(!needed.Holds(found))
}

// Mend adds the remedy.
func (d Doubt) Mend(remedy string) Doubt {
	d.Remedy = remedy
	return d.If(d.Kind != "")
}

// Unlike is the doubt that a second null, measured as found, would agree too.
func Unlike(null string, found stats.Estimate, expected Range) Doubt {
	return Doubt{Kind: Mimicked, Cause: null + " would agree too", Found: found}.If(expected.Holds(found))
}

// String gives the doubt in English.
func (d Doubt) String() string {
	text := d.Cause
	if d.So != "" {
		text += ", so " + d.So
	}
	switch {
	case d.Found.Episodes == 0:
	case d.Needed == Range{}:
		text += fmt.Sprintf(" (%s)", d.Found)
	default:
		text += fmt.Sprintf(" (%s, where the claim needs it %s)", d.Found, d.Needed)
	}
	if d.Remedy != "" {
		text += "; " + d.Remedy
	}
	return text
}

// Answers counts a subject's answers to one question.
type Answers struct {
	asked, missing int
	share, mass    stats.Estimate
}

// Count counts the answers in a column. One is missing if it is NaN or holds a NaN. An
// empty one is missing too where the column asked is filled or, if asked is "", where
// its whole episode has none. The column mass holds the probability that fell on the
// options. Any of the three may be absent.
func Count(rec *data.Recording, column, asked, mass string) (a Answers) {
	texts, err := rec.Strings(column)
	if err != nil {
		return a
	}
	lists, _ := rec.Vectors(column)
	questions, _ := rec.Strings(asked)
	episodes, answered := rec.Episodes(), map[int]bool{}
	for row, text := range texts {
		answered[episodes[row]] = answered[episodes[row]] || text != ""
	}
	missing := stats.Collect(column, episodes, func(row int) float64 {
		empty := texts[row] == "" || lists != nil && len(lists[row]) == 0
		switch {
		case empty && (questions != nil && questions[row] == "" || questions == nil && answered[episodes[row]]):
			return math.NaN() // it was not asked
		case empty || lists != nil && slices.ContainsFunc(lists[row], math.IsNaN):
			a.missing++
			return 1
		}
		return 0
	})
	if a.asked = len(missing.Values); a.missing > 0 {
		a.share, _ = missing.Mean()
	}
	if masses, err := rec.Floats(mass); err == nil {
		a.mass, _ = stats.Collect(mass, episodes, func(row int) float64 { return masses[row] }).Mean()
	}
	return a
}

// Note says how many are missing, if any are.
func (a Answers) Note() string {
	if a.missing == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d missing", a.missing, a.asked)
}

func (a Answers) doubts(subject schema.Kind) []Doubt {
	return []Doubt{
		Doubt{
			Kind: Unanswered, Cause: "over a fifth of the answers are missing", So: "the rest may be unlike them", Found: a.share,
			Remedy: "read the rows' prompts for the cause, such as refusals or reasoning that was cut short, and record again",
		}.If(5*a.missing > a.asked),
		Doubt{
			Kind: Unanswered, Cause: "under half of the probability falls on the options", So: "what is scaled up from it is not the model's answer", Found: a.mass,
			Remedy: "mend the prompt's lead or the options' spelling, or record a model that passes `beliefscope screen`",
		}.If(subject == schema.LanguageModel && a.mass.Episodes > 0 && a.mass.Value < 0.5),
	}
}
