package figures

import (
	"fmt"
	"math"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/convention"
	"beliefscope/analysis/stats"
	"beliefscope/data"
)

func init() {
	define := func(id, finding string, draw func(*builder) (chart.Chart, error)) definition {
		return definition{id: id, paper: knowingAndDoing, finding: finding, draw: draw}
	}
	register(
		define("hanabi-knowing", "A probe reads the partner's convention from hidden states: intent well, target less so.", drawKnowing),
		define("hanabi-turns", "Intent is read early in a game, while target rises slowly.", drawTurns),
		define("hanabi-doing", "Stating the convention as a rule helps little; translating it into a move helps much.", drawDoing),
		define("hanabi-crossplay", "The order of the conditions holds when different models play together.", drawCrossplay),
		define("hanabi-reversal", "Reversing a rule hardly moves the choice; reversing a recommendation flips it.", drawReversal),
		define("hanabi-transfer", "Head outputs from a prompt that recommends the move carry the decision, for discards too.", drawPatching),
		define("hanabi-readouts", "The hint's kind and the convention are both read at the answer, but the decision that they imply is not.", drawReadouts),
		define("hanabi-lora", "Tuning teaches rule-following, and the loop then needs a retrained probe.", drawLoRA),
	)
}

// The paper's values are for this model, unless they say otherwise.
const hanabiPublished = "published (Qwen3-8B)"

// How near the paper's value ours must be to agree.
const (
	accuracyTolerance = 0.1
	scoreTolerance    = 1.0
)

var (
	hanabiAxes       = []convention.Axis{convention.Target, convention.Intent}
	hanabiConditions = []string{"raw", "loop", "loop+verb", "told", "told+verb"}
)

// measure computes a sample on the rows of rec that have the given values, as
// column, value, column, value. Where there are none, the sample is empty.
func (b *builder) measure(rec *data.Recording, f func(*data.Recording) (convention.Sample, error), where ...any) convention.Sample {
	for i := 0; i < len(where); i += 2 {
		column := where[i].(string)
		if _, err := rec.Strings(column); !b.ok(err) {
			return convention.Sample{}
		}
		var err error
		if rec, err = rec.Where(column, where[i+1]); err != nil {
			return convention.Sample{}
		}
	}
	s, err := f(rec)
	b.ok(err)
	return s
}

// mean is a sample's estimate, or a gap and a warning.
func (b *builder) mean(s convention.Sample) stats.Estimate {
	e, err := s.Mean()
	if !b.ok(err) {
		return stats.Estimate{Value: math.NaN(), Low: math.NaN(), High: math.NaN()}
	}
	return e
}

// comparison collects measured values over categories, with the paper's beside them.
type comparison struct {
	b                   *builder
	measured, published []chart.Point
}

// add draws an estimate. If the paper has a value, it is drawn too, and the
// estimate is claimed to be within the tolerance of it.
func (c *comparison) add(rec *data.Recording, e stats.Estimate, at chart.Point, measure string, paper, tolerance float64) {
	c.measured = append(c.measured, Estimated(e, at))
	if math.IsNaN(paper) {
		return
	}
	at.Y = paper
	c.published = append(c.published, at)
	c.b.claim(rec, measure, fmt.Sprint(paper), e, near(paper, tolerance))
}

func (c *comparison) layers(mark chart.Mark, paper string, more ...chart.Layer) []chart.Layer {
	return append([]chart.Layer{{Mark: mark, Points: c.measured}, {Mark: chart.Published, Name: paper, Points: c.published}}, more...)
}

// panel names a facet, with the model where there are several.
func (b *builder) panel(recordings []*data.Recording, rec *data.Recording, name string) string {
	if len(recordings) > 1 {
		return name + ": " + b.model(rec)
	}
	return name
}

func knowing(axis convention.Axis, readout convention.Readout) func(*data.Recording) (convention.Sample, error) {
	return func(rec *data.Recording) (convention.Sample, error) { return convention.Knowing(rec, axis, readout) }
}

func doing(axis convention.Axis) func(*data.Recording) (convention.Sample, error) {
	return func(rec *data.Recording) (convention.Sample, error) { return convention.Doing(rec, axis) }
}
