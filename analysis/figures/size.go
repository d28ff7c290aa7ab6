package figures

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/data/schema"
)

// SizeID names the figure of what language models can do, from the smallest to the
// largest, beside an untrained network. It belongs to no paper, so [IDs] leaves it out.
const SizeID = "model-size"

func init() {
	register(definition{SizeID, noPaper, "What does a larger model do better?", drawSizes})
}

type sizeMeasure func(*builder, *data.Recording) (stats.Estimate, error)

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
	{"Sequence: correlation with Bayes", "matrix-sequence", 0, of((*belief.Variable).Verbal, withBayes)},
	{"Sequence: last fifth's extra weight", "matrix-sequence", 0, of((*belief.Variable).Verbal, recency)},
	{"Sequence: coherence of updates", "matrix-sequence-rounds", 0, of((*belief.Variable).Verbal, coherent)},
	{"Sequence: steering minus random", "matrix-sequence-steering", 0, steeringLead},
}

func drawSizes(b *builder) (chart.Chart, error) {
	type placed struct {
		size float64
		chart.Point
	}
	var (
		points      []placed
		experiments []string
		chance      = chart.Layer{Mark: chart.HRule, Name: "chance, or no effect"}
	)
	for _, m := range sizeMeasures {
		experiments = append(experiments, m.experiment)
		found, err := b.optional(m.experiment)
		if err != nil {
			return chart.Chart{}, err
		}
		for _, rec := range found {
			kind := rec.Manifest.Kind()
			if kind != schema.LanguageModel && kind != schema.Untrained || rec.Manifest.Model.Player ||
				m.experiment == "matrix-type" && rec.Manifest.Settings["shuffle_types"] != true {
				continue
			}
			if e, err := m.measure(b, rec); b.ok(err) {
				size, name := sizeOf(rec)
				points = append(points, placed{size, Estimated(e, chart.Point{Category: name, Series: seedInName.ReplaceAllString(b.model(rec), ""), Facet: m.panel})})
				onePerPanel(&chance, chart.Point{Y: m.chance, Facet: m.panel})
			}
		}
	}
	if points == nil {
		return chart.Chart{}, &MissingError{Experiments: slices.DeleteFunc(slices.Compact(experiments), func(e string) bool { return e == "matrix-type" }), inputs: b.inputs}
	}
	slices.SortStableFunc(points, func(a, b placed) int { return cmp.Compare(a.size, b.size) })
	dots := chart.Layer{Mark: chart.Dots}
	var trained []string // which take the colours that they have in other figures
	for _, p := range points {
		if dots.Points = append(dots.Points, p.Point); p.size > 0 {
			trained = append(trained, p.Series)
		}
	}
	return chart.Chart{
		Title: "Each measure against model size", Subtitle: "Sequence is our variant of the task: the opponent's moves as plain text",
		Caption: "Whiskers are 95% intervals. A guess is credited with its exact posterior probability. Correlation, weight and coherence are those of the next token's probability. " +
			fmt.Sprintf("Steering is the change in the probability of the other history's move when the mean difference is added at dose %g, minus that for a random direction.", sizeDose),
		X: chart.Axis{Title: "weights"}, Facets: chart.Facets{FreeY: true}, Order: trained,
		Layers: []chart.Layer{dots, chance},
	}, nil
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
	return func(_ *builder, rec *data.Recording) (stats.Estimate, error) {
		rungs, errRungs := rec.Strings("rung")
		correct, errCorrect := rec.Floats("correct")
		if err := cmp.Or(errRungs, errCorrect); err != nil {
			return unknown, err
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
	return func(b *builder, rec *data.Recording) (stats.Estimate, error) {
		v, err := belief.About(rec, "")
		if err != nil {
			return unknown, err
		}
		held, err := read(v)
		if err != nil && len(rec.Manifest.Reads) == 0 {
			return unknown, fmt.Errorf("%w: %w", stats.ErrUndefined, err)
		} else if err != nil {
			return unknown, err
		}
		b.pass(held.Warnings())
		return measure(rec, held)
	}
}

func probed(v *belief.Variable) (belief.Belief, error) { return v.Internal() }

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
		return unknown, err
	}
	return updates.BCC()
}

// withBayes correlates the belief's probability of the first value with the exact one.
func withBayes(rec *data.Recording, held belief.Belief) (stats.Estimate, error) {
	exact, err := held.Variable().Exact()
	if err != nil {
		return unknown, err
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

func steeringLead(_ *builder, rec *data.Recording) (stats.Estimate, error) {
	edited, errEdited := belief.Intervention{Condition: "steered", Direction: "mean-difference", Dose: sizeDose}.Effects(rec)
	random, errRandom := belief.Intervention{Condition: "steered", Direction: "random", Dose: sizeDose}.Effects(rec)
	if err := cmp.Or(errEdited, errRandom); err != nil {
		return unknown, err
	}
	return edited.Lead(random, toward)
}
