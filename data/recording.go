package data

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"beliefscope/internal/list"
)

// Recording is an opened recording, or a view of some of its rows. It never
// changes and is safe for concurrent use. Rows are numbered from 0 within the
// view.
type Recording struct {
	// Name is the name of the recording's folder.
	Name string
	// Manifest describes the whole recording, also in a view. Do not modify it.
	Manifest Manifest

	store   *store
	rows    []int // indices into store.rows
	read    Read
	derived []derivedColumn
}

// Len returns the number of rows.
func (r *Recording) Len() int { return len(r.rows) }

// Label names the model for a figure. It says when that is synthetic, or a trained player.
func (r *Recording) Label() string {
	m := r.Manifest
	name := m.Model.Name[strings.LastIndex(m.Model.Name, "/")+1:]
	if m.Model.Adapter != "" {
		name += " + " + m.Model.Adapter
	}
	name = cmp.Or(name, r.Name)
	if m.Source == SourceImported {
		return name + " (imported)"
	}
	return name + m.Qualifier()
}

// Summary describes the view in one line.
func (r *Recording) Summary() string {
	episodes := slices.Compact(slices.Sorted(slices.Values(r.Episodes())))
	states := "no hidden states"
	if r.read.Name != "" {
		states = fmt.Sprintf("%s of width %d", counted(len(r.read.Layers), "layer"), r.read.Width)
	}
	return fmt.Sprintf("%s: %s, %s, %s, %s", r.Name, r.Label(), counted(len(episodes), "episode"), counted(r.Len(), "row"), states)
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// Warnings says when the recording is only a part of what was planned, what its
// import had to assume, how many answers are missing, and when its name hides another recording.
func (r *Recording) Warnings() []string {
	warnings := slices.Clone(r.store.hiding)
	m := r.Manifest
	if m.Shard.Count > 1 {
		warnings = append(warnings, fmt.Sprintf("%s is only shard %s of a run; `beliefscope merge` joins shards", r.Name, m.Shard))
	}
	if m.Status != StatusComplete {
		warnings = append(warnings, fmt.Sprintf("%s is partial, with %d of %d episodes; the command that made it resumes it", r.Name, m.Recorded, m.Episodes))
	}
	for _, assumption := range m.Assumptions {
		warnings = append(warnings, r.Name+": "+assumption)
	}
	return append(warnings, r.unanswered()...)
}

// Episodes returns the episode of each row.
func (r *Recording) Episodes() []int {
	return list.Map(r.rows, func(row int) int { return r.store.rows[row].id / idStride })
}

// Prompt returns the exact text that the model saw for a row, or "" if none
// was recorded.
func (r *Recording) Prompt(row int) (string, error) {
	if err := r.checkRow(row); err != nil {
		return "", err
	}
	stored := r.store.rows[r.rows[row]]
	prompts, err := r.store.pieces[stored.piece].prompts()
	if err != nil || prompts[stored.id].missing() {
		return "", err
	}
	text, err := prompts[stored.id].text()
	if err != nil {
		return "", r.store.catalog.Pieces[stored.piece].Prompts.damaged(r.store.dir, "id %d: %v", stored.id, err)
	}
	return text, nil
}

func (r *Recording) checkRow(row int) error {
	if row < 0 || row >= r.Len() {
		return fmt.Errorf("%s has %d rows, numbered from 0: there is no row %d", r.Name, r.Len(), row)
	}
	return nil
}

// Attachment returns a side file, such as a fitted probe. If there is none of
// that name, the error matches fs.ErrNotExist.
func (r *Recording) Attachment(name string) ([]byte, error) {
	return r.store.catalog.attachment(r.store.dir, name)
}

// Fingerprint identifies the content of this view, for use as a cache key: the
// manifest with its checksums, the rows chosen, the read, and added columns.
// It does not depend on the folder's name or place.
func (r *Recording) Fingerprint() string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	_ = encoder.Encode([]any{r.store.catalog.unversioned(), r.read.Name, r.Len()}) // it was read from JSON
	var buf []byte
	for _, row := range r.rows {
		buf = binary.AppendUvarint(buf, uint64(row))
	}
	hash.Write(buf)
	for _, d := range r.derived {
		_ = encoder.Encode(d.Column)
		for _, c := range d.cells {
			fmt.Fprintf(hash, "%s\n", c)
		}
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
