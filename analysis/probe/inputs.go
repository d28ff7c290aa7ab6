package probe

import (
	"cmp"
	"fmt"
	"hash/fnv"
	"math"
	"strings"
	"sync"
	"unicode"

	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/linalg"
	"beliefscope/internal/simd"
)

// input is a matrix of features that is read only when a fit is not cached.
type input struct {
	layers []int  // nil if the features are not states
	from   string // the read that they are of
	width  int
	key    func() cache.Key
	// read fills dst with the given rows.
	read func(dst linalg.Matrix, rows []int) error
}

func (in input) load(rows []int) (linalg.Matrix, error) {
	x := linalg.New[float32](len(rows), in.width)
	const chunks = 8
	errs := make([]error, chunks)
	linalg.Chunks(len(rows), chunks, func(chunk, from, to int) {
		errs[chunk] = in.read(linalg.Rows(x, from, to), rows[from:to])
	})
	return x, cmp.Or(errs...)
}

// layer is the input's one layer, or -1.
func (in input) layer() int {
	if len(in.layers) == 1 {
		return in.layers[0]
	}
	return -1
}

// states reads layers side by side.
func states(rec *data.Recording, layers ...int) input {
	width := rec.Width()
	return input{
		layers: layers,
		from:   rec.CurrentRead().Name,
		width:  width * len(layers),
		key:    sync.OnceValue(func() cache.Key { return cache.NewKey(rec.Fingerprint(), layers) }),
		read: func(dst linalg.Matrix, rows []int) error {
			for i, row := range rows {
				for l, layer := range layers {
					if err := rec.StatesInto(dst.Row(i)[l*width:], layer, row, row+1); err != nil {
						return err
					}
				}
			}
			return nil
		},
	}
}

// inMemory offers features that are already loaded, in single precision.
func inMemory[T simd.Float](x simd.Matrix[T]) input {
	return input{
		width: x.Cols,
		key: sync.OnceValue(func() cache.Key {
			if !cache.Enabled() {
				return cache.Key{}
			}
			return cache.NewKey(x.Rows, x.Cols, x.Stride, x.Data)
		}),
		read: func(dst linalg.Matrix, rows []int) error {
			for i, row := range rows {
				linalg.Convert(dst.Row(i), x.Row(row))
			}
			return nil
		},
	}
}

// columnFeatures lays columns side by side. Text becomes one indicator per
// value; values lists those by column, and is filled in where it has no entry.
func columnFeatures(rec *data.Recording, names []string, values map[string][]string) (linalg.Matrix, error) {
	var parts [][][]float64
	width := 0
	for _, name := range names {
		c, err := readColumn(rec, name)
		if err != nil {
			return linalg.Matrix{}, err
		}
		err = c.check()
		if err == nil && c.text {
			if values[name] == nil {
				values[name] = c.distinct()
			}
			var t target
			t, err = c.oneHot(name, values[name])
			c.vectors = t.values
		}
		if err != nil {
			return linalg.Matrix{}, fmt.Errorf("%s: feature column %q: %w", rec.Name, name, err)
		}
		parts, width = append(parts, c.vectors), width+len(c.vectors[0])
	}
	x := linalg.New[float32](rec.Len(), width)
	for i := range x.Rows {
		at := 0
		for _, part := range parts {
			linalg.Convert(x.Row(i)[at:], part[i])
			at += len(part[i])
		}
	}
	return x, nil
}

const surfaceColumn = "surface"

// surfaceFeatures returns what can be seen without a model: the column
// "surface", else counts of the prompt's words. It reports whether there is either.
func surfaceFeatures(rec *data.Recording) (linalg.Matrix, bool, error) {
	if rec.Has(surfaceColumn) {
		x, err := columnFeatures(rec, []string{surfaceColumn}, map[string][]string{})
		return x, err == nil, err
	}
	const buckets = 512
	x, found := linalg.New[float32](rec.Len(), buckets), false
	for row := range x.Rows {
		prompt, err := rec.Prompt(row)
		if err != nil {
			return x, false, err
		}
		for word := range strings.FieldsFuncSeq(prompt, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
			hash := fnv.New32a()
			hash.Write([]byte(word))
			x.Row(row)[hash.Sum32()%buckets]++
			found = true
		}
	}
	return x, found, nil
}

// rowHashes gives equal rows equal numbers.
func rowHashes(x linalg.Matrix) []uint64 {
	hashes := make([]uint64, x.Rows)
	linalg.Chunks(x.Rows, 8, func(_, from, to int) {
		for i := from; i < to; i++ {
			var hash uint64
			for _, value := range x.Row(i) {
				hash = (hash ^ hash>>32 ^ uint64(math.Float32bits(value))) * 0x9e3779b97f4a7c15
			}
			hashes[i] = hash
		}
	})
	return hashes
}
