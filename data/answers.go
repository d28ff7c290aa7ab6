package data

import (
	"fmt"
	"strings"

	"beliefscope/data/schema"
)

// unanswered counts, for each question that a recorded model was asked, the rows that lack its answer.
func (r *Recording) unanswered() (warnings []string) {
	if r.Manifest.Source == SourceImported { // there, a gap may be a question that nobody asked
		return nil
	}
	columns := r.store.catalog.Columns
	for answer, c := range columns {
		// Where a question is put in some rows only, another column marks those.
		question := columnIndex(columns, "id")
		switch {
		case c.Name == schema.ActionProbs && r.Has(schema.Options):
			question = columnIndex(columns, schema.Options)
		case c.Name == "intent_margin" && r.Has(schema.FirstOption):
			question = columnIndex(columns, schema.FirstOption)
		case c.Name != schema.ActionProbs && c.Name != "margin" && !strings.HasSuffix(c.Name, schema.Verbal):
			continue
		}
		asked, missing := 0, 0
		for row := range r.Len() {
			if r.cell(row, question).missing() {
				continue
			}
			if asked++; r.cell(row, answer).missing() {
				missing++
			}
		}
		if missing > 0 {
			warnings = append(warnings, fmt.Sprintf("%s: the model gave no answer in %d of %d rows of %s", r.Name, missing, asked, c.Name))
		}
	}
	return warnings
}
