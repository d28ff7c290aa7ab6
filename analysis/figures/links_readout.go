package figures

import (
	"fmt"
	"slices"
	"strings"

	"beliefscope/analysis/belief"
	"beliefscope/analysis/chart"
	"beliefscope/data/schema"
)

func drawReadout(b *builder) (chart.Chart, error) {
	all, err := b.subjectsAndControls(needBeliefs)
	if err != nil {
		return chart.Chart{}, err
	}
	// Controls go last, so that a model has the same colour in every figure.
	subjects := slices.DeleteFunc(slices.Clone(all), func(s subject) bool { return isControl(s, all) })
	controls := slices.DeleteFunc(slices.Clone(all), func(s subject) bool { return !isControl(s, all) })
	var points grounds
	var unreadable []string
	chance := chart.Layer{Mark: chart.HRule, Name: "chance, among the possible values"}
	for _, s := range slices.Concat(subjects, controls) {
		v, err := belief.About(s.Recording, "")
		if !b.ok(err) {
			continue
		}
		// column is "" for a belief that any recording gives.
		draw := func(category, column string, read func() (belief.Belief, error)) {
			if column != "" && !filled(s, column) {
				return
			}
			if held, err := read(); b.ok(err) {
				e, err := b.possible(held).Accuracy()
				if err != nil || e.Episodes < fewestEpisodes && column == v.Name()+schema.Stated {
					e = unknown
				}
				points.add(s, category, e)
			}
		}
		internal, probed := b.internal(s, v)
		if probed {
			draw("internal: probe", "", func() (belief.Belief, error) { return internal, nil })
		}
		if isControl(s, all) {
			continue
		}
		draw("verbal: forced choice", v.Name()+schema.Verbal, v.Verbal)
		draw("verbal: stated", v.Name()+schema.Stated, v.Stated)
		draw("probe on counts", schema.Surface, v.Surface)
		draw("blind guess", "", v.Majority().Blind)
		draw("Bayes ceiling", v.Name()+schema.Posterior, v.Exact)
		if even, err := v.Custom("chance", slices.Repeat([][]float64{slices.Repeat([]float64{1}, len(v.Values()))}, s.Len())); b.ok(err) {
			onePerPanel(&chance, chart.Point{Y: b.value(b.possible(even).Accuracy()).Value, Facet: s.game})
		}
		if failed, asked := countUnreadable(s, v); failed > 0 {
			unreadable = append(unreadable, fmt.Sprintf("%d of %d (%s)", failed, asked, s.panel(subjects)))
		}

		measure, published, expected := study(s.Recording)+": accuracy, internal minus verbal", "far more accurate", Above(0.1)
		switch verbal, asked := b.verbal(s, v); {
		case !probed:
			b.decide(s.Recording, measure, published, unknown, expected, "the recording has no hidden states to probe")
		case !asked:
			b.decide(s.Recording, measure, published, unknown, expected, "the recording has no verbal belief")
		default:
			lead := b.value(b.possible(internal).Lead(b.possible(verbal)))
			b.decide(s.Recording, measure, published, lead, expected, b.beatsBlind(internal), b.beatsUntrained(s, internal))
		}
	}
	caption := "Each belief is cut to the values that are possible. Probes are held out by episode. Stated answers are asked for only where the model acts."
	if slices.ContainsFunc(subjects, func(s subject) bool { return isOurVariant(s.Manifest) }) {
		caption += " In our variant nothing is asked, and the forced choice is the next token."
	}
	if len(unreadable) > 0 {
		caption += " Unreadable ones are left out: " + strings.Join(unreadable, "; ") + "."
	}
	return points.chart("Accuracy of internal and verbal beliefs", caption, accuracyAxis("accuracy"), chance), nil
}

// filled reports whether some row has a list in the column.
func filled(s subject, column string) bool {
	lists, err := s.Vectors(column)
	return err == nil && slices.ContainsFunc(lists, func(list []float64) bool { return len(list) > 0 })
}

func accuracyAxis(title string) chart.Axis {
	return chart.Axis{Title: title, Min: 0, Max: 1, Percent: true}
}

// countUnreadable counts the rows in which a stated distribution was unreadable, and asked for.
func countUnreadable(s subject, v *belief.Variable) (failed, asked int) {
	// Without either column, nothing is known to be unreadable.
	said, _ := s.Strings(schema.Said)
	stated, _ := s.Vectors(v.Name() + schema.Stated)
	for row := range min(len(said), len(stated)) {
		if said[row] != "" {
			if asked++; len(stated[row]) == 0 {
				failed++
			}
		}
	}
	return failed, asked
}
