package table

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// textColumn is a column of a delimited file, before it has a type.
type textColumn struct {
	name  string
	cells []string
}

// survey is what a column's cells could be.
type survey struct {
	fits      [2]bool // whether every value is a number with each decimal mark
	differs   int     // a row that the two marks read differently, or -1
	numbers   int     // cells that are numbers with either mark, or codes
	strangers []int   // rows that are neither that nor missing
	codes     []int   // rows that are digits, but no number
}

func (c textColumn) survey() survey {
	s := survey{fits: [2]bool{true, true}, differs: -1}
	for row, text := range c.cells {
		if text = bare(text); IsMissing(text) || isInfinite(text) {
			continue
		}
		withPoint, withComma := parseNumber(text, point), parseNumber(text, comma)
		s.fits = [2]bool{s.fits[point] && withPoint != nil, s.fits[comma] && withComma != nil}
		switch {
		case withPoint != nil || withComma != nil:
			s.numbers++
			if s.differs < 0 && withPoint != withComma {
				s.differs = row
			}
		case isCode(text):
			s.numbers, s.codes = s.numbers+1, append(s.codes, row)
		default:
			s.strangers = append(s.strangers, row)
		}
	}
	return s
}

func (s survey) numeric() bool { return s.numbers > 0 && (s.fits[point] || s.fits[comma]) }

func (t *Table) typeColumns(columns []textColumn, separator byte) error {
	options := t.options
	if !slices.Contains([]string{"", ".", ","}, options.Decimal) {
		return fmt.Errorf(`the decimal mark must be "." or ",", not %q`, options.Decimal)
	}
	surveys := make([]survey, len(columns))
	var seen [2]bool // the marks that some column can only be read with
	units := 0
	for i, c := range columns {
		if options.isText(c.name) {
			continue
		}
		s := c.survey()
		if s.numeric() && s.fits[point] != s.fits[comma] {
			seen = [2]bool{seen[point] || s.fits[point], seen[comma] || s.fits[comma]}
		}
		if s.numbers > 1 && slices.Equal(s.strangers, []int{0}) {
			units++
		}
		surveys[i] = s
	}
	if units > 1 {
		return fmt.Errorf("line %d holds text above columns of numbers, like a row of units or a second header; delete it, or keep those columns as text with Options.Text", t.Lines[0])
	}
	if options.Decimal != "" {
		seen = [2]bool{options.Decimal == ".", options.Decimal == ","}
	}
	for i, c := range columns {
		switch s := surveys[i]; {
		case options.isText(c.name):
			t.Columns = append(t.Columns, c.convert(String, func(text string) any { return text }))
		case s.numeric():
			decimal, err := t.decimalMark(c, s, seen, separator)
			if err != nil {
				return err
			}
			t.Columns = append(t.Columns, t.numberColumn(c, decimal))
		default:
			t.Columns = append(t.Columns, t.otherColumn(c, s))
		}
	}
	return nil
}

// decimalMark settles values such as 1,234 by the rest of the file.
func (t *Table) decimalMark(c textColumn, s survey, seen [2]bool, separator byte) (mark, error) {
	if s.differs < 0 || !s.fits[comma] {
		return point, nil
	}
	example, line := strings.TrimSpace(c.cells[s.differs]), t.Lines[s.differs]
	switch {
	case !s.fits[point] || seen[comma] && !seen[point]:
		if separator == ',' {
			t.Assumef("column %q was read with decimal commas (line %d holds %s); if it is not numbers, import it as text", c.name, line, example)
		}
		return comma, nil
	case seen[point] && !seen[comma], separator != ';' && !strings.Contains(example, ","):
		return point, nil
	}
	return point, fmt.Errorf(`line %d, column %q: %s is ambiguous, as its mark may be a decimal or a thousands one; give Options.Decimal "." or Options.Decimal ","`, line, c.name, example)
}

// convert applies parse to every cell that is not empty.
func (c textColumn) convert(typ Type, parse func(string) any) Column {
	values := make([]any, len(c.cells))
	for row, text := range c.cells {
		if text != "" {
			values[row] = parse(text)
		}
	}
	return Column{c.name, typ, values}
}

func (t *Table) numberColumn(c textColumn, decimal mark) Column {
	column := c.convert(Int, func(text string) any { return parseNumber(bare(text), decimal) })
	column.widen()
	for row, text := range c.cells {
		if text = bare(text); isInfinite(text) || strings.HasPrefix(text, "#") {
			t.Warnf("line %d, column %q: %s was read as missing, as is any other infinity or spreadsheet error", t.Lines[row], c.name, text)
			break
		}
	}
	return column
}

// widen makes a column of numbers Float if any of them is.
func (c *Column) widen() {
	if !slices.ContainsFunc(c.Values, func(v any) bool { _, isFloat := v.(float64); return isFloat }) {
		return
	}
	c.Type = Float
	for row, v := range c.Values {
		if v != nil {
			c.Values[row] = toFloat(v)
		}
	}
}

// otherTypes are tried in turn on a column that is not numbers.
var otherTypes = []struct {
	typ   Type
	parse func(string) (any, bool)
}{
	{Bool, func(text string) (any, bool) {
		isTrue := strings.EqualFold(text, "true")
		return isTrue, isTrue || strings.EqualFold(text, "false")
	}},
	{Floats, func(text string) (any, bool) { return parseNumberList(text) }},
	{Strings, func(text string) (any, bool) {
		var list []string
		err := json.Unmarshal([]byte(text), &list)
		return list, err == nil
	}},
}

func (c textColumn) parseAll(parse func(string) (any, bool)) (values []any, ok bool) {
	values = make([]any, len(c.cells))
	for row, text := range c.cells {
		if text = bare(text); !IsMissing(text) {
			if values[row], ok = parse(text); !ok {
				return nil, false
			}
		}
	}
	return values, ok
}

// evenWidth reports whether the cells are equally long, as numbers padded with zeros are.
func (c textColumn) evenWidth() bool {
	return !slices.ContainsFunc(c.cells, func(text string) bool { return text != "" && len(text) != len(c.cells[0]) })
}

func (t *Table) otherColumn(c textColumn, s survey) Column {
	for _, other := range otherTypes {
		if values, ok := c.parseAll(other.parse); ok {
			return Column{c.name, other.typ, values}
		}
	}
	switch {
	case len(s.strangers) > 0 && s.numbers >= len(s.strangers):
		row := s.strangers[0]
		t.Warnf("column %q is mostly numbers, but was read as text because line %d holds %.40q", c.name, t.Lines[row], c.cells[row])
	case len(s.strangers) == 0 && s.codes != nil && 2*len(s.codes) < s.numbers && !c.evenWidth():
		row := s.codes[0]
		t.Warnf("column %q is mostly numbers, but was read as text because line %d holds the code %.40q; correct it if it is a number", c.name, t.Lines[row], c.cells[row])
	case len(s.strangers) == 0 && s.numbers > 0 && s.codes == nil:
		t.Warnf("column %q was read as text because it mixes decimal points and decimal commas", c.name)
	}
	return c.convert(String, func(text string) any { return norm.NFC.String(text) })
}
