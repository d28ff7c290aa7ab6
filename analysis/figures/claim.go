package figures

import (
	"fmt"
	"math"
	"strings"

	"beliefscope/analysis/stats"
)

// A Verdict says whether a measurement bears a claim out.
type Verdict string

// The verdicts.
const (
	Agrees       Verdict = "agrees"
	Disagrees    Verdict = "disagrees"
	Inconclusive Verdict = "inconclusive"
)

// A Claim is one thing that a paper says, beside one model's measurement.
type Claim struct {
	Measure   string // what is measured, and in which game
	Published string // the paper's value, or its words where it gives none
	Model     string // says so if it is synthetic
	Ours      stats.Estimate
	Expected  Range // the values that would bear the paper out
}

// Verdict agrees when the whole interval is in the expected range and disagrees
// when none of it is. Anything else, a missing interval too, is inconclusive.
func (c Claim) Verdict() Verdict {
	switch {
	case c.Ours.Low > c.Expected.Low && c.Ours.High < c.Expected.High:
		return Agrees
	case c.Ours.High <= c.Expected.Low || c.Ours.Low >= c.Expected.High:
		return Disagrees
	}
	return Inconclusive
}

// String gives the claim and its verdict on one line.
func (c Claim) String() string { return c.Model + ": " + c.finding() }

func (c Claim) finding() string {
	return fmt.Sprintf("%s – %s = %s, n = %d (paper: %s; agrees if %s)",
		strings.ToUpper(string(c.Verdict())), c.Measure, c.Ours, c.Ours.Episodes, c.Published, c.Expected)
}

// A Range is an open interval. Either end may be infinite.
type Range struct{ Low, High float64 }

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

// A claim of direction should name the smallest effect that counts, such as
// above(0.05): under above(0), an exact null could never be told from noise.
func above(x float64) Range { return Range{x, math.Inf(1)} }

func below(x float64) Range { return Range{math.Inf(-1), x} }

func near(x, tolerance float64) Range { return Range{x - tolerance, x + tolerance} }
