package main

import (
	"errors"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

var (
	errUnusual = errors.New("this build is for the go command")
	// usualFlags matches a GOFLAGS that asks nothing more of the compiler and the linker than build does.
	usualFlags = regexp.MustCompile(`^(-(buildvcs|mod|modcacherw|p|tags|timeout|trimpath)(=\S*)? )*'-ldflags=-s -w'$`)
)

// build compiles and links the main.go in dir as "go build -o program" would.
func build(realGo, dir, program string) error {
	source := filepath.Join(dir, "main.go")
	imports, err := importsOf(source)
	if err != nil {
		return err
	}
	l, err := listingFor(realGo, dir, imports)
	if err != nil {
		return err
	}
	config, archive := filepath.Join(dir, listingDir, "importcfg"), filepath.Join(dir, listingDir, "main.a")
	tool := func(name, directives string, args ...string) error {
		if err := os.WriteFile(config, []byte(directives), 0o600); err != nil {
			return err
		}
		path := filepath.Join(realGo, "../../pkg/tool", runtime.GOOS+"_"+runtime.GOARCH, name)
		cmd := exec.Command(path, append([]string{"-importcfg", config}, args...)...)
		cmd.Env = append(os.Environ(), "GOGC=400") // little of what a link allocates is garbage
		return cmd.Run()
	}
	if err := tool("compile", l.Config, "-o", archive, "-p", "main", "-lang=go"+l.Language, "-complete", "-dwarf=false", "-nolocalimports", "-pack", source); err != nil {
		return err
	}
	return tool("link", l.Config+l.Modules, "-o", program, "-X=runtime.godebugDefault="+l.GODEBUG, "-buildmode=exe", "-s", "-w", archive)
}

// importsOf returns what a cell imports, unless there is more to its build than one file of plain Go.
func importsOf(source string) (imports []string, err error) {
	text, err := os.ReadFile(source)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(filepath.Dir(source))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if ending := filepath.Ext(entry.Name()); entry.Name() != "main.go" && (ending == ".go" || ending == ".s" || ending == ".syso") {
			return nil, errUnusual
		}
	}
	if runtime.GOOS != "linux" || !usualFlags.MatchString(os.Getenv("GOFLAGS")) || strings.Contains(string(text), "//go:") {
		return nil, errUnusual
	}
	file, err := parser.ParseFile(token.NewFileSet(), source, text, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	for _, spec := range file.Imports {
		path, _ := strconv.Unquote(spec.Path.Value) // the parser has checked it
		if path == "C" || strings.Contains("/"+path+"/", "/internal/") {
			return nil, errUnusual
		}
		imports = append(imports, path)
	}
	return imports, nil
}
