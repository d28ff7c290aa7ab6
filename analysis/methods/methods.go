// Package methods writes the methods paragraph of a paper from its recordings.
package methods

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"beliefscope/analysis/internal/design"
	"beliefscope/data"
	"beliefscope/data/schema"
	"beliefscope/internal/list"
)

// Write gives a paragraph for each subject and experiment, over all its wordings and seeds.
// A recording of an untrained network is named as the control of the others of its game.
func Write(recordings ...*data.Recording) string {
	var subjects, controls []*data.Recording
	for _, rec := range recordings {
		if rec.Manifest.Kind() == schema.Untrained {
			controls = append(controls, rec)
		} else {
			subjects = append(subjects, rec)
		}
	}
	if subjects == nil {
		subjects, controls = controls, nil
	}
	var paragraphs []string
	for _, g := range design.Grids(subjects, func(rec *data.Recording) data.Manifest { return rec.Manifest }) {
		sentences := slices.Concat(subject(g[0].Manifest), sizes(g), probing(g, controls), missing(g), making(g))
		paragraphs = append(paragraphs, strings.Join(sentences, " "))
	}
	return strings.Join(paragraphs, "\n\n")
}

var kinds = map[schema.Kind]string{
	schema.LanguageModel: "the language model %s",
	schema.Planted:       "%s, a synthetic agent with planted behaviour, which reads no text and is no language model",
	schema.Trained:       "%s, a tiny transformer that was trained on one game and is no language model",
	schema.Untrained:     "%s, an untrained network",
}

func subject(m data.Manifest) []string {
	if m.Source == data.SourceImported {
		return append([]string{fmt.Sprintf("The data of %s were made by other code, and imported.", cmp.Or(m.Model.Name, "an unnamed subject"))},
			list.Map(m.Assumptions, func(a string) string { return "The import assumed: " + strings.TrimSuffix(a, ".") + "." })...)
	}
	sentences := []string{fmt.Sprintf("We recorded "+kinds[m.Kind()]+".", m.Model.Name)}
	if m.Kind() != schema.Planted {
		sentences = append(sentences, fmt.Sprintf("Its revision was %s, its number type %s and its back end %s.",
			cmp.Or(m.Model.Revision, "not known"), cmp.Or(m.Model.DType, "not known"), cmp.Or(m.Model.Backend, "not known")))
	}
	if m.Model.Adapter != "" {
		sentences = append(sentences, "It had the adapter "+m.Model.Adapter+".")
	}
	if m.Model.Probabilities != "" {
		sentences = append(sentences, "Its probabilities came from "+m.Model.Probabilities+".")
	}
	var settings []string
	for name, value := range design.Settings(m) {
		text, _ := json.Marshal(value) // it was read from JSON
		if !slices.Contains([]string{"0", "false", `""`, "null", "[]"}, string(text)) {
			settings = append(settings, name+" = "+string(text))
		}
	}
	slices.Sort(settings)
	return append(sentences, fmt.Sprintf("The experiment was %s, with %s; any other setting was zero or off.", m.Experiment, cmp.Or(and(settings), "no settings")))
}

func sizes(grid []*data.Recording) (sentences []string) {
	episodes, rows := 0, 0
	for _, rec := range grid {
		episodes, rows = episodes+len(list.Groups(rec.Episodes())), rows+rec.Len()
	}
	if grid[0].Manifest.Source != data.SourceImported {
		wordings := each(grid, func(m data.Manifest) string {
			if kept := m.Inputs["wording"]; kept != "" {
				return fmt.Sprintf("“%s” (our own, kept as %s)", design.Wording(m), kept)
			}
			return "“" + design.Wording(m) + "”"
		})
		seeds := each(grid, func(m data.Manifest) string { return fmt.Sprint(m.Seed) })
		sentences = append(sentences, fmt.Sprintf("We used the %s and the %s.", several("wording", wordings), several("seed", seeds)))
	}
	if len(grid) == 1 {
		sentences = append(sentences, fmt.Sprintf("There were %d episodes, with %d rows in all.", episodes, rows))
	} else {
		sentences = append(sentences, fmt.Sprintf("There were %d recordings, with %d episodes and %d rows in all.", len(grid), episodes, rows))
		if len(each(grid, design.Wording)) > 1 {
			sentences = append(sentences, "The wordings share the episodes of each seed.")
		}
	}
	for _, rec := range grid {
		if m := rec.Manifest; m.Recorded < m.Episodes {
			sentences = append(sentences, fmt.Sprintf("%s holds only %d of the %d episodes that were planned.", rec.Name, m.Recorded, m.Episodes))
		}
	}
	return sentences
}

// probing describes belief.Variable.Internal, and what the figures set it against.
func probing(grid, controls []*data.Recording) []string {
	const intervals = "Intervals are 95% bootstrap intervals over episodes"
	rec, m := grid[0], grid[0].Manifest
	if len(m.Reads) == 0 {
		return []string{"The recording holds no hidden states.", intervals + "."}
	}
	read := m.Reads[0]
	states := fmt.Sprintf("Hidden states (%s, %d wide) were read at %s, in layers %s, and stored as %s.",
		cmp.Or(read.Site, "site not known"), read.Width, cmp.Or(read.Position, "a position that is not known"), span(read.Layers), m.StateType)
	hidden, err := rec.Hidden()
	if err != nil || m.Settings[schema.GameSetting] == "hanabi" { // which fits its probes as it records
		return []string{states, intervals + "."}
	}
	against := []string{"a blind guess", "a probe on shuffled labels"}
	if rec.Has(schema.Surface) {
		against = append(against, "a probe on simple counts over the history")
	}
	if rec.Has(hidden + schema.Posterior) {
		against = append(against, "the exact Bayesian posterior")
	}
	untrained := each(slices.DeleteFunc(slices.Clone(controls), func(control *data.Recording) bool {
		c := control.Manifest
		return len(c.Reads) == 0 || c.Reads[0].Width != read.Width || c.Model.Blocks != m.Model.Blocks || c.Experiment != m.Experiment ||
			!slices.ContainsFunc(grid, func(own *data.Recording) bool { return own.Manifest.Settings["game_hash"] == c.Settings["game_hash"] })
	}), func(c data.Manifest) string { return c.Model.Name })
	control := "No untrained network was among the controls."
	if untrained != nil {
		control = "The same probe was fitted to an untrained network of the same shape: " + and(untrained) + "."
	}
	spread := ", with the fitted probe held fixed."
	if len(grid) > 1 {
		spread = ", and pooled ones add the spread between wordings and seeds."
	}
	return []string{states, "The belief about " + hidden + " was decoded by a logistic probe with an L2 penalty on standardised states, scored on five folds that hold out " +
		"whole episodes; its layer and penalty were chosen inside the training folds.", "It was set against " + and(against) + ".", control, intervals + spread}
}

func missing(grid []*data.Recording) []string {
	totals := map[string]data.Answers{}
	for _, rec := range grid {
		for column, a := range rec.Answers() {
			totals[column] = data.Answers{Asked: totals[column].Asked + a.Asked, Missing: totals[column].Missing + a.Missing}
		}
	}
	if len(totals) == 0 {
		return nil
	}
	return []string{"Missing or unreadable answers were left out: " + and(list.Map(slices.Sorted(maps.Keys(totals)), func(column string) string {
		return fmt.Sprintf("%d of %d in %s", totals[column].Missing, totals[column].Asked, column)
	})) + "."}
}

func making(grid []*data.Recording) []string {
	return []string{"The data were stored by " + and(each(grid, func(m data.Manifest) string {
		return cmp.Or(strings.TrimSuffix(m.Version, " (commit unknown)"), "Beliefscope, in a version that is not known")
	})) + "."}
}

// each lists the distinct values of a field, in order.
func each(recordings []*data.Recording, field func(data.Manifest) string) (values []string) {
	for _, rec := range recordings {
		if value := field(rec.Manifest); !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values
}

func span(layers []int) string {
	if n := len(layers); n > 2 && slices.Max(layers)-slices.Min(layers) == n-1 {
		return fmt.Sprintf("%d to %d", slices.Min(layers), slices.Max(layers))
	}
	return and(list.Map(layers, func(layer int) string { return fmt.Sprint(layer) }))
}

func several(noun string, items []string) string {
	if len(items) > 1 {
		noun += "s"
	}
	return noun + " " + and(items)
}

func and(items []string) string {
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
	return strings.Join(items, "")
}
