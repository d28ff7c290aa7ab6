package data

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestTheSameCallRepairsEveryFile(t *testing.T) {
	source := record(t, sampleManifest(3), 0, 1, 2)
	for name, write := range map[string]func(out string) error{
		"build":   func(out string) error { return Build(out, sampleManifest(3), sampleRows(3)) },
		"rebuild": func(out string) error { return Rebuild(out, sampleManifest(3), sampleRows(3), false) },
		"merge":   func(out string) error { return Merge(t.Context(), []string{source}, out) },
		"pack":    func(out string) error { return second(Pack(t.Context(), source, out, PackOptions{StateType: Int8})) },
	} {
		out := t.TempDir()
		ok(t, write(out))
		want, files := must(Open(out)).Fingerprint(), must(visibleIn(out))
		for i, file := range files {
			if file == manifestName || i%2 == 0 {
				ok(t, os.Remove(filepath.Join(out, file)))
			} else {
				put(t, filepath.Join(out, file), "damaged")
			}
			ok(t, write(out))
			ok(t, Check(t.Context(), out))
			same(t, name+" after losing "+file, []any{must(Open(out)).Fingerprint(), len(must(os.ReadDir(out)))}, []any{want, len(files)})
		}
	}
}

func TestADamagedRecordingIsNotReplacedByAnother(t *testing.T) {
	for _, lost := range []string{"rows-00000.jsonl", manifestName} {
		out := t.TempDir()
		ok(t, Build(out, sampleManifest(3), sampleRows(3)))
		ok(t, os.Remove(filepath.Join(out, lost)))
		prompts := filepath.Join(out, "prompts-00000.jsonl")
		before := must(os.ReadFile(prompts))
		wantError(t, Build(out, sampleManifest(2), sampleRows(2)), "choose another")
		same(t, "prompts", must(os.ReadFile(prompts)), before)
	}
}

func TestRebuildReplacesOnlyWhenTold(t *testing.T) {
	out := t.TempDir()
	ok(t, Rebuild(out, sampleManifest(3), sampleRows(3), false))
	if err := Rebuild(out, sampleManifest(2), sampleRows(2), false); !errors.Is(err, fs.ErrExist) {
		t.Errorf("another recording gave %v", err)
	}
	failing := func(yield func(Row, error) bool) { yield(Row{}, errors.New("a bad line")) }
	wantError(t, Rebuild(out, sampleManifest(2), failing, true), "a bad line")
	imported := sampleManifest(2)
	imported.Source = SourceImported
	wantError(t, Rebuild(out, imported, sampleRows(2), true), `"planted"`)
	same(t, "rows", must(Open(out)).Len(), 9)

	ok(t, Rebuild(out, sampleManifest(2), sampleRows(2), true))
	ok(t, Rebuild(out, sampleManifest(2), sampleRows(2), false))
	same(t, "replaced", must(everything(out)), must(everything(record(t, sampleManifest(2), 0, 1))))
	same(t, "files", len(must(os.ReadDir(out))), 5)
}

func TestADamagedAttachmentIsMadeAgainAsItWas(t *testing.T) {
	dir := record(t, sampleManifest(1), 0)
	put(t, filepath.Join(dir, "attached-44136fa355b3-probe.json"), "{]")
	w := must(Create(dir, sampleManifest(1)))
	defer w.Close()
	same(t, "damaged", []any{w.Damaged(), errors.Is(second(w.Attachment("probe.json")), fs.ErrNotExist)}, []any{[]string{"probe.json"}, true})
	wantError(t, w.Finish(), "probe.json is damaged")
	wantError(t, w.Attach("probe.json", []byte("[]")), "other contents than the rows were recorded with")
	ok(t, w.Attach("probe.json", []byte("{}")))
	ok(t, w.Finish())
	ok(t, Check(t.Context(), dir))
}

func TestALargeGzippedFileReadsWhole(t *testing.T) {
	dir, text := t.TempDir(), bytes.Repeat([]byte("0123456789abcde\n"), 2<<20+1)
	var packed bytes.Buffer
	zipper := must(gzip.NewWriterLevel(&packed, gzip.BestSpeed))
	ok(t, errors.Join(second(zipper.Write(text)), zipper.Close()))
	if f := must(writeFile(dir, "rows.gz", content(packed.Bytes()))); !bytes.Equal(must(f.loadText(dir, 2<<20+1)), text) {
		t.Error("the text differs")
	}
}

func TestLimitsAreNamed(t *testing.T) {
	var member bytes.Buffer // gzip files can be joined, which makes large ones quickly
	ok(t, gzipped(bytes.Repeat([]byte("\n"), 4<<20))(&member))
	forge := func(change func(c *catalog), megabytes ...int) error {
		dir := t.TempDir()
		c := catalog{Manifest: must(sampleManifest(1).prepared())}
		for i, size := range megabytes {
			rows := must(writeFile(dir, textFileName("rows", i)+".gz", content(bytes.Repeat(member.Bytes(), size/4))))
			c.Pieces = append(c.Pieces, piece{Number: i, Rows: rows})
		}
		change(&c)
		put(t, filepath.Join(dir, manifestName), string(must(json.Marshal(c))))
		return second(Open(dir))
	}
	wantError(t, forge(func(c *catalog) { c.Rows = maxRows + 1 }), "limit on a recording's rows")
	wantError(t, forge(func(c *catalog) {
		c.Rows = maxRows
		for i := range 2 {
			c.Columns = append(c.Columns, Column{Name: fmt.Sprint("extra", i), Type: Int})
		}
	}), "limit on a recording's values")
	wantError(t, forge(func(c *catalog) { c.Rows = 3 }, 40), "41943040 lines, past the limit of 3")
	wantError(t, forge(func(c *catalog) { c.Command = string(bytes.Repeat([]byte("a"), maxManifest)) }), "limit on a manifest's size")
	if !testing.Short() {
		wantError(t, forge(func(*catalog) {}, 1028), "limit on a gzipped file")
		wantError(t, forge(func(*catalog) {}, 700, 700, 700), "limit on gzipped rows")
	}
}
