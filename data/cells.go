package data

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
)

// A cell is one value of one row, kept as JSON text until someone asks for its
// column. Opening a recording therefore only finds where cells begin and end.
type cell []byte

func (c cell) missing() bool { return len(c) == 0 || string(c) == "null" }

// decode returns nil, or an int, float64, bool, string, []float64 or []string.
func (c cell) decode(typ Type) (any, error) {
	if c.missing() {
		return nil, nil
	}
	switch typ {
	case Int:
		return strconv.Atoi(string(c))
	case Float:
		return c.float()
	case Bool:
		return strconv.ParseBool(string(c))
	case String:
		return c.text()
	case Floats:
		return c.floats()
	default:
		var list []string
		err := json.Unmarshal(c, &list)
		return list, err
	}
}

func (c cell) float() (float64, error) {
	if c.missing() {
		return math.NaN(), nil
	}
	return strconv.ParseFloat(string(c), 64)
}

func (c cell) text() (string, error) {
	if len(c) >= 2 && c[0] == '"' && bytes.IndexByte(c, '\\') < 0 {
		return string(c[1 : len(c)-1]), nil
	}
	var s string
	err := json.Unmarshal(c, &s)
	return s, err
}

func (c cell) floats() ([]float64, error) {
	if c[0] != '[' || c[len(c)-1] != ']' {
		return nil, errors.New("not a list")
	}
	inside := bytes.TrimSpace(c[1 : len(c)-1])
	list := make([]float64, 0, bytes.Count(inside, []byte(","))+1)
	if len(inside) == 0 {
		return list, nil
	}
	for item := range bytes.SplitSeq(inside, []byte(",")) {
		f, err := cell(bytes.TrimSpace(item)).float()
		if err != nil {
			return nil, err
		}
		list = append(list, f)
	}
	return list, nil
}

// splitter cuts lines of JSON into one cell per column.
type splitter struct {
	columns []Column
	keys    [][]byte // `{"first":`, `,"second":` and so on
}

func newSplitter(columns []Column) splitter {
	s := splitter{columns: columns}
	opening := byte('{')
	for _, c := range columns {
		s.keys = append(s.keys, append(appendString([]byte{opening}, c.Name), ':'))
		opening = ','
	}
	return s
}

// split cuts a line. Lines as this package writes them take a quick path; any
// other spelling of a JSON object goes to encoding/json.
func (s splitter) split(line []byte) ([]cell, error) {
	cells := make([]cell, len(s.columns))
	if s.splitCompact(line, cells) {
		return cells, nil
	}
	var object map[string]json.RawMessage
	if err := json.Unmarshal(line, &object); err != nil {
		return nil, err
	}
	for i, c := range s.columns {
		cells[i] = cell(object[c.Name])
		delete(object, c.Name)
	}
	if len(object) > 0 {
		return nil, fmt.Errorf("column %q is not in the manifest", sortedKeys(object)[0])
	}
	return cells, nil
}

func (s splitter) splitCompact(line []byte, cells []cell) bool {
	for i, key := range s.keys {
		rest, ok := bytes.CutPrefix(line, key)
		n := valueLength(rest)
		if !ok || n == 0 {
			return false
		}
		cells[i], line = rest[:n], rest[n:]
	}
	return string(bytes.TrimSpace(line)) == "}"
}

// valueLength measures the JSON value that text starts with. It returns 0
// unless that is a scalar or a flat list, without spaces and followed by more.
func valueLength(text []byte) int {
	inList := false
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '[':
			if i > 0 {
				return 0
			}
			inList = true
		case ']':
			return i + 1
		case ',', '}':
			if !inList {
				return i
			}
		case '{', ' ', '\t', '\r':
			return 0
		}
	}
	return 0
}

// join is the reverse of split.
func (s splitter) join(dst []byte, cells []cell) []byte {
	for i, key := range s.keys {
		dst = append(dst, key...)
		if cells[i].missing() {
			dst = append(dst, "null"...)
		} else {
			dst = append(dst, cells[i]...)
		}
	}
	return append(dst, "}\n"...)
}
