package figures

import (
	"fmt"
	"math"
	"strings"

	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

// A Verdict says whether a measurement bears a claim out.
type Verdict string

// The verdicts.
const (
	Agrees       Verdict = "agrees"
	Disagrees    Verdict = "disagrees"
	Inconclusive Verdict = "inconclusive"
	// Uninformative means that the measurement cannot bear on the claim: the
	// subject fails its premise, or one that lacks the effect would agree too.
	Uninformative Verdict = "uninformative"
)

// A Claim is one thing that a paper says, beside one model's measurement.
type Claim struct {
	Measure    string // what is measured, and in which game
	Published  string // what the paper says of it
	Experiment string
	Model      string // says so if it is synthetic
	// Study is Experiment with what tells its varieties apart, as in "matrix-type, shuffled".
	Study string
	// Variant marks a task of ours that the paper does not set, which reproduces nothing.
	Variant bool
	// Subject is the model's kind. Only a language model's verdict bears on the paper.
	Subject  schema.Kind
	Ours     stats.Estimate
	Expected Range // the values that would bear the paper out
	// Deciding marks the one claim that stands for a finding, in one game and on
	// one subject. The others are details, and are not counted.
	Deciding bool
	// Doubt, if it is set, says why the claim is [Uninformative]. See [Premise].
	Doubt string
}

// Verdict is uninformative if there is a Doubt. Otherwise it agrees when the whole
// interval is in the expected range and disagrees when none of it is. Anything
// else, a missing interval too, is inconclusive.
func (c Claim) Verdict() Verdict {
	switch {
	case c.Doubt != "":
		return Uninformative
	case c.Expected.holds(c.Ours):
		return Agrees
	case c.Ours.High <= c.Expected.Low || c.Ours.Low >= c.Expected.High:
		return Disagrees
	}
	return Inconclusive
}

// Reason gives the grounds of the verdict in plain words.
func (c Claim) Reason() string {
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
	verdict := strings.ToUpper(string(c.Verdict()))
	if !c.Deciding {
		verdict = "detail, " + string(c.Verdict())
	}
	if math.IsNaN(c.Ours.Value) {
		return fmt.Sprintf("%s – %s: %s", verdict, c.Measure, c.Reason())
	}
	return fmt.Sprintf("%s – %s = %s, n = %d: %s", verdict, c.Measure, c.Ours, c.Ours.Episodes, c.Reason())
}

// Premise gives a claim's Doubt: none if the whole interval of e lies in the
// needed range, and otherwise the words, followed by the numbers.
func Premise(e stats.Estimate, needed Range, otherwise string) string {
	switch {
	case needed.holds(e):
		return ""
	case math.IsNaN(e.Value):
		return otherwise
	}
	return fmt.Sprintf("%s (%s, where the claim needs it %s)", otherwise, e, needed)
}

// unlike gives a claim's Doubt where a subject that lacks the effect, measured
// as e, would agree with it too.
func unlike(null string, e stats.Estimate, expected Range) string {
	if !expected.holds(e) {
		return ""
	}
	return fmt.Sprintf("%s would agree too (%s)", null, e)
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

// A Range is an open interval. Either end may be infinite.
type Range struct{ Low, High float64 }

// Above is the range of values over x. A claim of direction should name the
// smallest effect that counts, as in Above(0.05): under Above(0), an exact null
// could never be told from noise.
func Above(x float64) Range { return Range{x, math.Inf(1)} }

// Below is the range of values under x.
func Below(x float64) Range { return Range{math.Inf(-1), x} }

func (r Range) holds(e stats.Estimate) bool { return e.Low > r.Low && e.High < r.High }

// String gives the range in words, such as "above 0.05".
func (r Range) String() string {
	switch {
	case math.IsInf(r.High, 1):
		return fmt.Sprintf("above %.3g", r.Low)
	case math.IsInf(r.Low, -1):
		return fmt.Sprintf("below %.3g", r.High)
	}
	return fmt.Sprintf("between %.3g and %.3g", r.Low, r.High)
}
