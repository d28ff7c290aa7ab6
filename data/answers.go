package data

import (
	"fmt"
	"strings"

	"beliefscope/data/schema"
)

// Answers counts how often a question was asked, and how often its answer was missing or unreadable.
type Answers struct{ Asked, Missing int }

// Answers counts them for each question that a recorded model was asked, by the answer's column.
// An import has none: there, a gap may be a question that nobody asked.
func (r *Recording) Answers() map[string]Answers {
	if r.Manifest.Source == SourceImported {
		return nil
	}
	columns, counts := r.store.catalog.Columns, map[string]Answers{}
	for answer, c := range columns {
		// Where a question is put in some rows only, another column marks those.
		question := columnIndex(columns, "id")
		switch {
		case c.Name == schema.ActionProbs && r.Has(schema.Options):
			question = columnIndex(columns, schema.Options)
		case c.Name == "intent_margin" && r.Has(schema.FirstOption):
			question = columnIndex(columns, schema.FirstOption)
		case strings.HasSuffix(c.Name, schema.Stated) && columnIndex(columns, schema.Said) >= 0:
			question = columnIndex(columns, schema.Said)
		case c.Name != schema.ActionProbs && c.Name != "margin" && !strings.HasSuffix(c.Name, schema.Verbal):
			continue
		}
		var a Answers
		for row := range r.Len() {
			if r.cell(row, question).missing() {
				continue
			}
			if a.Asked++; r.cell(row, answer).missing() {
				a.Missing++
			}
		}
		if a.Asked > 0 {
			counts[c.Name] = a
		}
	}
	return counts
}

// unanswered warns of missing answers, but for stated ones, which are often unreadable.
func (r *Recording) unanswered() (warnings []string) {
	counts := r.Answers()
	for _, c := range r.store.catalog.Columns {
		if a := counts[c.Name]; a.Missing > 0 && !strings.HasSuffix(c.Name, schema.Stated) {
			warnings = append(warnings, fmt.Sprintf("%s: the model gave no answer in %d of %d rows of %s", r.Name, a.Missing, a.Asked, c.Name))
		}
	}
	return warnings
}
