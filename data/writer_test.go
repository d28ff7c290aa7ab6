package data

import (
	"bufio"
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// everything spells out a recording's rows, prompts and states.
func everything(dir string) (string, error) {
	r, err := Open(dir)
	if err != nil {
		return "", err
	}
	prompts := make([]string, r.Len())
	for row := range prompts {
		if prompts[row], err = r.Prompt(row); err != nil {
			return "", err
		}
	}
	var buf bytes.Buffer
	if err := must(r.With(Column{Name: "prompt"}, prompts)).WriteJSONL(&buf); err != nil {
		return "", err
	}
	for _, read := range r.Manifest.Reads {
		view, err := r.Read(read.Name)
		if err != nil {
			return "", err
		}
		for _, layer := range view.Layers() {
			states, err := view.States(layer)
			if err != nil {
				return "", err
			}
			fmt.Fprintln(&buf, read.Name, layer, states.RawMatrix().Data)
		}
	}
	return buf.String(), nil
}

func upTo(n int) (episodes []int) {
	for i := range n {
		episodes = append(episodes, i)
	}
	return episodes
}

func TestAddRefusesBadRowsWhole(t *testing.T) {
	w := must(Create(t.TempDir(), sampleManifest(1)))
	defer w.Close()
	for want, spoil := range map[string]func(Row){
		`row 1: read "decision", layer 4, column 5: the state is NaN`: func(r Row) { r.States["decision"][1][5] = float32(math.NaN()) },
		`layer 0: the width is 8, but the vector has 7`:               func(r Row) { r.States["decision"][0] = make([]float32, 7) },
		`no read "other"`:                           func(r Row) { r.States["other"] = [][]float32{{1}} },
		`column "won": the column's type is bool`:   func(r Row) { r.Values["won"] = "yes" },
		`no column "payof"; did you mean "payoff"`:  func(r Row) { r.Values["payof"] = 1 },
		`column "type_posterior": element 1: +Inf `: func(r Row) { r.Values["type_posterior"] = []float64{0, math.Inf(1)} },
	} {
		rows := sampleEpisode(0)
		spoil(rows[1])
		wantError(t, w.Add(0, rows), want)
	}
	ok(t, w.Add(0, sampleEpisode(0)))
	wantError(t, w.Add(0, sampleEpisode(0)), "added already")
	ok(t, w.Finish())
	same(t, "rows", must(Open(w.dir)).Len(), 3)
}

func TestCreateRefuses(t *testing.T) {
	dir := t.TempDir()
	w := must(Create(dir, sampleManifest(2)))
	wantError(t, second(Create(dir, sampleManifest(2))), "another process")
	ok(t, w.Add(1, nil))
	ok(t, w.Close())

	m := sampleManifest(2)
	m.Seed, m.Settings["rounds"] = 7, 4
	wantError(t, second(Create(dir, m)), "seed is 18446744073709551615, not 7", "setting rounds is 3, not 4")

	m = sampleManifest(2)
	m.Command = "spelt another way"
	w = must(Create(dir, m))
	same(t, "episodes held, the empty one included", []bool{w.Has(0), w.Has(1)}, []bool{false, true})
	ok(t, w.Close())

	wantError(t, second(Create(filepath.Dir(dir), m)), "choose a new or empty folder")
}

func TestManifestHoldsNoAbsolutePath(t *testing.T) {
	m, home := sampleManifest(1), t.TempDir()
	m.Model.Name, m.Settings["probe"], m.Settings["suffix"] = home+"/tiny", home+"/probe.json", "/no_think"
	m.Command = fmt.Sprintf("record --model %s/tiny/ --shard 1/3 --out='%[1]s/my runs/a b' '--x=%[1]s/y' org/name", home)
	got := must(Open(record(t, m, 0))).Manifest
	same(t, "command", got.Command, "record --model tiny --shard 1/3 --out='a b' '--x=y' org/name")
	same(t, "names", []any{got.Model.Name, got.Settings["probe"], got.Settings["suffix"]}, []any{"tiny", "probe.json", "/no_think"})
}

const killedEpisodes = 40

// finish adds the episodes that dir lacks, and calls flushed after each.
func finish(t *testing.T, dir string, episodes int, flushed func()) []string {
	w := must(Create(dir, sampleManifest(episodes)))
	for episode := range episodes {
		if !w.Has(episode) {
			ok(t, w.Add(episode, sampleEpisode(episode)))
			ok(t, w.Flush())
			flushed()
		}
	}
	ok(t, w.Finish())
	ok(t, w.Close())
	return w.Warnings()
}

func TestKilledAndResumed(t *testing.T) {
	if dir := os.Getenv("RECORD_UNTIL_KILLED"); dir != "" {
		finish(t, dir, killedEpisodes, func() { fmt.Println("flushed") })
		return
	}
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(2, 2))
	for range 12 {
		child := exec.Command(os.Args[0], "-test.run=^TestKilledAndResumed$")
		child.Env = append(os.Environ(), "RECORD_UNTIL_KILLED="+dir)
		out := must(child.StdoutPipe())
		ok(t, child.Start())
		must(bufio.NewReader(out).ReadString('\n'))
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		_ = child.Process.Kill() // it may have finished
		_ = child.Wait()
		ok(t, Check(t.Context(), dir))
	}
	finish(t, dir, killedEpisodes, func() {})
	same(t, "resumed run", must(everything(dir)), must(everything(record(t, sampleManifest(killedEpisodes), upTo(killedEpisodes)...))))
}

// A limit on the size of files stands in for a full disk. It holds for a whole process, so the test starts one.
func TestFullDisk(t *testing.T) {
	if os.Getenv("LIMIT_FILE_SIZE") == "" {
		child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		child.Env = append(os.Environ(), "LIMIT_FILE_SIZE=1")
		if out, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
		return
	}
	var usual syscall.Rlimit
	ok(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	for name, size := range map[string]uint64{"rows-00001.jsonl": 1, manifestName: 1500} {
		dir := t.TempDir()
		w := must(Create(dir, sampleManifest(2)))
		ok(t, w.Add(0, sampleEpisode(0)))
		ok(t, w.Flush())
		before := len(must(os.ReadDir(dir)))
		ok(t, w.Add(1, sampleEpisode(1)))
		ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: size, Max: usual.Max}))
		err := w.Flush()
		ok(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual))
		wantError(t, err, filepath.Join(dir, name), "file too large", "1 episodes saved before are safe")
		ok(t, Check(t.Context(), dir))
		same(t, "files after the failure", len(must(os.ReadDir(dir))), before)
		same(t, "rows after the failure", must(Open(dir)).Len(), 3)
		ok(t, w.Close())
		same(t, "rows after a retry", must(Open(dir)).Len(), 6)
	}
}

func TestAFinishedRecordingIsNotWrittenAgain(t *testing.T) {
	dir := record(t, sampleManifest(4), upTo(4)...)
	finish(t, dir, 4, func() {})
	before := must(os.Stat(filepath.Join(dir, manifestName)))
	if finish(t, dir, 4, func() {}); !os.SameFile(before, must(os.Stat(filepath.Join(dir, manifestName)))) {
		t.Error("the manifest was replaced")
	}
}

func TestResumeMendsDamage(t *testing.T) {
	dir := record(t, sampleManifest(4), upTo(4)...)
	want := must(everything(dir))
	ok(t, os.Truncate(filepath.Join(dir, "states-decision-00000.safetensors"), 10))
	ok(t, os.WriteFile(filepath.Join(dir, "notes.txt"), nil, 0o666))
	again := 0
	warnings := finish(t, dir, 4, func() { again++ })
	if again != 2 || !strings.Contains(fmt.Sprint(warnings), "states-decision-00000") {
		t.Errorf("recorded %d episodes again, with warnings %q", again, warnings)
	}
	same(t, "mended recording", must(everything(dir)), want)
	ok(t, second(os.Stat(filepath.Join(dir, "notes.txt"))))
}
