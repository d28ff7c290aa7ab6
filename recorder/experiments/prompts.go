package experiments

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	tables "beliefscope/internal/table"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/prompts"
	"beliefscope/recorder/model"
)

// Prompts records the column prompt of a table in CSV, TSV, JSON or JSON Lines, as text
// or as lists of messages, and keeps the other columns beside it. docs/inside.md lists the settings.
func Prompts(setup Setup, file string) (recorder.Experiment, error) {
	s := prompts.Settings{Read: "last", Site: model.Residual}
	var format struct {
		Separator string `json:"separator"`
		Decimal   string `json:"decimal"`
		Encoding  string `json:"encoding"`
		Text      string `json:"text"`
		Unfold    string `json:"unfold"`
	}
	if _, err := setup.Apply(&s, &format); err != nil {
		return recorder.Experiment{}, err
	}
	if err := s.Check(); err != nil {
		return recorder.Experiment{}, fmt.Errorf("%w: %w", ErrSetting, err)
	}
	t, err := tables.Open(tables.Options{
		Separator: format.Separator, Decimal: format.Decimal, Encoding: format.Encoding, Unfold: format.Unfold,
		Text: append(strings.Split(format.Text, ","), prompts.Columns...), Tokens: true,
	}, file)
	if err != nil {
		return recorder.Experiment{}, errors.New(withSettings(err.Error()))
	}
	for name := range strings.SplitSeq(format.Text, ",") {
		if _, err := t.Column(name); err != nil && name != "" {
			return recorder.Experiment{}, fmt.Errorf("%w: text: %s has %w", ErrSetting, file, err)
		}
	}
	for _, warning := range t.Warnings {
		t.Assumef("%s", withSettings(warning))
	}
	e, err := prompts.Experiment(t, file+", line", s)
	if err != nil {
		return e, errors.New(withSettings(err.Error()))
	}
	return e, nil
}

var tableOption = regexp.MustCompile(`Options\.([A-Z][a-z]+) ?`)

// withSettings rewrites a message about a table: where it says Options.Text "x", it says --set text="x".
func withSettings(message string) string {
	return tableOption.ReplaceAllStringFunc(message, func(option string) string {
		return "--set " + strings.ToLower(strings.Replace(strings.TrimPrefix(option, "Options."), " ", "=", 1))
	})
}
