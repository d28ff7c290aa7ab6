// Package safetensors reads and writes the safetensors format: an 8-byte
// length, a JSON header, then little-endian tensors in row-major order.
//
// Headers are untrusted. Once Open or Parse succeeds, every tensor's bytes lie
// inside the file and agree with its shape.
package safetensors

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"

	"github.com/edsrzf/mmap-go"
)

// maxHeader is the limit that the format's reference reader sets.
const maxHeader = 100_000_000

const metadataKey = "__metadata__"

// Tensor is a named array. Data is read-only when it comes from Open, and
// valid until the file is closed.
type Tensor struct {
	Name  string
	DType DType
	Shape []int
	Data  []byte
}

// File is a parsed safetensors file.
type File struct {
	// Tensors are in the order of their bytes.
	Tensors []Tensor

	index  map[string]int
	mapped mmap.MMap
}

type entry struct {
	DType   DType `json:"dtype"`
	Shape   []int `json:"shape"`
	Offsets []int `json:"data_offsets"`
}

// Map maps a file of any format into memory, for reading.
func Map(path string) (mmap.MMap, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() == 0 {
		return nil, fmt.Errorf("%s: empty, or not a regular file", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	mapped, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("%s cannot be mapped into memory: %w", path, err)
	}
	return mapped, nil
}

// Open maps the file at path into memory and validates its header.
func Open(path string) (*File, error) {
	mapped, err := Map(path)
	if err != nil {
		return nil, err
	}
	f, err := Parse(mapped)
	if err != nil {
		_ = mapped.Unmap()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	f.mapped = mapped
	return f, nil
}

// Parse reads a file held in memory. The tensors share its bytes.
func Parse(content []byte) (*File, error) {
	header, body, err := split(content)
	if err != nil {
		return nil, err
	}
	var raw map[string]json.RawMessage
	if err := json.Unmarshal(header, &raw); err != nil {
		return nil, fmt.Errorf("damaged safetensors header: %w", err)
	}
	f := &File{index: map[string]int{}}
	spans := map[string][]int{}
	for name, message := range raw {
		if name == metadataKey {
			if err := json.Unmarshal(message, new(map[string]string)); err != nil {
				return nil, fmt.Errorf("damaged safetensors metadata: %w", err)
			}
			continue
		}
		var e entry
		if err := json.Unmarshal(message, &e); err != nil {
			return nil, fmt.Errorf("tensor %q: damaged header: %w", name, err)
		}
		if err := e.validate(len(body)); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		spans[name] = e.Offsets
		f.Tensors = append(f.Tensors, Tensor{name, e.DType, e.Shape, body[e.Offsets[0]:e.Offsets[1]:e.Offsets[1]]})
	}
	slices.SortFunc(f.Tensors, func(a, b Tensor) int {
		return cmp.Or(slices.Compare(spans[a.Name], spans[b.Name]), cmp.Compare(a.Name, b.Name))
	})
	end := 0
	for i, t := range f.Tensors {
		if start := spans[t.Name][0]; start != end {
			return nil, fmt.Errorf("tensor %q starts at byte %d but the one before ends at %d: the header is damaged", t.Name, start, end)
		}
		end += len(t.Data)
		f.index[t.Name] = i
	}
	if end != len(body) {
		return nil, fmt.Errorf("%d bytes after the last tensor belong to none: the file is damaged", len(body)-end)
	}
	return f, nil
}

func split(content []byte) (header, body []byte, err error) {
	if bytes.HasPrefix(content, []byte("version https://git-lfs")) {
		return nil, nil, errors.New("this is a Git LFS pointer, not the data: run `git lfs pull`")
	}
	if len(content) < 10 || content[8] != '{' {
		return nil, nil, errors.New("not a safetensors file: it does not start with a JSON header")
	}
	size := binary.LittleEndian.Uint64(content)
	if size > maxHeader {
		return nil, nil, fmt.Errorf("the header claims %d bytes, past the limit of %d", size, maxHeader)
	}
	if int(size) > len(content)-8 {
		return nil, nil, fmt.Errorf("truncated: the header claims %d bytes but the file has %d; copy or download it again", size, len(content))
	}
	return content[8 : 8+size], content[8+size:], nil
}

func (e entry) validate(available int) error {
	want, err := byteSize(e.DType, e.Shape)
	if err != nil {
		return err
	}
	if len(e.Offsets) != 2 || e.Offsets[0] < 0 || e.Offsets[1] < e.Offsets[0] {
		return fmt.Errorf("data_offsets %v is not a range of bytes", e.Offsets)
	}
	if got := e.Offsets[1] - e.Offsets[0]; got != want {
		return fmt.Errorf("shape %v of %s needs %d bytes but the header gives it %d", e.Shape, e.DType, want, got)
	}
	if e.Offsets[1] > available {
		return fmt.Errorf("truncated: shape %v ends at byte %d but the file holds %d bytes of data; copy or download it again", e.Shape, e.Offsets[1], available)
	}
	return nil
}

func byteSize(dtype DType, shape []int) (int, error) {
	size := dtype.Size()
	if size == 0 {
		return 0, fmt.Errorf("number type %q is not supported", dtype)
	}
	for _, n := range shape {
		if n < 0 || n > 0 && size > math.MaxInt/n {
			return 0, fmt.Errorf("shape %v is impossible", shape)
		}
		size *= n
	}
	return size, nil
}

// Tensor returns the tensor of that name, and whether there is one.
func (f *File) Tensor(name string) (Tensor, bool) {
	i, ok := f.index[name]
	if !ok {
		return Tensor{}, false
	}
	return f.Tensors[i], true
}

// Close releases the mapping. No tensor's Data may be used afterwards.
func (f *File) Close() error {
	if f.mapped == nil {
		return nil
	}
	return f.mapped.Unmap()
}
