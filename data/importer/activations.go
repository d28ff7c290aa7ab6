package importer

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"beliefscope/data"
	"beliefscope/data/importer/internal/arrays"
	"beliefscope/internal/safetensors"
)

const (
	readName  = "activations"
	maxLayers = 10_000
	// maxRowValues bounds layers x width, and with it the memory of an import.
	maxRowValues = 1 << 24
)

// activations are the chosen arrays of one or more files, matched to the table's rows.
type activations struct {
	files  []*part
	loose  []*arrays.Array // of files that hold nothing but labels, which may be the ids
	stacks []*stack        // one, or one per layer
	layers []layer
	buffer [][]float32 // [layer][width]
}

// A stack holds every row: in one file, or in a file per batch.
type stack struct {
	parts  []*part
	ends   []int // the number of rows up to the end of each part
	source []int // the stack's row for each row of the table
}

func newStack(parts ...*part) *stack {
	st, rows := &stack{parts: parts}, 0
	for _, p := range parts {
		rows += p.rows()
		st.ends = append(st.ends, rows)
	}
	return st
}

func (st *stack) rows() int { return st.ends[len(st.ends)-1] }

// A layer is a member of a stack's files or, in one of three axes, a depth along the second.
type layer struct {
	*stack
	member, depth, number int
}

func (a *activations) close() {
	for _, p := range a.files {
		if p.File != nil {
			p.Close()
		}
	}
}

func (a *activations) open(o Options, s *sheet) (err error) {
	if a.files, err = findFiles(o.activations()); err != nil {
		return err
	}
	var parts []*part
	for _, p := range a.files {
		if p.File, err = arrays.Open(p.path); err != nil {
			return err
		}
		if p.matched && len(a.files) > 1 && len(p.Arrays) == 1 && p.Arrays[0].Kind == arrays.Label {
			p.Arrays[0].Name, a.loose = p.stem(), append(a.loose, p.Arrays[0])
		} else if err := p.choose(s.fits, o.BF16); err != nil {
			return fmt.Errorf("%s: %w", p.path, err)
		} else {
			parts = append(parts, p)
		}
	}
	if err := a.arrange(parts, s); err != nil {
		return err
	}
	for _, st := range a.stacks {
		if err := st.join(o, s, a.loose); err != nil {
			return fmt.Errorf("%s: %w", st.parts[0].path, err)
		}
	}
	if err := a.numberLayers(o.Layers, s); err != nil {
		return err
	}
	for _, p := range parts {
		for _, m := range p.members {
			if err := m.Load(); err != nil {
				return fmt.Errorf("%s: %w", p.path, err)
			}
		}
	}
	for range a.layers {
		a.buffer = append(a.buffer, make([]float32, a.width()))
	}
	return nil
}

// arrange decides, by their rows, whether the files hold a layer each or a batch each.
func (a *activations) arrange(parts []*part, s *sheet) error {
	if len(parts) == 0 {
		return fmt.Errorf("%s and the files beside it hold no floating-point arrays", a.files[0].path)
	}
	first, batches := parts[0], newStack(parts...)
	byLayer := !slices.ContainsFunc(parts, func(p *part) bool { return p.rows() != first.rows() })
	namedAsLayers := loneLayer.FindString(first.stem()) != loneLayer.FindString(parts[len(parts)-1].stem())
	if len(parts) > 1 && !namedAsLayers && byLayer && s.fits(first.rows()) && s.fits(batches.rows()) {
		return fmt.Errorf("%s and the other files may each hold a layer of the rows kept, or a batch of all rows; stack them into one file, or name them layer_N", first.path)
	}
	byLayer = byLayer && (namedAsLayers || s.fits(first.rows()))
	for _, p := range parts {
		shape, want := p.members[0].Shape[1:], first.members[0].Shape[1:]
		if !slices.Equal(shape, want) || !byLayer && !slices.Equal(names(p.members), names(first.members)) {
			return fmt.Errorf("%s holds %s, but %s holds %s; layers need the same width, and batches the same members too", p.path, describeAll(p.members), first.path, describeAll(first.members))
		}
		if byLayer {
			a.stacks = append(a.stacks, newStack(p))
		} else if namedAsLayers && p.rows() != first.rows() {
			return fmt.Errorf("%s has %d rows, but %s has %d; every layer needs the same rows", p.path, p.rows(), first.path, first.rows())
		}
	}
	if !byLayer {
		a.stacks = []*stack{batches}
	}
	if !byLayer && len(parts) > 1 {
		s.note(fmt.Sprintf("The %d files are batches, from %s to %s", len(parts), first.stem(), parts[len(parts)-1].stem()))
	}
	return nil
}

func (a *activations) width() int {
	shape := a.stacks[0].parts[0].members[0].Shape
	return shape[len(shape)-1]
}

// describe adds the read to m. bf16 stays bf16, and all else becomes f32.
func (a *activations) describe(m *data.Manifest) {
	read := data.Read{Name: readName, Site: "imported", Position: "as imported", Width: a.width()}
	m.StateType = data.BF16
	for _, l := range a.layers {
		read.Layers = append(read.Layers, l.number)
		if slices.ContainsFunc(l.parts, func(p *part) bool { return p.members[l.member].DType != safetensors.BF16 }) {
			m.StateType = data.F32
		}
	}
	m.Reads = []data.Read{read}
}

// vectors returns the states of a row of the table, valid until the next call.
func (a *activations) vectors(row int) ([][]float32, error) {
	for i, l := range a.layers {
		at := sort.SearchInts(l.ends, l.source[row]+1)
		p := l.parts[at]
		within := l.source[row] - l.ends[at] + p.rows()
		p.members[l.member].Vector(a.buffer[i], within, l.depth)
		for j, v := range a.buffer[i] {
			if !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) {
				return nil, fmt.Errorf("%s: row %d, layer %d, column %d (counting from 0) is %v; states must be finite, "+
					"and f16 overflows on real models: compute them again in bf16 or f32, or drop that row", p.path, within, l.number, j, v)
			}
		}
	}
	return a.buffer, nil
}
