package show

import (
	"bytes"
	"encoding"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"reflect"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"github.com/janpfeifer/gonb/gonbui/protocol"
)

// Keep saves a copy of a value for later cells, until the kernel restarts.
// [Kept] returns it. The value is a frame, a matrix, a chart, or any mix of
// numbers, text, slices, maps and structs whose fields are all exported.
func Keep(name string, value any) {
	if err := keep(name, value); err != nil {
		Check(fmt.Errorf("cannot keep %q: %w", name, err))
	}
}

// Kept returns the value that [Keep] saved under name. T is its type:
//
//	table := show.Kept[dataframe.DataFrame]("table")
func Kept[T any](name string) T { return Must(kept[T](name)) }

// keptColumn is a column of a frame, with nil for a missing value.
type keptColumn struct {
	Name   string
	Type   series.Type
	Values []any
}

// keptPath is in the folder that GoNB removes when it ends.
func keptPath(name string) (string, error) {
	dir := os.Getenv(protocol.GONB_TMP_DIR_ENV)
	if dir == "" {
		return "", errors.New("values are kept only in a notebook")
	}
	return filepath.Join(dir, "kept-"+url.PathEscape(name)+".gob"), nil
}

func keep(name string, value any) error {
	path, err := keptPath(name)
	if err != nil {
		return err
	}
	if v := reflect.ValueOf(value); !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return errors.New("it is nil")
	}
	kind := reflect.TypeOf(value)
	if df, ok := value.(dataframe.DataFrame); ok {
		if df.Err != nil {
			return df.Err
		}
		value = keptColumns(df)
	} else if hidden := hiddenPart(kind, map[reflect.Type]bool{}); hidden != nil {
		return fmt.Errorf("a %v has unexported fields, which would be lost. Keep a frame by itself, such as a result's Frame(). "+
			"For a recording or a fit, repeat the call, which is quick the second time", hidden)
	}
	var b bytes.Buffer
	encoder := gob.NewEncoder(&b)
	if err := errors.Join(encoder.Encode(kind.String()), encoder.Encode(value)); err != nil {
		return err
	}
	return os.WriteFile(path, b.Bytes(), 0o600)
}

func keptColumns(df dataframe.DataFrame) []keptColumn {
	var columns []keptColumn
	for _, name := range df.Names() {
		s := df.Col(name)
		c := keptColumn{Name: name, Type: s.Type(), Values: make([]any, s.Len())}
		for i := range c.Values {
			c.Values[i] = s.Val(i)
		}
		columns = append(columns, c)
	}
	return columns
}

// hiddenPart returns a struct within t of which gob would leave out a field, or nil.
func hiddenPart(t reflect.Type, seen map[reflect.Type]bool) reflect.Type {
	pointer := reflect.PointerTo(t)
	if seen[t] || pointer.Implements(reflect.TypeFor[encoding.BinaryMarshaler]()) || pointer.Implements(reflect.TypeFor[gob.GobEncoder]()) {
		return nil
	}
	seen[t] = true
	switch t.Kind() {
	case reflect.Map:
		if hidden := hiddenPart(t.Key(), seen); hidden != nil {
			return hidden
		}
		fallthrough
	case reflect.Pointer, reflect.Slice, reflect.Array:
		return hiddenPart(t.Elem(), seen)
	case reflect.Struct:
		for i := range t.NumField() {
			if !t.Field(i).IsExported() {
				return t
			}
			if hidden := hiddenPart(t.Field(i).Type, seen); hidden != nil {
				return hidden
			}
		}
	}
	return nil
}

func kept[T any](name string) (value T, err error) {
	path, err := keptPath(name)
	if err != nil {
		return value, err
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return value, fmt.Errorf("nothing is kept as %q: run the cell that calls show.Keep, and again after a restart", name)
	} else if err != nil {
		return value, err
	}
	decoder := gob.NewDecoder(bytes.NewReader(content))
	var kind string
	if err := decoder.Decode(&kind); err != nil {
		return value, fmt.Errorf("%q was not kept whole: %w", name, err)
	}
	if kind != reflect.TypeFor[T]().String() {
		return value, fmt.Errorf("%[1]q is a %[2]s: write show.Kept[%[2]s](%[1]q)", name, kind)
	}
	df, isFrame := any(&value).(*dataframe.DataFrame)
	if !isFrame {
		err = decoder.Decode(&value)
		return value, err
	}
	var columns []keptColumn
	if err := decoder.Decode(&columns); err != nil {
		return value, err
	}
	all := make([]series.Series, len(columns))
	for i, c := range columns {
		all[i] = series.New(c.Values, c.Type, c.Name)
	}
	*df = dataframe.New(all...)
	return value, df.Err
}
