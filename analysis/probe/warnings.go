package probe

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"beliefscope/analysis/stats"
	"beliefscope/internal/list"
)

// fewEpisodes is the count below which resampled intervals are unreliable.
const fewEpisodes = 30

// fewValues is the most whole numbers that are likely to be the codes of classes.
const fewValues = 10

// leakWarnings owns up to the leaky options.
func (c config) leakWarnings() (warnings []string) {
	for _, leak := range []struct {
		used bool
		what string
	}{
		{c.leakyFolds, "rows of one episode are on both sides of the split"},
		{c.leakyFeatures, "the features were picked before the split"},
		{c.leakyLayer, "the layer was picked on the held-out rows"},
		{c.leakyPenalty, "the penalty was picked on the held-out rows"},
	} {
		if leak.used {
			warnings = append(warnings, "Leaky on purpose: "+leak.what+", so this score is too high. Do not report it.")
		}
	}
	return warnings
}

// caveats are the warnings that hold of any result of a study of a recording.
func (s *study) caveats() []string {
	return slices.Concat(s.rec.Warnings(), s.remarks, s.leakWarnings())
}

// doubts says how a column may have been taken for something that it is not.
func (c column) doubts(t target, asked Kind) (warnings []string) {
	if c.labels == nil || c.levels != nil && !c.text {
		return nil
	}
	labels := c.distinct()
	whole := !slices.ContainsFunc(c.vectors, func(v []float64) bool { return v[0] != math.Trunc(v[0]) })
	if t.classes == nil && asked == "" && whole && len(labels) <= fewValues {
		return []string{fmt.Sprintf("%s was taken for a number, though it holds only %s. If those are classes, give probe.AsClasses().", t.name, strings.Join(labels, ", "))}
	}
	for _, pair := range c.twins() {
		warnings = append(warnings, fmt.Sprintf("%q and %q were taken for different classes. If they are one, spell them alike.", pair[0], pair[1]))
	}
	for _, label := range labels {
		if c.levels == nil && slices.Contains([]string{"NA", "N/A", "<NA>", "nan", "NaN", "None", "null"}, label) {
			warnings = append(warnings, fmt.Sprintf("%q was taken for a class. If it means a missing value, leave those rows out with frame.Where.", label))
		}
	}
	return warnings[:min(len(warnings), 3)]
}

// twins pairs the texts that differ only in case, or in the spaces and full stops around them.
func (c column) twins() (pairs [][2]string) {
	if !c.text {
		return nil
	}
	spelt := map[string]string{}
	for _, label := range c.distinct() {
		folded := strings.ToLower(strings.Trim(label, " ."))
		if other, seen := spelt[folded]; seen {
			pairs = append(pairs, [2]string{other, label})
		}
		spelt[folded] = label
	}
	return pairs
}

// warnings says what the controls and the target show to be wrong.
func (c *comparison) warnings() (warnings []string) {
	trivial := Chance
	if c.target.hard() {
		trivial = Majority
	}
	for _, control := range c.controls {
		switch beaten := control.Gain.Low > 0; {
		case control.Name == trivial && !beaten:
			warnings = append(warnings, fmt.Sprintf("The probe is not clearly better than %s (gain %v): there is no evidence here that it reads %s.",
				map[string]string{Chance: "always guessing the mean", Majority: "always guessing the commonest class"}[trivial], control.Gain, c.target.name))
		case control.Name == Surface && !beaten:
			warnings = append(warnings, fmt.Sprintf("The probe is no better than surface features (gain %v): it may only be reading back the prompt.", control.Gain))
		case control.Name == Ceiling && beaten:
			warnings = append(warnings, fmt.Sprintf("The probe beats the Bayes ceiling (by %v), which nothing can do from the evidence alone: look for a leak.", control.Gain))
		}
	}
	if n := len(list.Groups(c.episodes)); n < fewEpisodes {
		warnings = append(warnings, fmt.Sprintf("There are too few episodes (%d) to trust the intervals: aim for at least %d.", n, fewEpisodes))
	}
	if c.target.hard() {
		shares := columnMeans(c.target.values)
		top, classes := stats.ArgMax(shares), float64(len(c.target.present()))
		if shares[top] > (1+1/classes)/2 || shares[top] > 5/classes {
			warnings = append(warnings, fmt.Sprintf("The classes are lopsided: %.0f%% of rows are %q. Compare with the majority, or read the balanced accuracy.",
				100*shares[top], c.target.classes[top]))
		}
	}
	return warnings
}

// fitWarnings looks at the folds, the solver and the chosen input.
func (s *study) fitWarnings(c selection) (warnings []string, err error) {
	if s.target.hard() {
		var lone []string
		labels := s.target.labels()
		for _, rows := range list.Groups(labels) {
			if s.crossing([][]int{rows}) == 0 {
				lone = append(lone, s.target.classes[labels[rows[0]]])
			}
		}
		if lone != nil {
			warnings = append(warnings, fmt.Sprintf("%d of the classes, such as %q, lie in one fold only, and so are never learnt before they are tested.", len(lone), lone[0]))
		}
	}
	if slices.ContainsFunc(c.fits, fit.unconverged) {
		warnings = append(warnings, fmt.Sprintf("A fit did not converge within %d iterations, so its score may be off: allow more iterations, or use a larger l2.", s.iterations))
	}

	best := s.inputs[c.best()]
	x, err := best.load(s.rows)
	if err != nil {
		return nil, err
	}
	copies := list.Groups(rowHashes(x))
	if len(copies) == 1 {
		warnings = append(warnings, "The features are the same in every row, so the probe can only guess.")
	} else if n := s.crossing(copies); n > 0 && s.features == nil {
		warnings = append(warnings, fmt.Sprintf("Identical states cross folds: %d of %d rows have an exact copy in another fold, which the probe may recall rather than read.", n, x.Rows))
	}
	for _, layer := range best.layers {
		warning, err := s.rec.NormWarning(layer)
		if err != nil || warning != "" {
			return append(warnings, "At "+warning+"."), err
		}
	}
	return warnings, nil
}

func (f fit) unconverged() bool {
	return slices.ContainsFunc(f.Choices, func(c choice) bool { return !c.Model.Converged })
}
