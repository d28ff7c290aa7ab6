package frame

import (
	"fmt"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/internal/where"
)

// A Condition is a test of one column. Make it with [Is].
type Condition struct{ test where.Condition }

// Is compares a column with a value, by one of == != < <= > >=, or by "in"
// with a slice of values. A missing value passes none of these: test for one
// with Is(column, "==", nil), and for its absence with Is(column, "!=", nil).
func Is(column, comparison string, value any) Condition {
	return Condition{where.Condition{Column: column, Comparison: comparison, Value: value}}
}

// Filter returns the rows that pass every condition.
func Filter(df dataframe.DataFrame, conditions ...Condition) (dataframe.DataFrame, error) {
	rows, err := where.Rows(df, tests(conditions))
	if err != nil {
		return fail(err)
	}
	return takeRows(df, rows)
}

// Where is Filter for a recording. It returns a view, which keeps its states and
// can be probed. The conditions name the columns of rec.Frame(). If no row passes,
// the error matches [data.ErrNoRows].
func Where(rec *data.Recording, conditions ...Condition) (*data.Recording, error) {
	rows, err := where.Some(rec.Frame(), tests(conditions))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", rec.Name, err)
	}
	return rec.Subset(rows)
}

func tests(conditions []Condition) []where.Condition {
	return list.Map(conditions, func(c Condition) where.Condition { return c.test })
}
