package table

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// pythonToken matches what Python prints otherwise than JSON: a wrapped number, a
// string, a bare key, a constant, or the line end that NumPy puts between objects.
var pythonToken = regexp.MustCompile(wrapped.String() + `|(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[\w.+-]+\s*:|\b(?:None|nan|NaN|True|False)\b|\}\s+\{`)

// AsJSON respells a list or an object that Python printed into a cell. JSON stays as it is.
func AsJSON(text string) string {
	if json.Valid([]byte(text)) {
		return text
	}
	return pythonToken.ReplaceAllStringFunc(text, func(token string) string {
		if token[0] == '\'' || token[0] == '"' {
			return requote(token)
		}
		if key, isKey := strings.CutSuffix(token, ":"); isKey {
			return strconv.Quote(strings.TrimSpace(key)) + ":"
		}
		switch token = bare(token); {
		case token[0] == '}':
			return "},{"
		case IsMissing(token):
			return "null"
		}
		if numbers, ok := parseNumberList(token); ok {
			return jsonText(numbers)
		} else if n, ok := Number(token); ok {
			return jsonText(n)
		}
		return strings.ToLower(token)
	})
}

// requote turns a Python string into a JSON one.
func requote(token string) string {
	if token[0] == '"' && json.Valid([]byte(token)) {
		return token
	}
	var text strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		r, _, tail, err := strconv.UnquoteChar(rest, token[0])
		if err != nil {
			return token // which the parser then refuses
		}
		text.WriteRune(r)
		rest = tail
	}
	quoted, _ := json.Marshal(text.String()) // a string always marshals
	return string(quoted)
}

// Object returns the keys of an object in a cell, as JSON or Python prints it, and their values as text.
func Object(text string) (keys, values []string, ok bool) {
	parsed, _ := new(Table).newJSONReader(AsJSON(text)).value(0)
	o, ok := parsed.(*object)
	if !ok {
		return nil, nil, false
	}
	for _, key := range o.keys {
		values = append(values, jsonText(o.values[key]))
	}
	return o.keys, values, true
}
