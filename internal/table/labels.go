package table

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"beliefscope/internal/list"
)

// Label spells a value so that 3 and 3.0 are the same, and a missing one is "".
func Label(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case string:
		return v
	case float64:
		if math.IsNaN(v) {
			return ""
		}
		return strconv.FormatFloat(v, 'f', -1, 64)
	}
	return fmt.Sprint(value)
}

// Labels gives the [Label] of each value.
func (c Column) Labels() []string { return list.Map(c.Values, Label) }

// AsText returns the column's labels as a column of that name.
func (c Column) AsText(name string) Column {
	text := Column{Name: name, Type: String, Values: make([]any, len(c.Values))}
	for row, value := range c.Values {
		if label := Label(value); label != "" || value == "" {
			text.Values[row] = label
		}
	}
	return text
}

// Distinct counts the different values.
func Distinct[T cmp.Ordered](values []T) int {
	return len(slices.Compact(slices.Sorted(slices.Values(values))))
}

// tidyLabels takes off what a model's answer is wrapped in, whatever the file's format.
func (t *Table) tidyLabels() {
	for i, c := range t.Columns {
		switch {
		case t.options.isText(c.Name):
		case c.Type == Floats || c.Type == Strings:
			t.Columns[i] = c.unbracketed()
		case c.Type != String:
		case slices.ContainsFunc(c.Labels(), objectList.MatchString):
			t.Warnf("column %q holds lists of objects, which were kept as text; Options.Unfold %[1]q makes a row of each", c.Name)
		case !strings.Contains(strings.ToLower(c.Name), "token"):
			t.trim(c)
		}
	}
}

// unbracketed reads a column in which no list has two items, such as the moves [3] and [7], as those items.
func (c Column) unbracketed() Column {
	items := Column{c.Name, Int, make([]any, len(c.Values))}
	for row, value := range c.Values {
		numbers, _ := value.([]float64)
		texts, _ := value.([]string)
		switch {
		case len(numbers)+len(texts) > 1:
			return c
		case len(texts) == 1:
			items.Type, items.Values[row] = String, texts[0]
		case len(numbers) == 0 || math.IsNaN(numbers[0]):
		case numbers[0] == float64(int(numbers[0])):
			items.Values[row] = int(numbers[0])
		default:
			items.Values[row] = numbers[0]
		}
	}
	if !filled(items.Values) {
		return c
	}
	items.widen()
	return items
}

// maxLabel is the length past which a text in JSON is prose, and stays as it is.
const maxLabel = 80

// trim removes the spaces and line ends around text. One space before a word may be
// part of a token. It stays if the options say so, or if it was quoted on purpose and
// is not all that tells two values apart.
func (t *Table) trim(c Column) {
	labels := c.Labels()
	ends, both := make([]string, len(labels)), make([]string, len(labels))
	for row, text := range labels {
		ends[row], both[row] = strings.TrimRightFunc(text, unicode.IsSpace), strings.TrimSpace(text)
	}
	if slices.Equal(labels, both) {
		return
	}
	keepSpace, first := t.options.Tokens || !t.delimited && Distinct(ends) == Distinct(both), -1
	for row, text := range labels {
		trimmed := both[row]
		if keepSpace && trimmed != "" && ends[row] == " "+trimmed && !strings.HasSuffix(text, " ") {
			trimmed = ends[row]
		}
		if trimmed == text || !t.delimited && (trimmed == "" || len(text) > maxLabel) {
			continue
		}
		if c.Values[row] = trimmed; trimmed == "" {
			c.Values[row] = nil
		}
		if first < 0 {
			first = row
		}
	}
	if first >= 0 {
		t.Warnf("spaces around the text of column %q were removed (first on %s); Options.Text %[1]q keeps them", c.Name, t.Place(first))
	}
}
