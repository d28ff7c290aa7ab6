package data

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"unicode/utf8"
)

// appendValue appends value as JSON, checking that it has the column's type.
func appendValue(dst []byte, typ Type, value any) ([]byte, error) {
	v := reflect.ValueOf(value)
	for v.Kind() == reflect.Pointer {
		v = v.Elem()
	}
	switch {
	case !v.IsValid() || v.CanFloat() && math.IsNaN(v.Float()) || v.Kind() == reflect.Slice && v.IsNil():
		return append(dst, "null"...), nil
	case (typ == Int || typ == Float) && v.CanInt():
		return strconv.AppendInt(dst, v.Int(), 10), nil
	case (typ == Int || typ == Float) && v.CanUint() && v.Uint() <= math.MaxInt64:
		return strconv.AppendUint(dst, v.Uint(), 10), nil
	case typ == Float && v.CanFloat():
		if math.IsInf(v.Float(), 0) {
			return dst, fmt.Errorf("%v cannot be stored; use a finite number, or NaN for a missing one", v)
		}
		return appendFloat(dst, v.Float(), v.Type().Bits()), nil
	case typ == Bool && v.Kind() == reflect.Bool:
		return strconv.AppendBool(dst, v.Bool()), nil
	case typ == String && v.Kind() == reflect.String:
		return appendString(dst, v.String()), nil
	case (typ == Floats || typ == Strings) && (v.Kind() == reflect.Slice || v.Kind() == reflect.Array):
		return appendList(dst, typ, v)
	}
	return dst, fmt.Errorf("the column's type is %s, but the value is the %T %s", typ, value, clip(fmt.Sprint(value)))
}

func appendList(dst []byte, typ Type, list reflect.Value) ([]byte, error) {
	element := Float
	if typ == Strings {
		element = String
	}
	dst = append(dst, '[')
	for i := range list.Len() {
		if i > 0 {
			dst = append(dst, ',')
		}
		var err error
		if dst, err = appendValue(dst, element, list.Index(i).Interface()); err != nil {
			return dst, fmt.Errorf("element %d: %w", i, err)
		}
	}
	return append(dst, ']'), nil
}

// appendFloat appends the shortest text that reads back as exactly f.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if size := math.Abs(f); size != 0 && (size < 1e-6 || size >= 1e15) {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func appendString(dst []byte, s string) []byte {
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '"' || c == '\\' || c >= utf8.RuneSelf {
			escaped, _ := json.Marshal(s) // a string always marshals
			return append(dst, escaped...)
		}
	}
	return append(append(append(dst, '"'), s...), '"')
}
