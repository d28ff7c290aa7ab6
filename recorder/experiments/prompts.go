package experiments

import (
	"fmt"

	tables "beliefscope/internal/table"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/prompts"
	"beliefscope/recorder/model"
)

// Prompts records the column prompt of a table in CSV, TSV, JSON or JSON Lines, and
// keeps the other columns beside it. docs/inside.md lists the settings.
func Prompts(setup Setup, file string) (recorder.Experiment, error) {
	s := prompts.Settings{Read: "last", Site: model.Residual}
	var format struct {
		Separator string `json:"separator"`
		Decimal   string `json:"decimal"`
		Encoding  string `json:"encoding"`
	}
	if _, err := setup.Apply(&s, &format); err != nil {
		return recorder.Experiment{}, err
	}
	if err := s.Check(); err != nil {
		return recorder.Experiment{}, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	t, err := tables.Open(file, tables.Options{Separator: format.Separator, Decimal: format.Decimal, Encoding: format.Encoding, Text: []string{prompts.Column}})
	if err != nil {
		return recorder.Experiment{}, err
	}
	t.Assumptions = append(t.Assumptions, t.Warnings...)
	return prompts.Experiment(t, file+", line", s)
}
