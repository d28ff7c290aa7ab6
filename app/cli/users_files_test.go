package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gota/gota/dataframe"
	"github.com/go-gota/gota/series"
	"github.com/spf13/pflag"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/frame"
	"beliefscope/internal/home"
	"beliefscope/internal/need"
	"beliefscope/internal/workspace"
)

// A writing is one way to write into the folder OUT. IN is a folder of inputs.
type writing struct {
	// first fills an empty OUT, and again is what the user runs next. overwrite is
	// the flag that lets again replace what first wrote, if it needs one.
	first, again, overwrite string
	// names are files that it writes, and that a user may have too.
	names []string
}

const (
	recordSmall  = "record matrix-hops --model planted:gapped --episodes 40 "
	probeSmall   = "probe IN/whole --target opponent_type --layers 0 --no-controls "
	kernelFolder = "kernels/beliefscope/"
)

var recordingNames = []string{"manifest.json", "rows-00000.jsonl"}

var writings = []writing{
	{first: recordSmall + "--out OUT", names: recordingNames},
	{first: "grid matrix-hops --seeds 0 --model planted:gapped --episodes 10 --out OUT", names: []string{"matrix-hops-default-seed0/manifest.json"}},
	{first: "screen --model planted:gapped --episodes 4 --out OUT", names: recordingNames},
	{first: "import --table IN/a.csv --out OUT", again: "import --table IN/b.csv --out OUT", overwrite: "--replace", names: recordingNames},
	{first: "merge IN/shards/0 IN/shards/1 --out OUT", names: recordingNames},
	{first: "pack IN/whole --out OUT", names: []string{"manifest.json", "rows-00000.jsonl.gz"}},
	{first: "figures belief-hops --data IN/whole --out OUT", names: []string{"index.html", "belief-hops.csv", "belief-hops.svg"}},
	{first: probeSmall + "--save OUT/manifest.json", again: probeSmall + "--seed 1 --save OUT/manifest.json", names: []string{"manifest.json"}},
	{first: probeSmall + "--chart OUT/table.csv", again: probeSmall + "--seed 1 --chart OUT/table.csv", names: []string{"table.csv"}},
	{first: "run IN/a/mine.ipynb --html --out OUT", again: "run IN/b/mine.ipynb --html --out OUT", names: []string{"mine.ipynb", "mine.html"}},
	{first: "handout --out OUT", names: []string{"2-your-first-probe.ipynb"}},
	{first: "grade IN/a --out OUT/marks.csv", names: []string{"marks.csv"}},
	{first: "kernel install", again: "kernel remove", names: []string{kernelFolder + "kernel.json"}},
	{first: "train matrix-type --player knows --steps 1 --out OUT", names: []string{"config.json", "model.safetensors", "recipe.json", "curve.csv"}},
	{first: "lab", names: []string{"start.ipynb", "course/7-decodable-is-not-used.ipynb"}},
}

// printOnly lists the commands that write nothing outside the caches.
var printOnly = []string{"catalog", "check", "compare", "doctor", "export", "fetch", "list", "methods", "solve", "version"}

func TestEveryCommandThatWritesIsTried(t *testing.T) {
	writes := regexp.MustCompile(`^(out|save|chart|replace|overwrite|force)$|-(out|dir)$`)
	for _, build := range commands {
		cmd, tried := build(), ""
		for _, w := range writings {
			if strings.Fields(w.first)[0] == cmd.Name() {
				tried += strings.Join([]string{w.first, w.again, w.overwrite, ""}, " ")
			}
		}
		if (tried == "") != slices.Contains(printOnly, cmd.Name()) {
			t.Errorf("put %s either in writings or in printOnly", cmd.Name())
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if writes.MatchString(f.Name) && !strings.Contains(tried, "--"+f.Name+" ") {
				t.Errorf("no writing tries %s --%s", cmd.Name(), f.Name)
			}
		})
	}
}

// usersFiles writes files of a user's in dir. It returns a function that checks
// that they are as they were, and that nothing temporary is beside them.
func usersFiles(t *testing.T, dir string, names ...string) (check func(after string)) {
	t.Helper()
	text := func(name string) string { return `{"the user's": "` + name + `"}` }
	for _, name := range names {
		writeUsers(t, filepath.Join(dir, name), text(name))
	}
	return func(after string) {
		t.Helper()
		for _, name := range names {
			if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != text(name) {
				t.Errorf("after %s, the user's %s holds %.40q (%v)", after, name, got, err)
			}
		}
		_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".tmp") && !slices.Contains(names, filepath.Base(path)) {
				t.Errorf("%s left %s", after, path)
			}
			return nil
		})
	}
}

func writeUsers(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestAUsersFilesAreNeverChanged(t *testing.T) {
	in := t.TempDir()
	for i, name := range []string{"a", "b"} {
		writeUsers(t, filepath.Join(in, name+".csv"), "episode,said\n0,x\n1,"+name+"\n")
		writeUsers(t, filepath.Join(in, name, "mine.ipynb"), `{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "`+name+`"}]}`)
		mustCall(t, strings.Fields(fmt.Sprintf("%s--shard %d/2 --out %s/shards/%[2]d", recordSmall, i, in))...)
	}
	mustCall(t, strings.Fields(recordSmall+"--out "+in+"/whole")...)
	beside := []string{"notes.txt", "draft.tmp", "rows.csv", ".git/HEAD", "plots/index.html", kernelFolder + "logo-64x64.png"}

	for _, w := range writings {
		name := strings.Fields(w.first)[0]
		t.Run(name, func(t *testing.T) {
			if name == "run" || name == "kernel" || name == "grade" {
				if testing.Short() {
					t.Skip("it builds the kernel")
				}
			} else {
				t.Setenv(home.Variable, filepath.Join(in, "cache"))
			}
			if name == "train" {
				need.Python(t)
			}
			run := func(out, command string) (failure string) {
				t.Setenv("JUPYTER_DATA_DIR", out)
				if command == "lab" { // all that it writes outside the cache folder, with no server
					ws, err := workspace.Find()
					if err == nil {
						err = ws.LayOut(out, new(strings.Builder))
					}
					return strings.TrimPrefix(fmt.Sprint(err), "<nil>")
				}
				args := strings.Fields(command)
				for i := range args {
					args[i] = strings.NewReplacer("IN", in, "OUT", out).Replace(args[i])
				}
				if status, _, stderr := call(t, args...); status != 0 {
					return stderr
				}
				return ""
			}
			commands := []string{w.first}
			if w.again != "" {
				commands = append(commands, w.again)
			}
			if w.overwrite != "" {
				commands = append(commands, w.again+" "+w.overwrite)
			}

			// The user's files have the very names that are to be written.
			for _, taken := range w.names {
				out := t.TempDir()
				check := usersFiles(t, out, taken, ".git/HEAD")
				for _, command := range commands {
					if failure := run(out, command); !strings.Contains(failure, out) && name != "lab" {
						t.Errorf("%s, with %s in the way, said %q", command, taken, failure)
					}
					check(command)
				}
			}

			// They lie beside what was written, and beside what a killed run left.
			out := t.TempDir()
			left := filepath.Join(out, filepath.Dir(w.names[0]), ".beliefscope-00000000-1.tmp")
			writeUsers(t, filepath.Join(left, "half"), "")
			if err := os.Chtimes(left, time.Time{}, time.Now().AddDate(0, 0, -2)); err != nil {
				t.Fatal(err)
			}
			if failure := run(out, w.first); failure != "" {
				t.Fatal(failure)
			}
			check, failure := usersFiles(t, out, beside...), ""
			for _, command := range commands {
				failure = run(out, command)
				check(command)
			}
			if (failure != "") != (name == "merge" || name == "pack") { // these never replace a recording
				t.Errorf("%s, run again, said %q", name, failure)
			}
		})
	}
}

func TestReplacingAnImportInTheCurrentFolderKeepsItsTable(t *testing.T) {
	table := filepath.Join(t.TempDir(), "a.csv")
	writeUsers(t, table, "episode,said\n0,x\n")
	t.Chdir(t.TempDir())
	mustCall(t, "import", "--table", table, "--out", ".")
	check := usersFiles(t, ".", ".git/HEAD")
	writeUsers(t, "b.csv", "episode,said\n0,y\n")
	for range 2 { // the second needs the table to be there still
		mustCall(t, "import", "--table", "b.csv", "--out", ".", "--replace")
	}
	check("import --replace")
	if rows := mustCall(t, "export", "."); !strings.Contains(rows, ",y") {
		t.Errorf("the recording holds %s", rows)
	}
}

func TestSavingFromACellLosesNothing(t *testing.T) {
	points := []chart.Point{{X: 1, Y: 2}}
	for name, save := range map[string]func(string) error{
		"chart": chart.Chart{Layers: []chart.Layer{{Mark: chart.Scatter, Points: points}}}.Save,
		"frame": func(path string) error { return frame.SaveCSV(path, dataframe.New(series.Ints(1))) },
	} {
		t.Chdir(t.TempDir())
		writeUsers(t, "t.csv", "episode\n0\n")
		mustCall(t, "import", "--table", "t.csv", "--out", "mine")
		for range 2 {
			if err := save("t.csv"); err != nil {
				t.Fatal(err)
			}
		}
		if kept, _ := filepath.Glob("t.kept-*"); len(kept) != 1 || !strings.Contains(mustCall(t, "import", "--table", kept[0], "--out", "again"), "1 row") {
			t.Errorf("%s: the user's table is kept as %q", name, kept)
		}
		for _, path := range []string{"mine/manifest.json", "t.tex"} {
			if err := save(path); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: saving to %s gave %v", name, path, err)
			}
		}
		mustCall(t, "check", "mine")
	}
}

func TestFoldersOfShardsMergeNameByName(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, part := range []string{"--seed 1 --out shards/%d/a", "--seed 2 --out shards/%d/b"} {
		for i := range 2 {
			mustCall(t, strings.Fields(fmt.Sprintf(recordSmall+"--shard %d/2 "+part, i, i))...)
		}
	}
	if got := mustCall(t, "merge", "shards/0", "shards/1", "--out", "whole"); strings.Count(got, "40 episodes") != 2 {
		t.Error(got)
	}
	mustCall(t, "check", "whole/a", "whole/b")
}
