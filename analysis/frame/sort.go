package frame

import (
	"slices"
	"strings"

	"github.com/go-gota/gota/dataframe"

	"beliefscope/internal/column"
)

// Sort orders the rows by the first key, then the second, and so on. A minus
// sign before a column's name, as in "-payoff", puts its largest values first.
// Ties keep their order.
func Sort(df dataframe.DataFrame, keys ...string) (dataframe.DataFrame, error) {
	ranks := make([]ranking, len(keys))
	for i, name := range keys {
		descending := false
		if !slices.Contains(df.Names(), name) {
			name, descending = strings.CutPrefix(name, "-")
		}
		s, err := column.Get(df, name)
		if err != nil {
			return fail(err)
		}
		if ranks[i] = rank(s); descending {
			ranks[i].reverse()
		}
	}
	return takeRows(df, order(df.Nrow(), ranks))
}
