package main

import (
	"bytes"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"beliefscope/app/cli"
)

var update = flag.Bool("update", false, "add new names to "+apiFile)

const apiFile = "docs/api.txt"

// A line of the listing is a promise. The update flag adds lines and never takes one out.
func TestTheAPIIsTheListedOne(t *testing.T) {
	content, err := os.ReadFile(apiFile)
	if err != nil {
		t.Fatal(err)
	}
	listed := strings.FieldsFunc(string(content), func(r rune) bool { return r == '\n' })
	found := slices.Concat(exportedNames(t), commandLine(t))
	for _, line := range listed {
		if !slices.Contains(found, line) {
			t.Errorf("users depend on this, and it is gone or changed: %s", line)
		}
	}
	if *update {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, found))))
		if err := os.WriteFile(apiFile, []byte(strings.Join(all, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for _, line := range found {
		if !slices.Contains(listed, line) {
			t.Errorf("unexport this, or list it with 'go test . -update': %s", line)
		}
	}
}

// commandLine lists each command's flags, as its help shows them.
func commandLine(t *testing.T) (lines []string) {
	help := func(args ...string) string {
		var out bytes.Buffer
		if cli.Run(t.Context(), append(args, "--help"), &out, &out) != 0 {
			t.Fatal(out.String())
		}
		return out.String()
	}
	_, commands, _ := strings.Cut(help(), "Available Commands:")
	for _, command := range regexp.MustCompile(`(?m)^  (\w+) `).FindAllStringSubmatch(commands, -1) {
		_, flags, _ := strings.Cut(help(command[1]), "\nFlags:")
		for _, name := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[\w-]+)`).FindAllStringSubmatch(flags, -1) {
			lines = append(lines, fmt.Sprintf("command: %s %s", command[1], name[1]))
		}
	}
	return lines
}

func exportedNames(t *testing.T) (lines []string) {
	for pkg := range packages(t, "Imports") {
		if !within(pkg, "analysis", "app", "data", "games", "kernelext", "recorder") || strings.Contains(pkg, "/internal") {
			continue
		}
		paths, _ := filepath.Glob(filepath.Join(pkg, "*.go"))
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
			if err != nil {
				t.Fatal(err)
			}
			for _, decl := range file.Decls {
				for _, line := range declared(decl) {
					lines = append(lines, pkg+": "+line)
				}
			}
		}
	}
	return withAliases(lines)
}

// withAliases lists a type that has moved to another package as it was listed
// before: with its fields and methods, under the alias that stayed behind.
func withAliases(lines []string) (all []string) {
	alias := regexp.MustCompile(`^(.+): type (\w+) = (\w+)\.(\w+)$`)
	for _, line := range lines {
		m := alias.FindStringSubmatch(line)
		if m == nil {
			all = append(all, line)
			continue
		}
		pkg, name, home, target := m[1], m[2], m[3], m[4]
		member := regexp.MustCompile(`/` + home + `: (\w+) ` + target + `\b(\.\w+)?(.*)`)
		for _, other := range lines {
			if part := member.FindStringSubmatch(other); part != nil {
				types := regexp.MustCompile(`\.?\b[A-Z]\w*`).ReplaceAllStringFunc(part[3], func(word string) string {
					switch {
					case word == target:
						return name
					case word[0] == '.':
						return word
					}
					return home + "." + word
				})
				all = append(all, pkg+": "+part[1]+" "+name+part[2]+types)
			}
		}
	}
	return all
}

func declared(decl ast.Decl) (lines []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		name := decl.Name.Name
		if decl.Recv != nil {
			receiver := strings.TrimPrefix(types.ExprString(decl.Recv.List[0].Type), "*")
			if !ast.IsExported(receiver) {
				return nil
			}
			name = receiver + "." + name
		}
		if decl.Name.IsExported() {
			lines = append(lines, "func "+name+signature(decl.Type))
		}
	case *ast.GenDecl:
		for _, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.ValueSpec:
				for _, name := range spec.Names {
					if name.IsExported() {
						lines = append(lines, decl.Tok.String()+" "+name.Name)
					}
				}
			case *ast.TypeSpec:
				if spec.Name.IsExported() {
					lines = append(lines, typeLines(spec)...)
				}
			}
		}
	}
	return lines
}

// typeLines gives a struct a line for each field, since adding one breaks nobody.
// An interface has a single line, since adding a method does.
func typeLines(spec *ast.TypeSpec) []string {
	name := spec.Name.Name
	if _, elsewhere := spec.Type.(*ast.SelectorExpr); elsewhere && spec.Assign.IsValid() {
		return []string{"type " + name + " = " + types.ExprString(spec.Type)}
	}
	switch kind := spec.Type.(type) {
	case *ast.StructType:
		lines := []string{"type " + name + " struct"}
		for _, field := range kind.Fields.List {
			if field.Names == nil {
				lines = append(lines, fmt.Sprintf("type %s embeds %s", name, types.ExprString(field.Type)))
			}
			for _, member := range field.Names {
				if member.IsExported() {
					lines = append(lines, fmt.Sprintf("field %s.%s %s", name, member, types.ExprString(field.Type)))
				}
			}
		}
		return lines
	default:
		return []string{"type " + name + " " + types.ExprString(kind)}
	}
}

// signature leaves out the names of parameters, which callers never depend on.
func signature(f *ast.FuncType) string {
	list := func(fields *ast.FieldList) string {
		var kinds []string
		for i := 0; fields != nil && i < len(fields.List); i++ {
			kinds = append(kinds, slices.Repeat([]string{types.ExprString(fields.List[i].Type)}, max(1, len(fields.List[i].Names)))...)
		}
		return strings.Join(kinds, ", ")
	}
	return strings.TrimSpace("(" + list(f.Params) + ") " + list(f.Results))
}
