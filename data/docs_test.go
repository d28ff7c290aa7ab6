package data

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
)

func TestTheFormatPageListsEachColumnOnceAndEveryKey(t *testing.T) {
	page := string(must(os.ReadFile("../docs/format.md")))
	_, columns, _ := strings.Cut(page, "\n## Columns")
	columns, _, _ = strings.Cut(columns, "\n## ")
	constants := regexp.MustCompile(`(?s)// The columns about.*?\n\)`).FindAllString(string(must(os.ReadFile("schema/schema.go"))), -1)
	names := regexp.MustCompile(`= "(\w+)"`).FindAllStringSubmatch(strings.Join(constants, ""), -1)
	if len(names) < 20 {
		t.Fatalf("found only the columns %q in the schema", names)
	}
	for _, match := range names {
		row := regexp.MustCompile("(?m)^\\|[^|]*`(NAME)?" + match[1] + "`")
		same(t, "rows about "+match[1], len(row.FindAllString(columns, -1)), 1)
	}
	for _, typ := range []reflect.Type{reflect.TypeFor[Manifest](), reflect.TypeFor[ModelInfo]()} {
		for field := range typ.Fields() {
			if key, _, _ := strings.Cut(field.Tag.Get("json"), ","); !strings.Contains(page, key+"`") {
				t.Errorf("the page does not describe %q", key)
			}
		}
	}
}
