package main

import (
	"bytes"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beliefscope/app/cli"
)

var (
	fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")
	inline = regexp.MustCompile("`([^`]+)`")
)

// manual gives the text of each page, by its path.
func manual(t *testing.T) map[string]string {
	pages := map[string]string{}
	paths, _ := filepath.Glob("docs/*.md")
	for _, name := range append(paths, "README.md") {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		pages[name] = string(text)
	}
	return pages
}

// given declares what an excerpt takes from the program around it.
var given = map[string]string{
	"docs/models.md": "var ctx context.Context",
	"docs/adding-a-game.md": `var (table games.Table; text string; which games.Question; evidence [][]float64; hidden games.Hidden; reds float64)
func (urn) Name() string { return "urn" }
func (urn) Play(*rand.Rand, games.Table) (float64, error) { return 0, nil }`,
}

// program makes one file of a page's Go examples. As in a cell, an example is declarations, statements, or
// both with a line %% between. Each one's statements are a block inside those before, whose variables it can use.
func program(name, text string) (source string, examples int) {
	var imports, declarations, statements string
	for _, at := range fenced.FindAllStringSubmatchIndex(text, -1) {
		if text[at[2]:at[3]] != "go" {
			continue
		}
		examples++
		placed := func(from, to int) string {
			return fmt.Sprintf("//line %s:%d\n%s", name, 1+strings.Count(text[:from], "\n"), text[from:to])
		}
		from, to := at[4], at[5]
		if cut := strings.Index(text[from-1:to], "\n%%\n"); cut >= 0 {
			statements += "{\n" + placed(from+cut+len("%%\n"), to)
			to = from + cut
		}
		const header = "package p\n"
		file, err := parser.ParseFile(token.NewFileSet(), "", header+text[from:to], 0)
		if err != nil {
			statements += "{\n" + placed(from, to)
			continue
		}
		for _, decl := range file.Decls {
			code := placed(from+int(decl.Pos())-1-len(header), from+int(decl.End())-1-len(header)) + "\n"
			if strings.Contains(code, "\nimport") {
				imports += code
			} else {
				declarations += code
			}
		}
	}
	ends := strings.Repeat("}", strings.Count(statements, "{\n//line"))
	return imports + declarations + given[name] + "\nfunc _() {\n" + statements + ends + "}\n", examples
}

// The examples are type-checked against the compiled packages, which is the compiler's verdict without a link.
func TestTheManualsGoCompiles(t *testing.T) {
	public := strings.Fields(`./analysis/... ./app/... ./data/... ./games/... ./kernelext/show ./recorder/...
		github.com/go-gota/gota/dataframe github.com/go-gota/gota/series gonum.org/v1/gonum/mat gonum.org/v1/plot gonum.org/v1/plot/vg
		cmp context errors fmt image/color maps math math/rand/v2 os path/filepath slices strconv strings time`)
	out, err := exec.Command("go", append([]string{"list", "-deps", "-export", "-f", "{{.ImportPath}} {{.Name}} {{.DepOnly}} {{.Export}}"}, public...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	exports, known := map[string]string{}, map[string]string{}
	for line := range strings.Lines(string(out)) {
		field := strings.SplitN(strings.TrimSuffix(line, "\n"), " ", 4)
		if exports[field[0]] = field[3]; field[2] == "false" && !strings.Contains(field[0], "/internal") {
			known[field[1]] = field[0]
		}
	}
	files := token.NewFileSet()
	compiled := importer.ForCompiler(files, "gc", func(pkg string) (io.ReadCloser, error) { return os.Open(exports[pkg]) })
	total := 0
	for name, text := range manual(t) {
		source, examples := program(name, text)
		total += examples
		for short, pkg := range known {
			if strings.Contains(source, short+".") && !strings.Contains(source, `"`+pkg+`"`) {
				source = fmt.Sprintf("import %q\n", pkg) + source
			}
		}
		file, err := parser.ParseFile(files, path.Base(name), "package p\n"+source, 0)
		if err != nil {
			t.Error(err)
			continue
		}
		config := types.Config{Importer: compiled, Error: func(err error) {
			if !strings.Contains(err.Error(), " and not used") { // an excerpt may stop before it uses a variable
				t.Error(err)
			}
		}}
		_, _ = config.Check(name, files, []*ast.File{file}, nil)
	}
	if total < 10 {
		t.Errorf("found only %d examples", total)
	}
}

// flagsByCommand reads each command's flags from its help.
func flagsByCommand(t *testing.T) map[string][]string {
	help := func(args ...string) string {
		var out bytes.Buffer
		if cli.Run(t.Context(), append(args, "--help"), &out, &out) != 0 {
			t.Fatal(out.String())
		}
		return out.String()
	}
	flags := map[string][]string{}
	_, commands, _ := strings.Cut(help(), "Available Commands:")
	for _, command := range regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(commands, -1) {
		_, list, _ := strings.Cut(help(command[1]), "\nFlags:")
		for _, name := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(list, -1) {
			flags[command[1]] = append(flags[command[1]], name[1])
		}
	}
	return flags
}

// theirs are the flags of other programs that the manual names without their program.
var theirs = []string{"--gres", "--max-logprobs", "--time"}

// A command is checked wherever the manual calls the program, and in prose also where it starts with the command's name.
func TestTheManualsCommandsAndFlagsExist(t *testing.T) {
	flags := flagsByCommand(t)
	every := slices.Concat(append(slices.Collect(maps.Values(flags)), theirs)...)
	call := regexp.MustCompile(`(?:(?:^|[ (])(?:beliefscope|go run \.)|^\./\w+) ([a-z].*)`)
	flag := regexp.MustCompile(`(?:^|\s)(--[\w-]+)`)
	checked := 0
	for name, text := range manual(t) {
		var lines []string
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			if block[1] == "sh" {
				lines = append(lines, regexp.MustCompile(`&&|\||;| #.*|\n`).Split(strings.ReplaceAll(block[2], "\\\n", ""), -1)...)
			}
		}
		for _, span := range inline.FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
			lines = append(lines, strings.ReplaceAll(span[1], "\n", " "))
		}
		for _, line := range lines {
			line = strings.TrimSpace(line)
			called := call.FindStringSubmatch(line)
			if called != nil {
				line = called[1]
			}
			command, _, _ := strings.Cut(line, " ")
			allowed, exists := flags[command]
			if strings.HasPrefix(line, "--") {
				allowed = every
			} else if !exists {
				if called != nil {
					t.Errorf("%s: there is no command %q", name, command)
				}
				continue
			}
			for _, used := range flag.FindAllStringSubmatch(line, -1) {
				if checked++; !slices.Contains(allowed, used[1]) {
					t.Errorf("%s: there is no flag %s, in %q", name, used[1], line)
				}
			}
		}
	}
	if checked < 100 {
		t.Errorf("found only %d flags", checked)
	}
}
