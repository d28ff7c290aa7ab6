package parquet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"beliefscope/internal/table"
)

// The files come from reference/import_files.py.

func TestReadsAsTheCSVDoes(t *testing.T) {
	got, errGot := table.Open(table.Options{}, "../testdata/pandas.parquet")
	want, errWant := table.Open(table.Options{}, "../testdata/pandas.csv")
	if errGot != nil || errWant != nil || !reflect.DeepEqual(got.Columns, want.Columns) {
		t.Errorf("got %v, %v; want %v, %v", got, errGot, want, errWant)
	}
}

func TestLogicalTypes(t *testing.T) {
	const want = `{"day":"2024-01-31","time":"2024-01-31 12:30:01.5","money":-1234e-2,"seed":18446744073709551615,"half":5e-01,"single":1e-01,"kind":"a","words":[],"model":{"name":"m","size":1}}
{"day":null,"time":null,"money":null,"seed":1,"half":-Infinity,"single":NaN,"kind":"b","words":["x","y"]}
`
	content, _ := os.ReadFile("../testdata/types.parquet")
	if got, err := toJSONL(content); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTruncated(t *testing.T) {
	whole, _ := os.ReadFile("../testdata/pandas.parquet")
	path := filepath.Join(t.TempDir(), "cut.parquet")
	if err := os.WriteFile(path, whole[:len(whole)/2], 0o666); err != nil {
		t.Fatal(err)
	}
	if _, err := table.Open(table.Options{}, path); err == nil || !strings.Contains(err.Error(), "cut.parquet: truncated") {
		t.Errorf("error = %v", err)
	}
}

func TestListsAndMapsReadAsPyArrowReadsThem(t *testing.T) {
	content, _ := os.ReadFile("../testdata/nested.parquet")
	expected, _ := os.ReadFile("../testdata/nested.json")
	lines, err := toJSONL(content)
	if err != nil {
		t.Fatal(err)
	}
	var got, want []any
	errGot := json.Unmarshal([]byte("["+strings.ReplaceAll(strings.TrimSpace(string(lines)), "\n", ",")+"]"), &got)
	if errWant := json.Unmarshal(expected, &want); errGot != nil || errWant != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %s (%v), want %s (%v)", lines, errGot, expected, errWant)
	}
}

func TestClassLabelsHaveTheirNames(t *testing.T) {
	const want = `{"label":"high","tags":["low","high"],"n":1}
{"label":null,"tags":[],"n":-1}
{"label":"low","tags":["high"],"n":0}
`
	content, _ := os.ReadFile("../testdata/classes.parquet")
	if got, err := toJSONL(content); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
