package main

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

type pieces []string

func (p *pieces) Write(b []byte) (int, error) {
	*p = append(*p, string(b))
	return len(b), nil
}

func TestNoWriteEndsInsideACharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, ending := range []string{"", "\xf0\x9f", "\xff\x80\x80\x80\x80"} {
		var text []byte
		for range 5000 {
			text = utf8.AppendRune(text, []rune("aé語😀😀😀😀\n")[random.IntN(8)])
		}
		valid := len(text)
		text = append(text, ending...)
		var got pieces
		w := whole{pipe: &got, atomic: 16}
		for rest := text; len(rest) > 0; {
			n, _ := w.Write(rest[:min(len(rest), random.IntN(40))])
			rest = rest[n:]
		}
		if err := w.flush(); err != nil || strings.Join(got, "") != string(text) {
			t.Fatalf("the text changed: %v", err)
		}
		for _, piece := range got {
			if valid -= len(piece); len(piece) > w.atomic || valid >= 0 && !utf8.ValidString(piece) {
				t.Fatalf("one write is %q", piece)
			}
		}
	}
}

func TestABuildAsksTheGoCommandOnlyAfterAChange(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere, the go command builds every cell")
	}
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	realGo, dir, library := filepath.Join(strings.TrimSpace(string(root)), "bin", "go"), t.TempDir(), t.TempDir()
	flags := slices.DeleteFunc(strings.Fields(os.Getenv("GOFLAGS")), func(flag string) bool { return flag != "-trimpath" })
	t.Setenv("GOFLAGS", strings.Join(append(flags, "-buildvcs=false", "'-ldflags=-s -w'"), " "))
	long := time.Now().Add(-time.Hour)
	write := func(dir, name, text string) {
		long = long.Add(time.Second)
		path := filepath.Join(dir, name)
		for _, err := range []error{os.WriteFile(path, []byte(text), 0o600), os.Chtimes(path, long, long), os.Chtimes(dir, long, long)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	expect := func(want string, asks bool) {
		t.Helper()
		asked, program := filepath.Join(dir, listingDir, "main.go"), filepath.Join(dir, "program")
		_ = os.Remove(asked)
		if err := build(realGo, dir, program); err != nil {
			t.Fatal(err)
		}
		if out, _ := exec.Command(program).CombinedOutput(); string(out) != want || (stampOf(asked) != stamp{}) != asks {
			t.Errorf("the program prints %q, want %q; the go command should be asked: %v", out, want, asks)
		}
	}
	write(library, "go.mod", "module library\ngo 1.26\n")
	write(library, "a.go", "package library\nvar Word = `one`")
	write(dir, "go.mod", "module notebook\ngo 1.26.0\nrequire library v1.2.3\nreplace library => "+library)
	write(dir, "main.go", `package main; import "library"; func main() { print(library.Word) }`)
	expect("one", true)
	write(dir, "main.go", `package main; import "library"; func main() { print(library.Word, 2) }`)
	expect("one2", false)
	write(library, "a.go", "package library\nvar Word = `two`")
	expect("two2", true)
	write(library, "b.go", "package library\nfunc init() { Word = `new` }")
	expect("new2", true)
	write(dir, "main.go", `package main; import ("library"; "runtime/debug")
		func main() { info, _ := debug.ReadBuildInfo(); print(library.Word, info.Deps[0].Version) }`)
	expect("newv1.2.3", true)

	// Once a cell imports one of our packages the others are known too, even under a new go.mod.
	ours := t.TempDir()
	t.Setenv("BELIEFSCOPE_IMPORTS", "beliefscope/...")
	for _, name := range []string{"a", "b"} {
		_ = os.Mkdir(filepath.Join(ours, name), 0o700) // the next line reports a failure
		write(filepath.Join(ours, name), "word.go", "package "+name+"\nconst Word = `"+name+"`")
	}
	write(ours, "go.mod", "module beliefscope\ngo 1.26\n")
	long = time.Now()
	write(dir, "go.mod", "module notebook\ngo 1.26.0\nrequire beliefscope v0.0.0\nreplace beliefscope => "+ours)
	for _, name := range []string{"a", "b"} {
		write(dir, "main.go", `package main; import "beliefscope/`+name+`"; func main() { print(`+name+`.Word) }`)
		expect(name, name == "a")
	}

	for _, source := range []string{`import "C"`, `import _ "internal/abi"`, "//go:embed x\nvar x string", `import _ "missing"`} {
		if write(dir, "main.go", "package main\n"+source+"\nfunc main() {}"); build(realGo, dir, filepath.Join(dir, "program")) == nil {
			t.Errorf("%s was not left to the go command", source)
		}
	}
}
