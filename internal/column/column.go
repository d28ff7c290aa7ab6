// Package column reads the columns of a gota frame without rounding or panics.
package column

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"

	"beliefscope/internal/suggest"
)

// Get returns a copy of the named column, or the frame's own error.
func Get(df dataframe.DataFrame, name string) (series.Series, error) {
	if df.Err != nil {
		return series.Series{}, df.Err
	}
	if !slices.Contains(df.Names(), name) {
		return series.Series{}, fmt.Errorf("the frame has no column %q; %s", name, suggest.Among(name, df.Names()))
	}
	return df.Col(name), nil
}

// Numbers returns a column of numbers or booleans, with NaN where a value is missing.
func Numbers(df dataframe.DataFrame, name string) ([]float64, error) {
	s, err := Get(df, name)
	if err != nil {
		return nil, err
	}
	if s.Type() == series.String {
		return nil, fmt.Errorf("column %q holds text, where numbers are needed", name)
	}
	return s.Float(), nil
}

// Text returns a value in full, and "" if it is missing.
func Text(e series.Element) string {
	switch {
	case e.IsNA():
		return ""
	case e.Type() != series.Float:
		return e.String()
	}
	v := e.Float()
	if size := math.Abs(v); size == 0 || size >= 1e-4 && size < 1e15 {
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return strconv.FormatFloat(v, 'g', -1, 64)
}

// Brief is Text for a reader: fractions keep four significant digits.
func Brief(e series.Element) string {
	if e.IsNA() || e.Type() != series.Float {
		return Text(e)
	}
	return Number(e.Float())
}

// Number writes v for a reader, to four significant digits or as a whole number.
func Number(v float64) string {
	if math.Abs(v) >= 1000 && math.Abs(v) < 1e15 {
		return strconv.FormatFloat(v, 'f', 0, 64)
	}
	return strconv.FormatFloat(v, 'g', 4, 64)
}
