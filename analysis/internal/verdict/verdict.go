// Package verdict holds the one rule by which a measured effect is judged.
//
// An [Effect] is a [Contrast] with a null, the [Range] that would bear a claim out,
// and the premises of that claim. [Effect.Judge] gives its [Verdict], and the
// [Doubt] values behind it. docs/methods.md describes the rule.
package verdict

import (
	"fmt"
	"math"
	"slices"

	"beliefscope/analysis/stats"
	"beliefscope/data/schema"
)

// A Verdict says whether a measurement bears a claim out.
type Verdict string

// The verdicts.
const (
	Agrees        Verdict = "agrees"
	Disagrees     Verdict = "disagrees"
	Inconclusive  Verdict = "inconclusive"
	Uninformative Verdict = "uninformative"
)

// FewestEpisodes is the smallest group that gets a point or a verdict of its own.
const FewestEpisodes = 10

// Unknown stands for a measure that the rows do not determine. It is a gap in a
// chart, and lies in no range.
var Unknown = stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}

// A Range is an open interval. Either end may be infinite.
type Range struct{ Low, High float64 }

// Above is the range of values over x.
func Above(x float64) Range { return Range{x, math.Inf(1)} }

// Below is the range of values under x.
func Below(x float64) Range { return Range{math.Inf(-1), x} }

// Holds reports whether the whole interval lies in the range.
func (r Range) Holds(e stats.Estimate) bool { return e.Low > r.Low && e.High < r.High }

// Verdict agrees when the whole interval is in the range, and disagrees when none of
// it is. Anything else, a missing interval too, is inconclusive.
func (r Range) Verdict(e stats.Estimate) Verdict {
	switch {
	case r.Holds(e):
		return Agrees
	case e.High <= r.Low || e.Low >= r.High:
		return Disagrees
	}
	return Inconclusive
}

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

// A Contrast sets a subject's own measure beside that of its null: the same subject,
// with only the effect taken out. Lead is the first minus the second, paired by episode.
type Contrast struct{ Own, Null, Lead stats.Estimate }

// Level is the contrast for a measure that has its null built in.
func Level(e stats.Estimate) Contrast { return Contrast{Own: e, Lead: e} }

// Between contrasts the means of two samples.
func Between(own, null stats.Sample) (c Contrast, err error) {
	if c.Lead, err = own.Lead(null); err != nil {
		return Level(Unknown), err
	}
	if c.Own, err = own.Mean(); err == nil {
		c.Null, err = null.Mean()
	}
	return c, err
}

// An Effect is one claim about one subject, measured and not yet judged.
type Effect struct {
	Measure   string // what Lead is
	Published string // what the paper says of it
	Contrast
	Expected Range // the values of Lead that would bear the paper out
	// Premises are the doubts that void any verdict. Zero ones are none.
	Premises []Doubt
	// Controls gives the doubts that void only an agreement, such as a second null that
	// would agree too. It is called only for an effect that would otherwise agree.
	Controls func() []Doubt
	// Answers counts the subject's answers that the effect rests on.
	Answers []Answers
	// Among holds the effects that this one stands for, if it came from Choose, which is [Any] or [All].
	Among  []Effect
	Choose func(schema.Kind, ...Effect) Effect
}

// A Judgement is a verdict with its grounds.
type Judgement struct {
	Verdict Verdict
	Doubts  []Doubt // why it is uninformative, the most basic first
	Missing int     // answers that were asked for, and left out
}

// Judge is the one evaluator.
func (e Effect) Judge(subject schema.Kind) (j Judgement) {
	add := func(doubts ...Doubt) {
		for _, d := range doubts {
			if d.Kind != "" {
				j.Doubts = append(j.Doubts, d)
			}
		}
	}
	add(Unable.Doubt("an untrained network is a control", "it bears on no finding").If(subject == schema.Untrained))
	for _, a := range e.Answers {
		j.Missing += a.missing
		add(a.doubts(subject)...)
	}
	add(e.Premises...)
	if j.Verdict = e.Expected.Verdict(e.Lead); j.Doubts == nil && j.Verdict == Agrees && e.Controls != nil {
		add(e.Controls()...)
	}
	if j.Doubts != nil {
		j.Verdict = Uninformative
	}
	return j
}

// Any gives the effect that stands for "one of these holds": the best supported.
func Any(subject schema.Kind, effects ...Effect) Effect {
	e := slices.MaxFunc(effects, bySupport(subject))
	e.Among, e.Choose = slices.Clone(effects), Any
	return e
}

// All gives the effect that stands for "each of these holds": the least supported.
func All(subject schema.Kind, effects ...Effect) Effect {
	e := slices.MinFunc(effects, bySupport(subject))
	e.Among, e.Choose = slices.Clone(effects), All
	return e
}

func bySupport(subject schema.Kind) func(a, b Effect) int {
	support := func(e Effect) int {
		return slices.Index([]Verdict{Disagrees, Uninformative, Inconclusive, Agrees}, e.Judge(subject).Verdict)
	}
	return func(a, b Effect) int { return support(a) - support(b) }
}
