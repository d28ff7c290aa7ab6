package front

import (
	"go/ast"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	for source, want := range map[string]string{
		"%recordings":                    "\n%%\nshow.Recordings()",
		"%episode matrix-type 3":         "\n%%\n" + `show.Episode(show.Must(data.Open("matrix-type")), 3)`,
		"%episode a 1 b=c":               "\n%%\n" + `show.Episode(show.Must(show.Must(data.Open("a")).Where("b", "c")), 1)`,
		"%episode a b=c":                 "\n%%\n" + `{ rec := show.Must(show.Must(data.Open("a")).Where("b", "c")); show.Episode(rec, rec.Episodes()[0]) }`,
		"%episode 'my runs/a'\r\n":       "\n\n%%\n" + `show.Episode(show.Must(data.Open("my runs/a")), 0)`,
		"%%\nf()\n%probe a b\ng()":       "%%\nf()\n" + `show.Value(show.Must(probe.Sweep(show.Must(data.Open("a")), "b")))` + "\ng()",
		"%figure id \"a b\" c\n%%":       "\n%%\n" + `show.Value(show.Must(figures.Build("id", "a b", "c")))`,
		"%% -n=3 a\nf()":                 "%% -n=3 a\nf()",
		"%% // f(x)":                     "%% // f(x)",
		"  beliefscope record a --out b": "!beliefscope record a --out b",
		"//gonb:%recordings":             "\n%%\nshow.Recordings()",
		"%%bash\n%anything\n! ":          "%%bash\n%anything\n! ",
		"!echo \\\n%not-a-magic":         "!echo \\\n%not-a-magic",
		"var s = `a\n !b`\n%env A B":     "var s = `a\n !b`\n%env A B",
		"var r = '`' /* ` */\n!ls":       "var r = '`' /* ` */\n!ls",
		"var s = \"`\n!ls":               "var s = \"`\n!ls", // the compiler will name this mistake
		"var s = \"`\" // `\n!ls":        "var s = \"`\" // `\n!ls",
	} {
		if got, err := expand(source); err != nil || got.code != want {
			t.Errorf("expand(%q) = %q, %v; want %q", source, got.code, err, want)
		}
	}
}

func TestExpandRefuses(t *testing.T) {
	for source, want := range map[string]string{
		"%%\n%prob a b":               "line 2: unknown magic %prob",
		"%%time\nf()":                 "unknown magic %%time",
		"\n%%bash\nls":                "must be the first line",
		"%% f()":                      "must stand alone",
		"%%x := 1":                    "must stand alone",
		"%probe a":                    "write %probe NAME COLUMN",
		"%recordings now":             "write %recordings",
		"%episode a first":            `not "first"`,
		"%episode a -1":               `not "-1"`,
		"%figure 'a":                  "quote is not closed",
		"% ":                          "a command must follow %",
		"!  ":                         "a command must follow !",
		"var s = `said:\n!echo hi\n`": "line 2: it starts with ! inside a raw string",
		"/*\n!echo hi\n*/":            "line 2: it starts with !",
		"func main() {}\n%recordings": "its own main",
	} {
		if got, err := expand(source); err == nil || !strings.Contains(err.Error(), want) || got.code != "" {
			t.Errorf("expand(%q) = %q, %v; want an error with %q", source, got.code, err, want)
		}
	}
}

// Whatever the arguments hold, they reach Go as string literals on one line.
func FuzzArgumentsStayText(f *testing.F) {
	for _, seed := range []string{`a b`, `'"); os.Exit(1); ("' x`, "`a` \\", "\xff é", `"" ''`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		_, _ = expand(text)
		args, err := splitArguments(text)
		if err != nil || len(args) == 0 {
			return
		}
		statement, _ := figureStatement(args)
		call, err := parser.ParseExpr(statement)
		if err != nil || strings.Contains(statement, "\n") {
			t.Fatalf("%q: %v", statement, err)
		}
		var literals []string
		ast.Inspect(call, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				value, _ := strconv.Unquote(literal.Value)
				literals = append(literals, value)
			}
			return true
		})
		if !slices.Equal(literals, args) {
			t.Fatalf("%q became %q", args, literals)
		}
	})
}
