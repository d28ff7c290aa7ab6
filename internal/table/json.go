package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"beliefscope/internal/delimited"
)

// object is a JSON object that remembers the order of its keys, and its line.
type object struct {
	keys   []string
	values map[string]any
	line   int
}

// MarshalJSON spells an object inside a list, which is kept as text.
func (o *object) MarshalJSON() ([]byte, error) { return json.Marshal(o.values) }

// at returns the value under a key, or under a path of keys with dots.
func (o *object) at(path string) any {
	key, rest, _ := strings.Cut(path, ".")
	if inner, ok := o.values[key].(*object); ok && o.values[path] == nil {
		return inner.at(rest)
	}
	return o.values[path]
}

type jsonReader struct {
	*json.Decoder
	text          string
	counted, line int // text[counted] is on this line
}

const maxDepth = 32

func (r *jsonReader) lineNow() int {
	offset := min(int(r.InputOffset()), len(r.text))
	r.line += strings.Count(r.text[r.counted:offset], "\n")
	r.counted = offset
	return r.line
}

// value reads nil, a bool, json.Number, string, []any or *object.
func (r *jsonReader) value(depth int) (any, error) {
	token, err := r.Token()
	delimiter, nested := token.(json.Delim)
	if err != nil || !nested {
		return token, err
	}
	if depth == maxDepth {
		return nil, fmt.Errorf("values are nested past the limit of %d levels", maxDepth)
	}
	o, list := &object{values: map[string]any{}, line: r.lineNow()}, []any{}
	for r.More() {
		if delimiter == '{' {
			if token, err = r.Token(); err != nil {
				return nil, err
			}
		}
		item, err := r.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if key, keyed := token.(string); !keyed {
			list = append(list, item)
		} else if _, repeated := o.values[key]; repeated {
			return nil, fmt.Errorf("key %.60q is repeated", key)
		} else {
			o.keys, o.values[key] = append(o.keys, key), item
		}
	}
	if _, err := r.Token(); err != nil || delimiter == '[' {
		return list, err
	}
	return o, nil
}

// withoutNaN turns the NaN and Infinity that Python writes into null.
func (t *Table) withoutNaN(text string) string {
	var out strings.Builder
	copied, inString, warned := 0, false, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && (c == 'N' || c == 'I' || c == '-'):
			for _, word := range []string{"NaN", "Infinity", "-Infinity"} {
				if !strings.HasPrefix(text[i:], word) {
					continue
				}
				if word != "NaN" && !warned {
					t.Warnf("line %d: %s was read as missing, as is any other infinity", 1+strings.Count(text[:i], "\n"), word)
					warned = true
				}
				out.WriteString(text[copied:i] + "null")
				copied = i + len(word)
				i = copied - 1
				break
			}
		}
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

func (t *Table) newJSONReader(text string) *jsonReader {
	text = t.withoutNaN(text)
	r := &jsonReader{Decoder: json.NewDecoder(strings.NewReader(text)), text: text, line: 1}
	r.UseNumber()
	return r
}

// tooLong reports, far faster than parsing does, whether a list, an object or the
// file itself has more items than a table may have rows.
func tooLong(text string) bool {
	var items [maxDepth + 1]int // by depth
	for i, depth, inString := 0, 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '[' || c == '{':
			depth = min(depth+1, maxDepth)
			items[depth] = 1
		case c == ']' || c == '}':
			depth = max(depth-1, 0)
		case c == ',' || c == '\n' && depth == 0:
			if items[depth]++; items[depth] > delimited.MaxRows {
				return true
			}
		}
	}
	return false
}

func (t *Table) readJSON(text string, isLines bool) error {
	if tooLong(text) {
		return delimited.ErrTooLong
	}
	r := t.newJSONReader(text)
	var rows []any
	for strings.TrimSpace(r.text[r.InputOffset():]) != "" {
		row, err := r.value(0)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("line %d: the JSON stops in the middle; the file is truncated", r.lineNow())
		} else if err != nil {
			return fmt.Errorf("line %d: not valid JSON for a table: %w", r.lineNow(), err)
		}
		rows = append(rows, row)
	}
	if list, isList := rows[0].([]any); len(rows) == 1 && isList {
		rows = list
	} else if o, isObject := rows[0].(*object); len(rows) == 1 && isObject && !isLines && !t.isRow(o) {
		var err error
		if rows, err = t.unwrap(o); err != nil {
			return err
		}
	}
	return t.addObjects(rows)
}

// isRow reports whether the options say that a file's only object is a row, and no wrapper of the rows.
func (t *Table) isRow(o *object) bool {
	outer, _, _ := strings.Cut(t.options.Unfold, ",")
	return isObjects(o.at(outer)) || slices.ContainsFunc(t.options.Text, func(name string) bool { return isObjects(o.at(name)) })
}

// addObjects makes a row of each object. Nested keys are joined with dots.
func (t *Table) addObjects(rows []any) error {
	index := map[string]int{}
	var nulls [][2]int // the column and row of each that is nested
	var add func(row int, prefix string, o *object) error
	add = func(row int, prefix string, o *object) error {
		for _, key := range o.keys {
			name, value := prefix+key, o.values[key]
			if inner, nested := value.(*object); nested {
				if err := add(row, name+".", inner); err != nil {
					return err
				}
				continue
			}
			if name == "" {
				name = "column_1" // the index, as pandas names it in CSV
			}
			if _, known := index[name]; !known {
				if err := CheckSize(len(rows), len(index)+1); err != nil {
					return err
				}
				index[name] = len(t.Columns)
				t.Columns = append(t.Columns, Column{Name: name, Values: make([]any, len(rows))})
			}
			values := t.Columns[index[name]].Values
			if values[row] != nil {
				return fmt.Errorf("line %d: two keys both give the column %.60q; rename one", o.line, name)
			}
			if values[row] = value; value == nil && prefix != "" {
				nulls = append(nulls, [2]int{index[name], row})
			}
		}
		return nil
	}
	for row, value := range rows {
		o, ok := value.(*object)
		if !ok {
			return fmt.Errorf(`row %d is %.40s, not an object; write each row as {"column": value, ...}`, row+1, jsonText(value))
		}
		t.Lines = append(t.Lines, o.line)
		if err := add(row, "", o); err != nil {
			return err
		}
	}
	for i := range t.Columns {
		t.typeJSON(&t.Columns[i])
	}
	for _, at := range nulls {
		if c := t.Columns[at[0]]; c.Type == Float {
			c.Values[at[1]] = math.NaN()
		}
	}
	return nil
}

func jsonText(value any) string {
	if s, ok := value.(string); ok {
		return s
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(text.String())
}

// fromJSON converts value to typ, or gives nil. Int stands for any number.
func fromJSON(value any, typ Type) any {
	switch v := value.(type) {
	case json.Number:
		if typ == Int {
			return parseNumber(string(v), point)
		}
	case bool:
		if typ == Bool {
			return v
		}
	case string:
		if typ == String {
			return v
		}
	case []any:
		return listFromJSON(v, typ)
	}
	return nil
}

func listFromJSON(list []any, typ Type) any {
	numbers, texts := []float64{}, []string{}
	for _, item := range list {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		} else if item == nil {
			numbers = append(numbers, math.NaN())
		} else if n := fromJSON(item, Int); n != nil {
			numbers = append(numbers, toFloat(n))
		}
	}
	switch {
	case typ == Floats && len(numbers) == len(list):
		return numbers
	case typ == Strings && len(texts) == len(list):
		return texts
	}
	return nil
}

// typeJSON gives a column the type that all its values have, or makes it text.
func (t *Table) typeJSON(c *Column) {
	fitted := 0 // the most rows that any type fits
	for _, c.Type = range []Type{String, Int, Bool, Floats, Strings} {
		misfit := slices.IndexFunc(c.Values, func(v any) bool { return v != nil && fromJSON(v, c.Type) == nil })
		if misfit < 0 {
			for row, v := range c.Values {
				c.Values[row] = fromJSON(v, c.Type)
			}
			c.widen()
			t.warnOfQuotedNumbers(*c)
			return
		}
		fitted = max(fitted, misfit)
	}
	if !slices.ContainsFunc(c.Values, isObjects) {
		t.Warnf("column %q was read as text, because no other type fits both the rest and %.40q on line %d", c.Name, jsonText(c.Values[fitted]), t.Lines[fitted])
	}
	c.Type = String
	for row, v := range c.Values {
		if v != nil {
			c.Values[row] = jsonText(v)
		}
	}
}

// warnOfQuotedNumbers tells of a column of strings that would all read as numbers.
func (t *Table) warnOfQuotedNumbers(c Column) {
	found := false
	for _, value := range c.Values {
		text, isText := value.(string)
		if value != nil && (!isText || parseNumber(bare(text), point) == nil) {
			return
		}
		found = found || isText
	}
	if found {
		t.Warnf("column %q holds numbers in quotes, so it was read as text; write them without quotes if they are quantities", c.Name)
	}
}
