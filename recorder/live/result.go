package live

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/analysis/chart"
)

// Result is what was found inside a model. show.Value shows all of it.
type Result struct {
	frame    dataframe.DataFrame
	charts   []chart.Chart
	summary  string
	warnings []string
}

// Frame holds the numbers. Each call that makes a Result names its columns.
func (r Result) Frame() dataframe.DataFrame { return r.frame }

// Chart is the main picture.
func (r Result) Chart() chart.Chart {
	if len(r.charts) == 0 {
		return chart.Chart{}
	}
	return r.charts[0]
}

// Charts are any further pictures.
func (r Result) Charts() []chart.Chart { return slices.Clone(r.charts[min(1, len(r.charts)):]) }

// Summary says in words what was found, if the pictures do not.
func (r Result) Summary() string { return r.summary }

// Warnings lists what may mislead.
func (r Result) Warnings() []string { return slices.Clone(r.warnings) }

// mostRows is the most points that a chart draws.
const mostRows = 200_000

func checkRows(rows int) error {
	if rows > mostRows {
		return fmt.Errorf("the result would have %d numbers, and the limit is %d: ask for fewer with live.Layers or live.At, or read them as states with Ask", rows, mostRows)
	}
	return nil
}

// sheet collects a frame row by row. Its values are ints, float64s, bools and strings.
type sheet struct {
	names   []string
	columns [][]any
}

func newSheet(names ...string) *sheet { return &sheet{names, make([][]any, len(names))} }

func (s *sheet) add(row ...any) {
	for i, value := range row {
		s.columns[i] = append(s.columns[i], value)
	}
}

func (s *sheet) frame() dataframe.DataFrame {
	columns := make([]series.Series, len(s.names))
	for i, values := range s.columns {
		kind := series.String
		switch values[0].(type) {
		case int:
			kind = series.Int
		case float64:
			kind = series.Float
		case bool:
			kind = series.Bool
		}
		columns[i] = series.New(values, kind, s.names[i])
	}
	return dataframe.New(columns...)
}

// subject names the model under a chart's title, and says so if it is no language model.
func (m Model) subject() string {
	switch info := m.Info(); {
	case info.Untrained:
		return info.Name + ", an untrained control"
	case info.PlayerOf != "":
		return info.Name + ", a trained player and no language model"
	default:
		return info.Name
	}
}

// brief quotes a token, so that its spaces show, and cuts it to n letters.
func brief(text string, n int) string {
	if letters := []rune(text); len(letters) > n {
		text = string(letters[:n-1]) + "…"
	}
	return strconv.QuoteToGraphic(text)
}

// tokenName is a token's label on an axis.
func tokenName(index int, text string) string { return fmt.Sprintf("%d %s", index, brief(text, 18)) }
