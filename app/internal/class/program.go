package class

import (
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"beliefscope/kernelext/lab"
)

// A program holds a notebook's declarations by the names that they give, each name's in order.
// A method is under its type's name, a dot and its own.
type program map[string][]declaration

type declaration struct {
	// source has no comments, and is empty if its cell is not Go.
	source string
	uses   []string
}

var (
	mainStarts = regexp.MustCompile(`(?m)^(//gonb:)?%(%|main)`)
	magic      = regexp.MustCompile(`(?m)^[%!].*`)
	function   = regexp.MustCompile(`(?m)^func (\w+)`)
)

// parse keeps what GoNB would of each cell, and none of its commands or statements.
func parse(nb *lab.Notebook) program {
	p := program{}
	for _, cell := range nb.Cells {
		if cell.Type != "code" {
			continue
		}
		source := magic.ReplaceAllString(mainStarts.Split(cell.Source, 2)[0], "")
		file, err := parser.ParseFile(token.NewFileSet(), "", "package main\n"+source, parser.SkipObjectResolution)
		if err != nil {
			for _, found := range function.FindAllStringSubmatch(source, -1) {
				p[found[1]] = append(p[found[1]], declaration{})
			}
			continue
		}
		for _, d := range file.Decls {
			p.add(d)
		}
	}
	return p
}

func (p program) add(d ast.Decl) {
	switch d := d.(type) {
	case *ast.FuncDecl:
		name := d.Name.Name
		if d.Recv != nil && len(d.Recv.List) > 0 {
			name = names(d.Recv.List[0].Type)[0] + "." + name
		}
		p.put(name, d)
	case *ast.GenDecl:
		for _, spec := range d.Specs {
			alone := &ast.GenDecl{Tok: d.Tok, Specs: []ast.Spec{spec}}
			switch spec := spec.(type) {
			case *ast.ImportSpec:
				name := path.Base(version.ReplaceAllString(strings.Trim(spec.Path.Value, "\"`"), ""))
				if spec.Name != nil {
					name = spec.Name.Name
				}
				p.put(name, alone)
			case *ast.TypeSpec:
				p.put(spec.Name.Name, alone)
			case *ast.ValueSpec:
				if d.Tok == token.CONST { // whose value may come of its place in the group
					alone = d
				}
				for _, name := range spec.Names {
					p.put(name.Name, alone)
				}
			}
		}
	}
}

var version = regexp.MustCompile(`/v\d+$`)

func (p program) put(name string, d ast.Decl) {
	var source strings.Builder
	_ = format.Node(&source, token.NewFileSet(), d) // it was parsed, so it prints
	p[name] = append(p[name], declaration{source.String(), names(d)})
}

// names lists those that a node may take from outside it, and one empty one.
func names(node ast.Node) (all []string) {
	ast.Inspect(node, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Ident:
			all = append(all, n.Name)
		case *ast.SelectorExpr:
			all = append(all, names(n.X)...)
			return false
		}
		return true
	})
	return append(all, "")
}

// with gives the source of a declaration and of all that it needs, with the imports first.
func (p program) with(name string, d declaration) string {
	seen, sources := map[string]bool{name: true, "_": true, "init": true, "main": true}, []string{d.source}
	for wanted := slices.Clone(d.uses); len(wanted) > 0; wanted = wanted[1:] {
		for _, other := range slices.Sorted(maps.Keys(p)) {
			if owner, _, _ := strings.Cut(other, "."); owner != wanted[0] || seen[other] {
				continue
			}
			last := p[other][len(p[other])-1]
			seen[other], wanted = true, append(wanted, last.uses...)
			if strings.HasPrefix(last.source, "import") {
				sources = slices.Insert(sources, 0, last.source)
			} else if !slices.Contains(sources, last.source) {
				sources = append(sources, last.source)
			}
		}
	}
	return strings.Join(sources, "\n")
}
