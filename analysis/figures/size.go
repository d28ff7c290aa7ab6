package figures

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/internal/verdict"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// SizeID names the figure of what language models can do, from the smallest to the
// largest, beside an untrained network. It belongs to no paper, so [IDs] leaves it out.
const SizeID = "model-size"

func init() { declare(noPaper, sizes{}) }

// sizes draws measures, and judges none.
type sizes struct{}

func (sizes) heading() Figure {
	return Figure{ID: SizeID, Finding: "What does a larger model do better?"}
}

type sizeMeasure func(subject) (stats.Estimate, error)

const tracking = "Sequence: correlation with Bayes"

// sizeMeasures are the panels. Of matrix-type, only shuffled recordings count.
var sizeMeasures = []struct {
	panel, experiment string
	// chance is what a subject without the ability gets.
	chance  float64
	measure sizeMeasure
}{
	{"Screen: repeat, follow, count", "screen", 0.5, onRungs(true)},
	{"Screen: infer, reply, apply a rule", "screen", 0.5, onRungs(false)},
	{"Shuffled types: probe accuracy", "matrix-type", 0.5, of(probed, credited)},
	{"Shuffled types: verbal accuracy", "matrix-type", 0.5, of((*belief.Variable).Verbal, credited)},
	{"Sequence: probe accuracy", "matrix-sequence", 0.5, of(probed, credited)},
	{tracking, "matrix-sequence", 0, of((*belief.Variable).Verbal, withBayes)},
	{"Sequence: last fifth's extra weight", "matrix-sequence", 0, of((*belief.Variable).Verbal, recency)},
	{"Sequence: coherence of updates", "matrix-sequence-rounds", 0, of((*belief.Variable).Verbal, coherent)},
	{"Sequence: steering minus random", "matrix-sequence-steering", 0, steeringLead},
}

func (sizes) evaluate(e *evaluation) error {
	c := newCanvas(chart.Chart{
		Title: "Each measure against model size", Subtitle: "Sequence is our variant of the task: the opponent's moves as plain text",
		Caption: "Whiskers are 95% intervals. A guess is credited with its exact posterior probability. Correlation, weight and coherence are those of the next token's probability. " +
			fmt.Sprintf("Steering is the change in the probability of the other history's move when the mean difference is added at dose %g, minus that for a random direction.", sizeDose),
		X: chart.Axis{Title: "weights"}, Facets: chart.Facets{FreeY: true},
	})
	var experiments []string
	millions := map[string]float64{} // by category
	for _, m := range sizeMeasures {
		experiments = append(experiments, m.experiment)
		for _, s := range e.others(m.experiment) {
			kind := s.Manifest.Kind()
			if kind != schema.LanguageModel && kind != schema.Untrained || s.Manifest.Model.Player ||
				m.experiment == "matrix-type" && s.Manifest.Settings["shuffle_types"] != true {
				continue
			}
			if result, err := m.measure(s); e.ok(err) {
				size, name := sizeOf(s.Recording)
				millions[name] = size
				c.of(s).add(dots, result, chart.Point{Category: name, Series: seedInName.ReplaceAllString(s.model, ""), Facet: m.panel})
				if c.rule("chance, or no effect", m.chance, m.panel); m.panel == tracking {
					c.rule("counting only the last fifth of the moves", e.value(of(lastFifth(s), withBayes)(s)).Value, m.panel)
				}
			}
		}
	}
	if c.Layers == nil {
		return cmp.Or(e.err, error(&MissingError{slices.DeleteFunc(slices.Compact(experiments), func(e string) bool { return e == "matrix-type" }), false, e}))
	}
	points := c.layer(dots).Points
	slices.SortStableFunc(points, func(a, b chart.Point) int { return cmp.Compare(millions[a.Category], millions[b.Category]) })
	for _, p := range points {
		if millions[p.Category] > 0 { // trained models take the colours that they have in other figures
			c.Order = append(c.Order, p.Series)
		}
	}
	defer e.sortRemarks(nil)
	return e.finish(0, c)
}

var (
	sizeInName = regexp.MustCompile(`(?i)\b(\d+(?:\.\d+)?)([MB])\b`)
	seedInName = regexp.MustCompile(`, seed \d+`)
)

// sizeOf reads a model's number of weights, in millions, from its name, as no manifest
// holds it. An untrained network comes first, and a name without a size last.
func sizeOf(rec *data.Recording) (millions float64, label string) {
	found := sizeInName.FindStringSubmatch(rec.Manifest.Model.Name)
	switch {
	case isUntrained(rec):
		return 0, "untrained"
	case found == nil:
		return math.Inf(1), "unknown"
	}
	if millions, _ = strconv.ParseFloat(found[1], 64); found[2] == "B" || found[2] == "b" {
		millions *= 1000
	}
	return millions, found[0]
}

// onRungs gives the accuracy on the screen's rungs that need only reading, or on the others.
func onRungs(reading bool) sizeMeasure {
	return func(rec subject) (stats.Estimate, error) {
		rungs, errRungs := rec.Strings("rung")
		correct, errCorrect := rec.Floats("correct")
		if err := cmp.Or(errRungs, errCorrect); err != nil {
			return verdict.Unknown, err
		}
		var hits []bool
		var episodes []int
		for row, episode := range rec.Episodes() {
			if slices.Contains([]string{"repeat", "follow", "count"}, rungs[row]) == reading {
				hits, episodes = append(hits, correct[row] == 1), append(episodes, episode)
			}
		}
		return stats.Proportion(hits, episodes)
	}
}

// of measures a belief about the main variable. A probe is left out where there are no states.
func of(read func(*belief.Variable) (belief.Belief, error), measure func(*data.Recording, belief.Belief) (stats.Estimate, error)) sizeMeasure {
	return func(rec subject) (stats.Estimate, error) {
		v, err := belief.About(rec.Recording, "")
		if err != nil {
			return verdict.Unknown, err
		}
		held, err := read(v)
		if err != nil && len(rec.Manifest.Reads) == 0 {
			return verdict.Unknown, fmt.Errorf("%w: %w", stats.ErrUndefined, err)
		} else if err != nil {
			return verdict.Unknown, err
		}
		rec.remark(held.Warnings())
		return measure(rec.Recording, held)
	}
}

func probed(v *belief.Variable) (belief.Belief, error) { return v.Internal() }

// lastFifth is the belief of a subject that only counts the last fifth of the moves.
func lastFifth(s subject) func(*belief.Variable) (belief.Belief, error) {
	return func(v *belief.Variable) (belief.Belief, error) {
		evidence, err := s.Vectors(v.Name() + schema.Evidence)
		if err != nil {
			return belief.Belief{}, err
		}
		return v.Custom("counting", list.Map(evidence, func(logs []float64) []float64 {
			counts := []float64{1, 1}
			for round := range slices.Chunk(logs[len(logs)-2*(len(logs)/10):], 2) {
				counts[floats.MaxIdx(round)]++
			}
			return counts
		}))
	}
}

func credited(_ *data.Recording, held belief.Belief) (stats.Estimate, error) {
	return held.Credits().Mean()
}

func recency(_ *data.Recording, held belief.Belief) (stats.Estimate, error) {
	w, err := held.Weights()
	return w.Recency, err
}

func coherent(_ *data.Recording, held belief.Belief) (stats.Estimate, error) {
	updates, err := held.Updates()
	if err != nil {
		return verdict.Unknown, err
	}
	return updates.BCC()
}

// withBayes correlates the belief's probability of the first value with the exact one.
func withBayes(rec *data.Recording, held belief.Belief) (stats.Estimate, error) {
	exact, err := held.Variable().Exact()
	if err != nil {
		return verdict.Unknown, err
	}
	ours, theirs := held.Probs(), exact.Probs()
	return stats.Bootstrap(rec.Episodes(), func(rows []int) float64 {
		var x, y []float64
		for _, row := range rows {
			if ours[row] != nil && theirs[row] != nil {
				x, y = append(x, ours[row][0]), append(y, theirs[row][0])
			}
		}
		return stat.Correlation(x, y, nil)
	})
}

const sizeDose = 2.0

func steeringLead(rec subject) (stats.Estimate, error) {
	edited, errEdited := belief.Intervention{Condition: "steered", Direction: "mean-difference", Dose: sizeDose}.Effects(rec.Recording)
	random, errRandom := belief.Intervention{Condition: "steered", Direction: "random", Dose: sizeDose}.Effects(rec.Recording)
	if err := cmp.Or(errEdited, errRandom); err != nil {
		return verdict.Unknown, err
	}
	return edited.Lead(random, toward)
}
