package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"beliefscope/internal/delimited"
)

const clean = `round,subject,p,said,ok,belief
1,007,0.25,"café, ""yes""",true,"[0.5, 0.5]"
2,007,,=1+1,false,
1,012,-1234.5,NA,true,"[1.0, 0.0]"
`

var cleanColumns = []Column{
	{"round", Int, []any{1, 2, 1}},
	{"subject", String, []any{"007", "007", "012"}},
	{"p", Float, []any{0.25, nil, -1234.5}},
	{"said", String, []any{`café, "yes"`, "=1+1", "NA"}},
	{"ok", Bool, []any{true, false, true}},
	{"belief", Floats, []any{[]float64{0.5, 0.5}, nil, []float64{1, 0}}},
}

func encoded(scheme encoding.Encoding, text string) string {
	out, _ := scheme.NewEncoder().String(text)
	return out
}

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }

// savedForms holds the clean table as it is saved in other ways, by file name.
// The pandas files come from reference/import_files.py.
func savedForms(t testing.TB) map[string]string {
	forms := map[string]string{
		"clean":            clean,
		"byte-order mark":  "\ufeff" + clean,
		"CRLF":             edited("\n", "\r\n"),
		"CR":               edited("\n", "\r"),
		"no last line end": strings.TrimSpace(clean),
		"UTF-16":           encoded(unicode.UTF16(unicode.BigEndian, unicode.UseBOM), clean),
		"printed by Python": edited("0.25", `"tensor(0.25, device='cuda:0')"`, "-1234.5", "np.float64(-1234.5)", "false", "np.False_",
			"[0.5, 0.5]", "[np.float32(0.5), np.float32(0.5)]", "[1.0, 0.0]", "array([1., 0.], dtype=float32)"),
		"R's write.table": `"round"	"subject"	"p"	"said"	"ok"	"belief"
"1"	1	"007"	0.25	"café, ""yes"""	TRUE	"[0.5, 0.5]"
"2"	2	"007"	NA	"=1+1"	FALSE	NA
"3"	1	"012"	-1234.5	"NA"	TRUE	"[1.0, 0.0]"`,
		"decomposed accent":  edited("é", "e\u0301"),
		"blank rows":         "\n" + edited("\n2", "\n \n,,,,,\n2") + "\n\n",
		"title":              "Results, second try\n\n" + clean,
		"padded title":       "Results,,,,,\nDate,2024-01-31,,,,\n" + clean,
		"comment":            "# model a, seed 1, third run, final\n" + clean,
		"sep line":           "sep=,\n" + clean,
		"trailing separator": edited("\n", ",\n"),
		"spaces":             edited(`,"`, `, "`, ",007,", ", 007 , ", "round,", "round , "),
		"repeated header":    edited("\n2", "\nround,subject,p,said,ok,belief\n2"),
		"thousands":          edited("-1234.5", `"−1,234.5"`),
		"decimal commas":     edited("-1234.5", `"-1.234,5"`, "0.25", `"0,25"`),
		"spelt otherwise":    edited("007,,", "007,NaN,", "0.25", "2.5E-01", "true", "TRUE", "[0.5, 0.5]", "[.5 0.5]"),
		"columns.json": `{"round": [1, 2, 1], "subject": ["007", "007", "012"], "p": [0.25, NaN, -1234.5],
			"said": ["café, \"yes\"", "=1+1", "NA"], "ok": [true, false, true], "belief": [[0.5, 0.5], null, [1, 0]]}`,
	}
	paths, _ := filepath.Glob("testdata/pandas*")
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		forms[path] = string(content)
	}
	delete(forms, "testdata/pandas.parquet")
	forms["wrapped.json"] = `{"version": 2, "rows": ` + forms["testdata/pandas-records.json"] + "}"
	return forms
}

func TestSavedFormsReadAsTheCleanFile(t *testing.T) {
	for name, content := range savedForms(t) {
		got, err := Read(name, strings.NewReader(content), Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if !reflect.DeepEqual(got.Columns, cleanColumns) {
			t.Errorf("%s: read as %v", name, got.Columns)
		}
	}
}

var refused = map[string]string{
	"":                          "is empty",
	"a,b\n":                     "no rows",
	"a,b,c\n1,2,3\n4,5,6\n7,8":  `line 4 ("7") has 2 fields`,
	"a,b\n1,2\n3,4\n5,6,7\n":    "line 4",
	"a,b,c\n1,2,3,4\n5,6,7,8\n": "the header on line 1 has 3",
	"a,b\n1,\"x\n":              "line 2: a quote opens and never closes",
	",,x,x\n,,min,max\ng,p,,\n0,a,1,2\n1,a,3,4\n": "lines 1 and 2 are a header of several rows",
	",x,y\n,mean,sum\ng,,\n0,1,2\n":               "header of several rows",
	",x,y\n,mean,first\ng,,\n0,1,a\n":             "header of several rows",
	"g,x,x\n,min,max\n0,1,2\n":                    "header of several rows",
	",x,x\nround,1,2\ng,,\n0,1,2\n":               "header of several rows",
	"a,a\n1,2\n":                                  `both named "a"`,
	"1.5,2\n3,4\n":                                "line 1 should name the columns",
	"a,,c\n1,2,x\n4,5,y\n":                        "line 2 should name the columns",
	"p\n0,5\n0,25\n0,75\n":                        "give Options.Separator",
	"a;b\nx;1,234\n":                              `line 2, column "b": 1,234 is ambiguous`,
	"a;b\nx;1.234\n":                              "1.234 is ambiguous",
	"a,b\nm,s\n1,2\n3,4\n":                        "row of units",
	"a,b\nx,1\ny,2\nTotal,3\n":                    "line 4 is a row of totals",
	"a,b\n\xd1\xee\xe1\xe0,1\n":                   "line 2 is not UTF-8",
	"n,city\n1,\xa3\xf3d\x9f\n2,Gda\xf1sk\n":      "name its encoding",
	"a,b\ncaf\xc3\xa9,1\nd\xe9j\xc3\xa0,2\n":      "line 3 is not UTF-8",
	"a\x00\n\x00x\x00":                            "line 1 is not UTF-8",
	"a,b\n1,0,5\n2,0,7\n":                         "line 2",
	"\x80\x04\x95":                                "pickle",
	"PK\x03\x04":                                  "Excel",
	"\x1f\x8b\x08\x00\x00\x00\x00\x00\x00\x03K":   "truncated",
	"{\"a\":1}\n{\"a\":":                          "line 2: the JSON stops in the middle",
	"{\"a\":1}\n{'a':2}":                          "line 2: not valid JSON",
	`{"a":1,"a":2}`:                               `key "a" is repeated`,
	`{"a":[1,2],"b":[1]}`:                         `column "b" has 1 values`,
	`{"a":{"x":1},"b":{"x":2}}`:                   "which keys are columns",
	strings.Repeat(`{"a":`, 100):                  "nested past the limit",
	strings.Repeat("a,", 20000):                   "limit of 10000 columns",
}

func TestRefusals(t *testing.T) {
	for content, want := range refused {
		if _, err := Read("t", strings.NewReader(content), Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: error = %v, want %q", content, err, want)
		}
	}
}

func TestValuesAndWarnings(t *testing.T) {
	for _, c := range []struct {
		content string
		options Options
		last    []any // the last column
		warning string
	}{
		{"a;b\nx;1,234\n", Options{Decimal: ","}, []any{1.234}, ""},
		{"a;b\nx;1,234\n", Options{Decimal: "."}, []any{1234}, ""},
		{"a;b\n0,5;1.234\n", Options{}, []any{1234}, ""},
		{"a,b\nx,1.234\n", Options{}, []any{1.234}, ""},
		{"a\n18446744073709551615\n2\n", Options{}, []any{"18446744073709551615", "2"}, ""},
		{"a\n9007199254740993\n", Options{}, []any{9007199254740993}, ""},
		{",a\n0,x\n1,y\n", Options{}, []any{"x", "y"}, ""},
		{"a,b\n1, A\n2,A\n", Options{Text: []string{"b"}}, []any{" A", "A"}, ""},
		{"a\n\xd1\xee\xe1\xe0\n", Options{Encoding: "windows-1251"}, []any{"Соба"}, ""},
		{"a\ncafé\n", Options{Encoding: "latin1"}, []any{"cafÃ©"}, ""},
		{"a\n\xa3\xf3d\x9f\n", Options{Encoding: "windows-1250"}, []any{"Łódź"}, ""},
		{"a\ncaf\xe9\n", Options{Encoding: "windows-1252"}, []any{"café"}, ""},
		{"a\x00\n\x00x\x00", Options{Encoding: "utf-16le"}, []any{"x"}, ""},
		{"a\n\x1b[0m ♠\ufffd\n", Options{}, []any{"\x1b[0m ♠\ufffd"}, ""},
		{"\"a\"\n\"NA\"\nNA\n\"x\"\n", Options{}, []any{"NA", nil, "x"}, ""},
		{"\"a\",\"b\"\n\"r\",1,2\n\"s\",3,4\n", Options{}, []any{2, 4}, ""},
		{"a\n0.6\n04\n0.75\n", Options{}, []any{"0.6", "04", "0.75"}, `line 3 holds the code "04"`},
		{"a\n09\n10\n11\n", Options{}, []any{"09", "10", "11"}, ""},
		{"a\nsee tensor(1)\n", Options{}, []any{"see tensor(1)"}, ""},
		{`{"a":1,"r":[{"b":2},{"b":3}]}` + "\n" + `{"a":2,"r":[]}`, Options{Unfold: "r"}, []any{2, 3}, "the first on line 2, have nothing"},
		{`{"a":1,"r":[{"a":2},{"a":3}]}`, Options{Unfold: "r"}, []any{2, 3}, ""},
		{"a,r\n1,\"[{\"\"b\"\": NaN}, {\"\"b\"\": 1}]\"\n", Options{Unfold: "r"}, []any{nil, 1}, ""},
		{"a,b\n1, A\n2,A\n", Options{}, []any{"A", "A"}, `spaces around the text of column "b"`},
		{",a\nx,K\ny,J\nz,1\n", Options{}, []any{"K", "J", "1"}, ""},
		{"a, b, c\n1,\"x,y\", z\n", Options{Tokens: true}, []any{"z"}, ""},
		{",a\nx,NA\ny,1\n", Options{}, []any{nil, 1}, ""},
		{`{"a":"red\n"} {"a":" red"} {"a":"red"}`, Options{}, []any{"red", "red", "red"}, "first on line 1"},
		{`{"a":"red\n"} {"a":"red"}`, Options{Text: []string{"a"}}, []any{"red\n", "red"}, ""},
		{`{"a":" the"} {"a":"cat"} {"a":"\n"}`, Options{}, []any{" the", "cat", "\n"}, ""},
		{"a,next_token\n1, the\n2,the\n", Options{}, []any{" the", "the"}, ""},
		{"a,b\n1, the\n2,the\n", Options{Tokens: true}, []any{" the", "the"}, ""},
		{"a,b\n1,\"red\n\"\n2,red\n", Options{Tokens: true}, []any{"red", "red"}, "spaces around"},
		{"a, b\n1, the\n2,  the\n", Options{Text: []string{"b"}}, []any{"the", " the"}, ""},
		{"a\n[3]\n[]\n[7]\n", Options{}, []any{3, nil, 7}, ""},
		{`{"a":["x"]} {"a":["y"]}`, Options{}, []any{"x", "y"}, ""},
		{"a\n[3]\n[7 1]\n", Options{}, []any{[]float64{3}, []float64{7, 1}}, ""},
		{`{"log":{"r":[{"s":[{"b":1},{"b":2}]},{"s":[{"b":3}]}]}}`, Options{Unfold: "log.r,s"}, []any{1, 2, 3}, ""},
		{`{"r":[{"a":1,"s":[{"b":1}]}]}`, Options{Unfold: "r"}, []any{`[{"b":1}]`}, `Options.Unfold "s"`},
		{"a,r\n1,\"[{'b': None}\n {'b': np.float64(0.5)}]\"\n", Options{Unfold: "r"}, []any{nil, 0.5}, ""},
		{"a\n1\n2\nK\n", Options{}, []any{"1", "2", "K"}, `line 4 holds "K"`},
		{"a\n1\n-inf\n", Options{}, []any{1, nil}, "-inf was read as missing"},
		{"a;b\nx;1.5\ny;2,5\n", Options{}, []any{"1.5", "2,5"}, "mixes decimal"},
		{"{\"a\":1}\n{\"a\":\"x\"}", Options{}, []any{"1", "x"}, `"x" on line 2`},
		{"{\"a\":{\"b\":\"1\"}}\n{}", Options{}, []any{"1", nil}, `column "a.b" holds numbers in quotes`},
	} {
		got, err := Read("t", strings.NewReader(c.content), c.options)
		if err != nil {
			t.Errorf("%q: %v", c.content, err)
			continue
		}
		last, warnings := got.Columns[len(got.Columns)-1].Values, strings.Join(append(got.Warnings, got.Assumptions...), "\n")
		if !reflect.DeepEqual(last, c.last) || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%q: read as %#v with warnings %q", c.content, last, warnings)
		}
	}
}

func TestReadsWhatEncodingCSVWrites(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	alphabet := []rune("ab ,;\t\"\né")
	for range 300 {
		var buf bytes.Buffer
		w := csv.NewWriter(&buf)
		w.Comma, w.UseCRLF = rune(",;\t|"[random.IntN(4)]), random.IntN(2) == 0
		_ = w.Write([]string{"n", "text", "m"})
		var want []any
		for row := range 1 + random.IntN(5) {
			text := ""
			for range 1 + random.IntN(8) {
				text += string(alphabet[random.IntN(len(alphabet))])
			}
			want = append(want, text)
			_ = w.Write([]string{fmt.Sprint(row), text, "x"})
		}
		w.Flush()
		got, err := Read("t.csv", bytes.NewReader(buf.Bytes()), Options{Text: []string{"text"}})
		if err != nil || len(got.Columns) != 3 || !reflect.DeepEqual(got.Columns[1].Values, want) {
			t.Fatalf("%q: read as %v, %v", buf.String(), got, err)
		}
	}
}

// endless repeats a text, and counts what was read of it.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	n := copy(p, e.text[e.read%len(e.text):])
	e.read += n
	return n, nil
}

func TestTooManyCellsAreRefusedWhileReading(t *testing.T) {
	for _, unit := range []string{"0,", "1\n"} {
		source := &endless{text: strings.Repeat(unit, 1<<16)}
		if _, err := Read("t", source, Options{}); !errors.Is(err, errTooManyCells) || source.read > 2*maxCells+1<<20 {
			t.Errorf("%q: %v, after %d bytes", unit, err, source.read)
		}
	}
}

func TestTooManyRowsAreRefusedBeforeTheyAreKept(t *testing.T) {
	text := strings.Repeat("1\n", delimited.MaxRows+2)
	var err error
	allocations := testing.AllocsPerRun(1, func() { _, err = delimited.Read(text, ",") })
	if !errors.Is(err, delimited.ErrTooLong) || allocations > 100 {
		t.Errorf("%v, after %v allocations", err, allocations)
	}
	if !tooLong(text) || !tooLong(`{"a":[`+strings.Repeat("0,", delimited.MaxRows)) || tooLong(`["`+strings.Repeat(",", delimited.MaxRows)) {
		t.Error("JSON items are miscounted")
	}
}

func fuzzRead(f *testing.F, name string) {
	for _, content := range savedForms(f) {
		f.Add([]byte(content))
	}
	for content := range refused {
		f.Add([]byte(content[:min(len(content), 200)]))
	}
	goTypes := map[Type]string{
		Int: "int", Float: "float64", Bool: "bool", String: "string", Floats: "[]float64", Strings: "[]string",
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		got, err := Read(name, bytes.NewReader(content), Options{})
		if err != nil {
			return
		}
		seen := map[string]bool{"": true}
		for _, c := range got.Columns {
			if len(c.Values) != len(got.Lines) || seen[c.Name] {
				t.Fatalf("column %q is repeated, or has %d values for %d rows", c.Name, len(c.Values), len(got.Lines))
			}
			seen[c.Name] = true
			for _, v := range c.Values {
				if v != nil && fmt.Sprintf("%T", v) != goTypes[c.Type] {
					t.Fatalf("column %q of type %s holds a %T", c.Name, c.Type, v)
				}
			}
		}
	})
}

func FuzzDelimited(f *testing.F) { fuzzRead(f, "t.csv") }

func FuzzJSON(f *testing.F) { fuzzRead(f, "t.json") }

// The texts on the left are what Python's repr prints.
func TestPythonIsRespeltAsJSON(t *testing.T) {
	for printed, want := range map[string]string{
		`{'a': "it's", 'b': 'say "None\'s": \\n\n\xa0é\U000e0001'}`: "{\"a\": \"it's\", \"b\": \"say \\\"None's\\\": \\\\n\\n\u00a0é\U000e0001\"}",
		`[{0: True, -1.5: None, 'x': nan}]`:                         `[{"0": true, "-1.5": null, "x": null}]`,
		`{'p': tensor(1., device='cuda:0'), 'q': np.False_}`:        `{"p": 1, "q": false}`,
	} {
		if got := AsJSON(printed); got != want {
			t.Errorf("%s became %s", printed, got)
		}
	}
}
