package data

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
)

var shardFlag = regexp.MustCompile(`\s+--shard[ =]\S+`)

// Merge joins all the shards of one run into the new or empty folder out. The
// result holds the rows and states that an unsharded run gives. Merge refuses
// shards that are unfinished, missing, overlapping or damaged, or that differ
// in a setting or an attachment.
func Merge(ctx context.Context, shardDirs []string, out string) error {
	if len(shardDirs) == 0 {
		return errors.New("no shards to merge")
	}
	var shards []*store
	for _, dir := range shardDirs {
		r, err := Open(dir)
		if err != nil {
			return err
		}
		shards = append(shards, r.store)
	}
	slices.SortStableFunc(shards, func(a, b *store) int { return cmp.Compare(a.catalog.Shard.Index, b.catalog.Shard.Index) })
	if err := cmp.Or(checkAgreement(shards), checkOverlap(shards), checkCoverage(shards)); err != nil {
		return err
	}
	m := shards[0].catalog.Manifest
	m.Shard, m.Rows, m.Recorded, m.Command = Shard{}, 0, 0, shardFlag.ReplaceAllString(m.Command, "")
	return staged(out, func(dir string) error {
		w := newWriter(dir, m)
		for _, s := range shards {
			for _, p := range s.catalog.Pieces {
				copied, err := copyPiece(p, s.dir, dir, len(w.catalog.Pieces))
				if err := cmp.Or(err, ctx.Err()); err != nil {
					return err
				}
				w.catalog.Pieces = append(w.catalog.Pieces, copied)
			}
			w.catalog.Rows += s.catalog.Rows
			w.catalog.Recorded += s.catalog.Recorded
			if err := w.copyAttachments(s, true); err != nil {
				return err
			}
		}
		return w.Finish()
	})
}

func checkAgreement(shards []*store) error {
	first := shards[0]
	holder := map[string]*store{} // the first shard that has each attachment
	for _, s := range shards {
		m := s.catalog.Manifest
		m.Shard.Index = first.catalog.Shard.Index
		if found := differences(m, first.catalog.Manifest); len(found) > 0 {
			return fmt.Errorf("%s is not from the same run as %s: its %s", s.dir, first.dir, strings.Join(found, "; its "))
		}
		if m.Status != StatusComplete {
			return fmt.Errorf("%s is partial; finish it by running its command again", s.dir)
		}
		if len(m.Packed) > 0 {
			return fmt.Errorf("%s is packed; merge the shards first, and pack the result", s.dir)
		}
		for _, name := range sortedKeys(s.catalog.Attachments) {
			other := cmp.Or(holder[name], s)
			if holder[name] = other; other.catalog.Attachments[name].SHA256 != s.catalog.Attachments[name].SHA256 {
				return fmt.Errorf("attachment %q differs between %s and %s, so they did not share their first stage; record one of them again", name, other.dir, s.dir)
			}
		}
	}
	return nil
}

func checkOverlap(shards []*store) error {
	holder := map[int]*store{}
	for _, s := range shards {
		for _, episode := range s.episodes() {
			if other := holder[episode]; other != nil {
				return fmt.Errorf("%s and %s overlap: both hold episode %d; give each shard once", other.dir, s.dir, episode)
			}
			holder[episode] = s
		}
	}
	return nil
}

// checkCoverage wants every shard once, numbered from 0 or from 1.
func checkCoverage(shards []*store) error {
	count := max(shards[0].catalog.Shard.Count, 1)
	var given []string
	for _, s := range shards {
		given = append(given, s.catalog.Shard.String())
	}
	span := shards[len(shards)-1].catalog.Shard.Index - shards[0].catalog.Shard.Index + 1
	if len(shards) != count || span != count || len(slices.Compact(slices.Clone(given))) != count {
		return fmt.Errorf("a shard is missing or repeated: the run has %d, and these were given: %s", count, strings.Join(given, ", "))
	}
	return nil
}

// copyPiece copies a piece's files under a new number, verifying them on the way.
func copyPiece(p piece, from, to string, number int) (piece, error) {
	var err error
	copyFile := func(f file, name string) (copied file) {
		if f.Name == "" || err != nil {
			return copied
		}
		if f.isGzipped() {
			name += ".gz"
		}
		copied, err = writeFile(to, name, func(w io.Writer) error { return f.copyTo(w, from) })
		return copied
	}
	copied := piece{
		Number: number, Empty: p.Empty, States: map[string]file{},
		Rows:    copyFile(p.Rows, textFileName("rows", number)),
		Prompts: copyFile(p.Prompts, textFileName("prompts", number)),
	}
	for read, f := range p.States {
		copied.States[read] = copyFile(f, statesFileName(read, number))
	}
	return copied, err
}
