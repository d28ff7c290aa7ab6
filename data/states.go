package data

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/edsrzf/mmap-go"
	"gonum.org/v1/gonum/mat"

	"beliefscope/internal/safetensors"
)

// stateFile is a verified, memory-mapped file of states. The mapping lasts for
// as long as the stateFile is reachable.
type stateFile struct {
	place  map[int]int // from row id to row of the matrices
	layers []stateMatrix
}

type stateMatrix struct {
	safetensors.Tensor
	scale, offset []float32 // for int8
}

func openStates(dir string, f file, read Read, stateType string) (*stateFile, error) {
	if err := f.present(dir); err != nil {
		return nil, err
	}
	mapped, err := safetensors.Map(filepath.Join(dir, f.Name))
	if err != nil {
		return nil, err
	}
	s := &stateFile{}
	runtime.AddCleanup(s, func(m mmap.MMap) { _ = m.Unmap() }, mapped)
	defer runtime.KeepAlive(s)
	if crc32.ChecksumIEEE(mapped) != f.CRC32 {
		return nil, f.wrongChecksum(dir)
	}
	if err := s.parse(mapped, read, stateType); err != nil {
		return nil, f.damaged(dir, "%v", err)
	}
	return s, nil
}

func (s *stateFile) parse(content []byte, read Read, stateType string) error {
	parsed, err := safetensors.Parse(content)
	if err != nil {
		return err
	}
	// find keeps its first failure in err.
	find := func(name string, dtype safetensors.DType, shape ...int) safetensors.Tensor {
		t, _ := parsed.Tensor(name)
		if err == nil && (t.DType != dtype || !slices.Equal(t.Shape, shape)) {
			err = fmt.Errorf("tensor %q should be %s %v, but is absent or %s %v", name, dtype, shape, t.DType, t.Shape)
		}
		return t
	}
	ids, _ := parsed.Tensor("ids")
	rows := len(ids.Data) / 8
	find("ids", safetensors.I64, rows)
	for _, layer := range read.Layers {
		m := stateMatrix{Tensor: find(layerName(layer), storedType(stateType), rows, read.Width)}
		if stateType == Int8 {
			m.scale, _ = find(m.Name+".scale", safetensors.F32, read.Width).Float32()
			m.offset, _ = find(m.Name+".offset", safetensors.F32, read.Width).Float32()
		}
		s.layers = append(s.layers, m)
	}
	if err != nil {
		return err
	}
	s.place = make(map[int]int, rows)
	for i := range rows {
		s.place[int(binary.LittleEndian.Uint64(ids.Data[8*i:]))] = i
	}
	if len(s.place) != rows {
		return fmt.Errorf("%d of its row ids are repeats", rows-len(s.place))
	}
	return nil
}

// decode fills dst with one row of the matrix at that position among the layers.
func (s *stateFile) decode(dst []float32, position, place int) {
	m := &s.layers[position]
	src := m.Data[place*len(dst)*m.DType.Size():]
	if m.scale == nil {
		m.DType.Decode(dst, src)
	} else {
		src, scale, offset := src[:len(dst)], m.scale[:len(dst)], m.offset[:len(dst)]
		for j := range dst {
			dst[j] = float32(float32(int8(src[j]))*scale[j]) + offset[j] // no fused rounding: the same on every CPU
		}
	}
	runtime.KeepAlive(s)
}

// locateStates finds a stored row's states. The file is nil if it has none.
func (s *store) locateStates(read string, row int) (file *stateFile, place int, err error) {
	stored := s.rows[row]
	open := s.pieces[stored.piece].states[read]
	if open == nil {
		return nil, 0, nil
	}
	if file, err = open(); err != nil {
		return nil, 0, err
	}
	place, ok := file.place[stored.id]
	if !ok {
		return nil, 0, nil
	}
	return file, place, nil
}

// CurrentRead describes the view's family of states. It is zero if there are none.
func (r *Recording) CurrentRead() Read {
	read := r.read
	read.Layers = r.Layers()
	return read
}

// Layers returns the layers of the view's read, or nil if there are no states.
func (r *Recording) Layers() []int { return slices.Clone(r.read.Layers) }

// Width returns the length of a state vector, or 0 if there are no states.
func (r *Recording) Width() int { return r.read.Width }

func (r *Recording) needStates() error {
	if r.read.Name == "" {
		return fmt.Errorf("%s has no hidden states, only rows; record or import it with activations", r.Name)
	}
	return nil
}

// States returns a copy of one layer's states, with a row per row of the view.
func (r *Recording) States(layer int) (*mat.Dense, error) {
	if err := r.needStates(); err != nil {
		return nil, err
	}
	if r.Len() == 0 {
		return nil, fmt.Errorf("%s: the view has no rows", r.Name)
	}
	var states *mat.Dense
	vector := make([]float32, r.Width())
	for row := range r.Len() {
		if err := r.StatesInto(vector, layer, row, row+1); err != nil {
			return nil, err
		}
		if states == nil { // only now is the manifest's width known to be true
			states = mat.NewDense(r.Len(), r.Width(), nil)
		}
		dst := states.RawRowView(row)
		for j, v := range vector {
			dst[j] = float64(v)
		}
	}
	return states, nil
}

// StatesInto decodes one layer's states, for rows from up to but not including
// to, into the first (to-from)*Width elements of dst. It allocates nothing, so
// states larger than memory can be swept.
func (r *Recording) StatesInto(dst []float32, layer, from, to int) error {
	if err := r.needStates(); err != nil {
		return err
	}
	position, width := slices.Index(r.read.Layers, layer), r.read.Width
	switch {
	case position < 0:
		return fmt.Errorf("%s has no layer %d in read %q; it has %v", r.Name, layer, r.read.Name, r.read.Layers)
	case from < 0 || to < from || to > r.Len():
		return fmt.Errorf("%s has %d rows, so %d to %d is no range of them", r.Name, r.Len(), from, to)
	case len(dst) < (to-from)*width:
		return fmt.Errorf("%d rows of width %d do not fit a buffer of %d values", to-from, width, len(dst))
	}
	for i, row := range r.rows[from:to] {
		file, place, err := r.store.locateStates(r.read.Name, row)
		if err != nil {
			return err
		}
		if file == nil {
			return fmt.Errorf("%s: row %d has no states in read %q; Read(%[3]q) keeps the rows that have", r.Name, from+i, r.read.Name)
		}
		file.decode(dst[i*width:(i+1)*width], position, place)
	}
	return nil
}
