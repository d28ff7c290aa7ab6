package cache

import (
	"crypto/rand"
	"errors"
	"go/scanner"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// Sources is the tree that this program was compiled from, if it carries that. Package main sets it.
var Sources fs.FS

// Code identifies the code behind some functions, or the types of some values: their
// packages, all that those import, and the Go release. A nil function adds nothing.
func Code(values ...any) Key {
	parts := []any{runtime.Version(), runtime.GOARCH}
	for _, value := range values {
		if pkg := packageOf(reflect.ValueOf(value)); pkg != "" {
			once, _ := packageKeys.LoadOrStore(pkg, sync.OnceValue(func() Key { return packageKey(pkg) }))
			parts = append(parts, once.(func() Key)())
		}
	}
	return NewKey(parts...)
}

var packageKeys sync.Map

func packageOf(value reflect.Value) string {
	if value.Kind() != reflect.Func {
		return reflect.Indirect(value).Type().PkgPath()
	}
	dir, name := path.Split(runtime.FuncForPC(value.Pointer()).Name())
	name, _, _ = strings.Cut(name, ".")
	return dir + name
}

func packageKey(pkg string) Key {
	if Sources != nil {
		if key, _, err := digest(Sources, pkg); err == nil {
			return key
		}
	} else if dir, began, ok := cellBuild(); ok {
		if key, changed, err := digest(os.DirFS(dir), pkg); err == nil && changed.Before(began) {
			return key
		}
	}
	return programKey()
}

// cellBuild tells whether this program is a cell, and if so from which folder the library
// was compiled, and when that began: GoNB writes main.go just before.
func cellBuild() (dir string, began time.Time, ok bool) {
	_, file, _, _ := runtime.Caller(0)
	program, noProgram := os.Stat(os.Args[0])
	source, noSource := os.Stat(filepath.Join(filepath.Dir(os.Args[0]), "main.go"))
	if noProgram != nil || noSource != nil || filepath.Dir(os.Args[0]) != os.Getenv("GONB_TMP_DIR") {
		return "", began, false
	}
	return filepath.Join(file, "../../.."), source.ModTime(), filepath.IsAbs(file) && !source.ModTime().After(program.ModTime())
}

var programKey = sync.OnceValue(func() Key {
	file, _ := os.Executable() // without it, the read fails
	if runtime.GOOS == "linux" {
		file = "/proc/self/exe" // is the running program, even after another has taken its name
	}
	program, err := os.ReadFile(file)
	if err != nil {
		return NewKey(rand.Text())
	}
	return NewKey(program)
})

const module = "beliefscope/"

// digest hashes every file but the tests of a package and of those that it imports, and
// the versions of other modules. It also tells when the last of these files changed.
func digest(tree fs.FS, pkg string) (key Key, changed time.Time, err error) {
	build, ok := debug.ReadBuildInfo()
	if !ok || !strings.HasPrefix(pkg, module) {
		return key, changed, errors.ErrUnsupported
	}
	var parts []any
	// A file's time is taken after it is read, and a folder's tells of a file that came or went.
	stamp := func(name string, failure error) {
		info, noInfo := fs.Stat(tree, name)
		if err = errors.Join(err, failure, noInfo); err == nil && info.ModTime().After(changed) {
			changed = info.ModTime()
		}
	}
	read := func(name string) []byte {
		content, failure := fs.ReadFile(tree, name)
		stamp(name, failure)
		parts = append(parts, name, content)
		return content
	}
	read("go.mod")
	for queue, i := []string{pkg}, 0; i < len(queue); i++ {
		dir, ours := strings.CutPrefix(queue[i], module)
		if !ours {
			for _, dep := range build.Deps {
				if strings.HasPrefix(queue[i]+"/", dep.Path+"/") {
					parts = append(parts, dep.Path, dep.Version)
				}
			}
			continue
		}
		files, failure := fs.ReadDir(tree, dir)
		for _, file := range files {
			if name := file.Name(); !file.IsDir() && name[0] != '.' && !strings.HasSuffix(name, "_test.go") {
				if content := read(path.Join(dir, name)); path.Ext(name) == ".go" {
					queue = addImports(queue, content)
				}
			}
		}
		stamp(dir, failure)
	}
	return NewKey(parts...), changed, err
}

// addImports appends those imports of a Go file that are new. They are the strings
// before its first declaration; go/parser would make every cell slower to link.
func addImports(paths []string, source []byte) []string {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, 0)
	for {
		switch _, kind, text := s.Scan(); kind {
		case token.STRING:
			if path, _ := strconv.Unquote(text); !slices.Contains(paths, path) {
				paths = append(paths, path)
			}
		case token.CONST, token.FUNC, token.TYPE, token.VAR, token.EOF:
			return paths
		}
	}
}
