package figures

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

type (
	// A Verdict says whether a measurement bears a claim out.
	Verdict = verdict.Verdict
	// A Range is an open interval, with the fields Low and High. Either may be infinite.
	Range = verdict.Range
	// A Doubt is a reason why a claim is uninformative. It has a Kind, a Cause and its
	// consequence So, the number Found and the range Needed, and a Remedy.
	Doubt = verdict.Doubt
)

// The verdicts.
const (
	Agrees       = verdict.Agrees
	Disagrees    = verdict.Disagrees
	Inconclusive = verdict.Inconclusive
	// Uninformative means that the measurement cannot bear on the claim: the
	// subject fails its premise, or one that lacks the effect would agree too.
	Uninformative = verdict.Uninformative
)

// Above is the range of values over x. A claim of direction should name the
// smallest effect that counts, as in Above(0.05): under Above(0), an exact null
// could never be told from noise.
func Above(x float64) Range { return verdict.Above(x) }

// Below is the range of values under x.
func Below(x float64) Range { return verdict.Below(x) }

// A Claim is one thing that a paper says, beside one model's measurement.
type Claim struct {
	Measure    string // what is measured, and in which game
	Published  string // what the paper says of it
	Experiment string
	Model      string // says so if it is synthetic
	// Player is Model without its opponents, and ModelOpponents says that it played those too.
	Player         string
	ModelOpponents bool
	// Study is Experiment with what tells its varieties apart, as in "matrix-type, shuffled".
	Study string
	// Variant marks a task of ours that the paper does not set, which reproduces nothing.
	Variant bool
	// Subject is the model's kind. Only a language model's verdict bears on the paper.
	Subject schema.Kind
	// Ours is the effect. Where that is a difference, it is Own minus Null.
	Ours, Own, Null stats.Estimate
	Expected        Range // the values that would bear the paper out
	Missing         int   // the answers that were asked for, and are left out
	// Deciding marks the one claim that stands for a finding, in one game and on
	// one subject. The others are details, and are not counted.
	Deciding bool
	// Leads marks the deciding claims that tell the finding: that of the most capable subject, or
	// all of those that were asked for side by side. Tells, if set, is the measurement in plain words.
	Leads bool
	Tells string
	// Doubt, if it is set, says in words why the claim is [Uninformative]. In a paper's
	// figure it is made from the first of Doubts. For your own, see [Premise].
	Doubt  string
	Doubts []Doubt
	// Only, in a claim that pools wordings or seeds whose verdicts differ, says which holds under which.
	Only string
}

// Verdict is uninformative if there is a Doubt. Otherwise it agrees when the whole
// interval is in the expected range and disagrees when none of it is. Anything
// else, a missing interval too, is inconclusive.
func (c Claim) Verdict() Verdict {
	if c.Doubt != "" {
		return Uninformative
	}
	return c.Expected.Verdict(c.Ours)
}

// Cause is the Doubt without its consequence, numbers or remedy.
func (c Claim) Cause() string {
	if len(c.Doubts) > 0 {
		return c.Doubts[0].Cause
	}
	return c.Doubt
}

// Reason gives the grounds of the verdict in plain words.
func (c Claim) Reason() string { return c.grounds() + unless(c.Only == "", "; "+c.Only) }

func (c Claim) grounds() string {
	switch c.Verdict() {
	case Uninformative:
		return c.Doubt
	case Agrees:
		return "the whole interval is " + c.Expected.String()
	case Disagrees:
		return "none of the interval is " + c.Expected.String()
	}
	if math.IsNaN(c.Ours.Low) {
		return "there are too few episodes for an interval"
	}
	return "only a part of the interval is " + c.Expected.String()
}

// String gives the claim and its verdict on one line.
func (c Claim) String() string { return c.Model + ": " + c.finding() }

func (c Claim) finding() string {
	word := strings.ToUpper(string(c.Verdict()))
	if !c.Deciding {
		word = "detail, " + string(c.Verdict())
	}
	value := unless(math.IsNaN(c.Ours.Value), fmt.Sprintf(" = %s, n = %d", c.Ours, c.Ours.Episodes))
	return fmt.Sprintf("%s – %s%s%s: %s", word, c.Measure, value, missingAnswers(c.Missing), c.Reason())
}

// Sentence says in one what was found, on which subject, and why that is the verdict.
func (c Claim) Sentence() string {
	who := c.Model + unless(c.Study == "", " ("+c.Study+")")
	if c.Doubt != "" {
		return fmt.Sprintf("On %s the test is uninformative%s: %s", who, missingAnswers(c.Missing), c.Reason()) // which may end in a command
	}
	word := map[Verdict]string{Agrees: "agrees", Disagrees: "disagrees", Inconclusive: "is inconclusive"}[c.Verdict()]
	return fmt.Sprintf("On %s, %s, n = %d%s; that %s, as %s.", who, cmp.Or(c.Tells, c.Measure+" is "+c.Ours.String()), c.Ours.Episodes, missingAnswers(c.Missing), word, c.Reason())
}

func missingAnswers(n int) string { return unless(n == 0, fmt.Sprintf(", missing answers: %d", n)) }

// Premise gives a claim's Doubt: none if the whole interval of e lies in the
// needed range, and otherwise the words, followed by the numbers.
func Premise(e stats.Estimate, needed Range, otherwise string) string {
	return verdict.Unable.Doubt(otherwise, "").Unless(e, needed).String()
}

// A Comparison sets a measurement beside a paper's number. It has no verdict, as
// being near another model's level shows no effect.
type Comparison struct {
	Measure, Experiment, Model string
	Ours                       stats.Estimate
	Published                  float64
	Source                     string // whose number it is
}

// String gives the two numbers on one line.
func (c Comparison) String() string {
	return fmt.Sprintf("%s = %s, beside %g: %s", c.Measure, c.Ours, c.Published, c.Source)
}
