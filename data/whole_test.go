package data

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestDamageIsNeverSilent(t *testing.T) {
	plain, packed := record(t, sampleManifest(3), 0, 1, 2), filepath.Join(t.TempDir(), "packed")
	must(Pack(t.Context(), plain, packed, PackOptions{StateType: Int8}))
	random := rand.New(rand.NewPCG(3, 3))
	for _, dir := range []string{plain, packed} {
		for _, entry := range must(os.ReadDir(dir)) {
			path := filepath.Join(dir, entry.Name())
			whole := must(os.ReadFile(path))
			refused := func() {
				t.Helper()
				wantError(t, Check(t.Context(), dir), entry.Name())
				_, err := everything(dir)
				if err == nil {
					_, err = must(Open(dir)).Attachment("probe.json")
				}
				wantError(t, err, entry.Name())
			}
			for range 5 + len(whole)/50 {
				flipped := bytes.Clone(whole)
				flipped[random.IntN(len(whole))] ^= 1 << random.IntN(8)
				ok(t, os.WriteFile(path, flipped, 0o666))
				refused()
			}
			ok(t, os.Remove(path))
			refused()
			ok(t, os.WriteFile(path, whole, 0o666))
		}
		ok(t, Check(t.Context(), dir))
	}
}

func TestEditedManifests(t *testing.T) {
	dir := record(t, sampleManifest(1), 0)
	path := filepath.Join(dir, manifestName)
	unsigned := regexp.MustCompile(`"checksum": .*\n`).ReplaceAllString(string(must(os.ReadFile(path))), "")
	edit := func(from, to string) error {
		ok(t, os.WriteFile(path, []byte(strings.Replace(unsigned, from, to, 1)), 0o666))
		return Check(t.Context(), dir)
	}
	ok(t, edit(`"sample"`, `"renamed"`))
	wantError(t, edit(`"format": 1`, `"format": 2, "columns": 5`), "format 2", "upgrade")
	wantError(t, edit(`"rows-00000`, `"../rows-00000`), "not the name of a file inside")
	wantError(t, edit(`"width": 8`, `"width": 9`), "should be F32 [3 9]")
	wantError(t, edit(`"bool"`, `"floats"`), `column "won"`, "not of type floats")
}

func TestMerge(t *testing.T) {
	shard := func(index int, change func(*Manifest), episodes ...int) string {
		m := sampleManifest(7)
		m.Shard, m.Command = Shard{index, 3}, "record --shard 1/3 --seed 1"
		if change != nil {
			change(&m)
		}
		return record(t, m, episodes...)
	}
	a, b, c := shard(1, nil, 0, 3, 6), shard(2, nil, 1, 4), shard(3, nil, 2, 5)
	out := filepath.Join(t.TempDir(), "merged")
	merge := func(dirs ...string) error { return Merge(t.Context(), dirs, out) }

	wantError(t, merge(a, c), "missing", "1/3, 3/3")
	wantError(t, merge(a, b, b), "both hold episode 1")
	wantError(t, merge(a, b, shard(3, func(m *Manifest) { m.Model.Revision = "x" }, 2, 5)), `model revision is "x", not ""`)
	other := shard(3, nil, 2, 5)
	w := must(Create(other, must(Open(other)).Manifest))
	ok(t, w.Attach("probe.json", []byte("[]")))
	wantError(t, merge(a, b, other), `attachment "probe.json" differs`)
	ok(t, w.Add(8, nil))
	ok(t, w.Close())
	wantError(t, merge(a, b, other), "is partial")
	damaged := shard(3, nil, 2, 5)
	states := filepath.Join(damaged, "states-verbal-00000.safetensors")
	ok(t, os.WriteFile(states, make([]byte, must(os.Stat(states)).Size()), 0o666))
	wantError(t, merge(a, b, damaged), states)
	same(t, "files left by failures", len(must(os.ReadDir(filepath.Dir(out)))), 0)

	ok(t, merge(c, a, b))
	ok(t, Check(t.Context(), out))
	same(t, "merged run", must(everything(out)), must(everything(record(t, sampleManifest(7), upTo(7)...))))
	m := must(Open(out)).Manifest
	same(t, "manifest", []any{m.Command, m.Shard, m.Recorded}, []any{"record --seed 1", Shard{}, 7})
	wantError(t, merge(a, b, c), "already exists")
}

func TestPackCanDropAttachments(t *testing.T) {
	dir, slim := record(t, sampleManifest(2), 0, 1), filepath.Join(t.TempDir(), "slim")
	must(Pack(t.Context(), dir, slim, PackOptions{NoAttachments: true}))
	ok(t, Check(t.Context(), slim))
	same(t, "rows", must(Open(slim)).Len(), must(Open(dir)).Len())
	wantError(t, second(must(Open(slim)).Attachment("probe.json")), "has no attachment")
}

func TestPack(t *testing.T) {
	dir := record(t, sampleManifest(30), upTo(30)...)
	exact, slim := t.TempDir(), t.TempDir()
	same(t, "error of an exact pack", must(Pack(t.Context(), dir, exact, PackOptions{}))[1], PackError{Read: "decision", Layer: 4})
	same(t, "exact pack", must(everything(exact)), must(everything(dir)))

	changes := must(Pack(t.Context(), dir, slim, PackOptions{StateType: Int8, Reads: []string{"decision"}, Layers: []int{4}, Episodes: 20}))
	ok(t, Check(t.Context(), slim))
	r := must(Open(slim))
	same(t, "manifest", []any{r.Manifest.Packed, r.Layers(), r.Len(), r.Warnings()}, []any{[]packing{{F32, sampleManifest(30).Reads, 30, changes}}, []int{4}, 60, []string(nil)})
	before, largest := must(must(Open(dir)).States(4)).RawMatrix().Data, 0.0
	for i, v := range must(r.States(4)).RawMatrix().Data {
		largest = max(largest, math.Abs(v-before[i]))
	}
	// 60 normal draws span about 4.6, and rounding errs by a step over √12.
	if e := changes[0]; e.Max != largest || math.Abs(e.Relative/(4.6/254/math.Sqrt(12))-1) > 0.15 {
		t.Errorf("reported %+v; the largest error is %v", e, largest)
	}
	wantError(t, second(Pack(t.Context(), dir, t.TempDir(), PackOptions{Layers: []int{4, 5}})), "no layer 5")
	wantError(t, second(Create(exact, sampleManifest(30))), "packed")
}

func TestCSV(t *testing.T) {
	r := must(must(Open(record(t, sampleManifest(1), 0))).Subset([]int{0}))
	var buf bytes.Buffer
	ok(t, r.WriteCSV(&buf, false))
	posterior := must(json.Marshal(sampleEpisode(0)[0].Values["type_posterior"]))
	same(t, "CSV", buf.String(), "id,episode,step,type,type_posterior,payoff,won,said,history\n0,0,0,A,\""+string(posterior)+"\",,false,'=1+1,[]\n")
}

// testdata/version1 holds recordings of format 1, which must always be read
// the same. Never regenerate it.
func TestVersion1StaysReadable(t *testing.T) {
	for _, name := range []string{"plain", "packed"} {
		dir := filepath.Join("testdata", "version1", name)
		ok(t, Check(t.Context(), dir))
		same(t, name, must(everything(dir)), string(must(os.ReadFile(dir+".txt"))))
	}
}

// FuzzRows holds the quick line splitter to encoding/json.
func FuzzRows(f *testing.F) {
	f.Add([]byte(`{"a":-1.5e3,"b":["x]\"",null],"c":"\\"}`))
	f.Add([]byte(`{"c": {"x":[1]}, "a": [1, null]}`))
	columns := []Column{{Name: "a"}, {Name: "b"}, {Name: "c"}}
	f.Fuzz(func(t *testing.T, line []byte) {
		cells, err := newSplitter(columns).split(line)
		if err != nil {
			return
		}
		var want map[string]json.RawMessage
		valid := json.Unmarshal(line, &want) == nil
		for i, c := range cells {
			for _, typ := range []Type{Int, Float, Bool, String, Floats, Strings} {
				_, _ = c.decode(typ) // must not panic
			}
			if valid && !bytes.Equal(bytes.TrimSpace(c), want[columns[i].Name]) {
				t.Errorf("cell %d = %q, want %q", i, c, want[columns[i].Name])
			}
		}
	})
}

func FuzzManifest(f *testing.F) {
	text := must(os.ReadFile("testdata/version1/packed/manifest.json"))
	var compact bytes.Buffer
	ok(f, json.Compact(&compact, regexp.MustCompile(`"checksum": .*\n`).ReplaceAll(text, nil)))
	f.Add(compact.Bytes())
	dir := f.TempDir()
	ok(f, os.CopyFS(dir, os.DirFS("testdata/version1/packed")))
	f.Fuzz(func(t *testing.T, text []byte) {
		ok(t, os.WriteFile(filepath.Join(dir, manifestName), text, 0o666))
		if Check(t.Context(), dir) == nil {
			ok(t, must(Open(dir)).Frame().Err)
		}
		_, _ = everything(dir) // must not panic
	})
}
