package data

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"beliefscope/internal/version"
)

var standardColumns = []Column{
	{Name: "id", Type: Int, Description: "Stable row id: 1,000,000 times the episode, plus the row's place in it"},
	{Name: "episode", Type: Int, Description: "The episode; folds and intervals never split one"},
	{Name: "step", Type: Int, Description: "The step within the episode"},
}

// prepared returns m as a new, empty recording holds it.
func (m Manifest) prepared() (Manifest, error) {
	m.Format, m.Status, m.Recorded, m.Rows, m.Packed = format, StatusPartial, 0, 0, nil
	m.Version = version.String()
	m.StateType = cmp.Or(m.StateType, BF16)
	m.LayerMeaning = cmp.Or(m.LayerMeaning, defaultLayerMeaning)
	if m.StateType == Int8 {
		return m, errors.New("only Pack stores int8; record as bf16 or f32")
	}
	if m.Shard.Count <= 1 {
		m.Shard = Shard{}
	}
	columns := slices.Clone(standardColumns)
	for _, c := range m.Columns {
		if i := columnIndex(standardColumns, c.Name); i >= 0 {
			columns[i] = c
		} else {
			columns = append(columns, c)
		}
	}
	m.Columns = columns

	// A trip through JSON makes a deep copy that compares equal to the saved one.
	text, err := json.Marshal(m)
	if err != nil {
		return m, fmt.Errorf("the settings cannot be saved as JSON: %w", err)
	}
	var saved Manifest
	if err := json.Unmarshal(text, &saved); err != nil {
		return m, err
	}
	saved.dropPaths()
	return saved, saved.validate()
}

func columnIndex(columns []Column, name string) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
}

// absolutePath matches a word of a shell command that is an absolute path.
var absolutePath = regexp.MustCompile(`(^|[\s=])('(?:[\w-]+=)?/[^']*'|"(?:[\w-]+=)?/[^"]*"|/\S+)`)

// dropPaths cuts absolute paths down to their last element: a recording is
// shared, and must not tell of the machine that made it.
func (m *Manifest) dropPaths() {
	for _, name := range []*string{&m.Model.Name, &m.Model.Adapter} {
		if filepath.IsAbs(*name) {
			*name = filepath.Base(*name)
		}
	}
	m.Command = absolutePath.ReplaceAllStringFunc(m.Command, func(word string) string {
		before, path, _ := strings.Cut(word, "/")
		end := len(strings.TrimRight(path, `'"`))
		return before + filepath.Base(path[:end]) + path[end:]
	})
	withoutPaths(m.Settings)
}

func withoutPaths(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			v[key] = withoutPaths(v[key])
		}
	case []any:
		for i := range v {
			v[i] = withoutPaths(v[i])
		}
	case string:
		// Text such as "/no_think" is no path: a path's folder exists.
		if dir := filepath.Dir(v); filepath.IsAbs(v) && dir != "/" {
			if _, err := os.Stat(dir); err == nil {
				return filepath.Base(v)
			}
		}
	}
	return value
}

// differences lists the settings in which b departs from a. Progress, the
// command and the wording of descriptions are not settings.
func differences(a, b Manifest) []string {
	left, right := a.settings(), b.settings()
	if a.Wording != b.Wording && a.Wording != "" && b.Wording != "" {
		left["wording of the questions"], right["wording of the questions"] = a.Wording, b.Wording
	}
	// A file is known by its content, whatever it is called.
	for role, other := range b.Inputs {
		if kept, ok := a.Inputs[role]; ok {
			left["checksum of the "+role+" file"], _ = splitAttached(kept)
			right["checksum of the "+role+" file"], _ = splitAttached(other)
		}
		if key := "setting " + role; left[key] != `""` {
			delete(left, key)
			delete(right, key)
		}
	}
	for key := range right {
		left[key] = cmp.Or(left[key], "absent")
	}
	var found []string
	for _, key := range sortedKeys(left) {
		if other := cmp.Or(right[key], "absent"); other != left[key] {
			found = append(found, fmt.Sprintf("%s is %s, not %s", key, clip(left[key]), clip(other)))
		}
	}
	return found
}

// settings flattens what must agree between the parts of one recording.
func (m Manifest) settings() map[string]string {
	flat := map[string]string{}
	set := func(key string, value any) {
		var buf bytes.Buffer
		encoder := json.NewEncoder(&buf)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(value) // a manifest has been through JSON already
		flat[key] = strings.TrimSpace(buf.String())
	}
	set("experiment", m.Experiment)
	set("seed", m.Seed)
	set("source", m.Source)
	set("episodes", m.Episodes)
	set("state type", m.StateType)
	for field, value := range reflect.ValueOf(m.Model).Fields() {
		set("model "+strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"), value.Interface())
	}
	flat["shard"] = m.Shard.String()
	for key, value := range m.Settings {
		if value != nil && value != false { // an option that is off is the same as one that is absent
			set("setting "+key, value)
		}
	}
	for _, c := range m.Columns {
		flat["type of column "+c.Name] = string(c.Type)
		if len(c.Levels) > 0 {
			set("order of levels in column "+c.Name, c.Levels)
		}
	}
	for _, r := range m.Reads {
		set("read "+r.Name, []any{r.Site, r.Position, r.Width})
		set("list of layers in read "+r.Name, r.Layers)
	}
	return flat
}

// String returns "I/N", or "the whole run".
func (s Shard) String() string {
	if s.Count <= 1 {
		return "the whole run"
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}
