// Package arrays reads the arrays in .npy, .npz and safetensors files. Opening
// a file reads only headers; an array's bytes are memory-mapped when it is
// loaded. Pickles are never read.
package arrays

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/edsrzf/mmap-go"

	"beliefscope/internal/safetensors"
)

// Kind is what an array's elements are.
type Kind int

// The kinds of array.
const (
	Other   Kind = iota
	Float        // f16, bf16, f32 or f64
	Void         // two bytes of unknown meaning, which is how NumPy saves bf16
	Label        // integers or strings
	Pickled      // Python objects
)

// Array is one array of a File. Call Load before Vector.
type Array struct {
	Name  string
	Shape []int
	Kind  Kind
	// Type is the element type as the file spells it, and DType that of a
	// Float or Void array's numbers.
	Type  string
	DType safetensors.DType

	code               byte // NumPy's letter for the element type
	size               int  // of an element
	bigEndian, fortran bool
	open               func() ([]byte, error)
	data, scratch      []byte
}

// String describes the array for a message.
func (a *Array) String() string {
	about := fmt.Sprintf("(%.20s, shape %v)", a.Type, a.Shape)
	if a.Kind == Pickled {
		about = "(pickled)"
	}
	if a.Name == "" {
		return about
	}
	return fmt.Sprintf("%.80q %s", a.Name, about)
}

// File is an open file of arrays.
type File struct {
	Arrays []*Array
	mapped []mmap.MMap
}

// Open reads the headers of a file, telling its format by its content.
func Open(path string) (*File, error) {
	content, err := safetensors.Map(path)
	if err != nil {
		return nil, err
	}
	f := &File{mapped: []mmap.MMap{content}}
	if err := f.parse(content); err != nil {
		f.Close()
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Close releases the file. Its arrays may not be used afterwards.
func (f *File) Close() {
	for _, m := range f.mapped {
		_ = m.Unmap() // nothing was written, so nothing can be lost
	}
	f.mapped = nil
}

var errPickle = errors.New("this is a Python pickle (as torch.save writes), which is never loaded because it can run code; " +
	"save plain numbers with safetensors.torch.save_file or numpy.save")

func (f *File) parse(content []byte) error {
	starts := func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) }
	switch {
	case starts(npyMagic):
		a, offset, err := parseNPY(bytes.NewReader(content), int64(len(content)))
		if err != nil {
			return err
		}
		a.open = func() ([]byte, error) { return content[offset:], nil }
		f.Arrays = []*Array{a}
		return nil
	case starts("PK\x03\x04"), starts("PK\x05\x06"):
		return f.parseNPZ(content)
	case len(content) > 8 && content[8] == '{', starts("version https://git-lfs"):
		return f.parseSafetensors(content)
	case starts("\x80"), starts("(lp"), starts("(dp"), starts("cnumpy"):
		return errPickle
	case starts("\x1f\x8b"):
		return errors.New("activations are not read through gzip; decompress the file first")
	}
	return errors.New("not an .npy, .npz or safetensors file")
}

func (f *File) parseSafetensors(content []byte) error {
	parsed, err := safetensors.Parse(content)
	if err != nil {
		return err
	}
	for _, t := range parsed.Tensors {
		a := &Array{Name: t.Name, Shape: t.Shape, Type: string(t.DType), size: t.DType.Size()}
		a.open = func() ([]byte, error) { return t.Data, nil }
		if a.code = strings.ToLower(a.Type)[0]; t.DType.IsFloat() {
			a.Kind, a.DType = Float, t.DType
		} else if a.code == 'i' || a.code == 'u' {
			a.Kind = Label
		}
		f.Arrays = append(f.Arrays, a)
	}
	return nil
}

// Load makes the array's elements available, and verifies them if the file has
// checksums. A compressed member is inflated into a temporary file.
func (a *Array) Load() (err error) {
	if a.Kind == Pickled {
		return errPickle
	}
	if a.data == nil {
		a.data, err = a.open()
	}
	return err
}

// Vector fills dst with a[row, :] or a[row, layer, :], for a Float or Void
// array of two or three axes. It is not safe for concurrent use.
func (a *Array) Vector(dst []float32, row, layer int) {
	rows, layers := a.Shape[0], 1
	if len(a.Shape) == 3 {
		layers = a.Shape[1]
	}
	start, stride := (row*layers+layer)*len(dst), 1
	if a.fortran {
		start, stride = row+layer*rows, rows*layers
	}
	src := a.data[start*a.size:]
	if stride != 1 || a.bigEndian {
		a.scratch = a.scratch[:0]
		for j := range dst {
			a.scratch = a.appendElement(a.scratch, src[j*stride*a.size:][:a.size])
		}
		src = a.scratch
	}
	a.DType.Decode(dst, src)
}

// appendElement appends one number in little-endian order.
func (a *Array) appendElement(dst, element []byte) []byte {
	dst = append(dst, element...)
	if a.bigEndian {
		slices.Reverse(dst[len(dst)-len(element):])
	}
	return dst
}

// IsText reports whether a Label array holds strings, and not integers.
func (a *Array) IsText() bool { return a.code == 'S' || a.code == 'U' }

// Limits on labels, which are held in memory.
const (
	maxLabels     = 10_000_000
	maxLabelBytes = 1 << 29
)

// Labels loads a Label array of one axis, and returns its elements as text.
func (a *Array) Labels() ([]string, error) {
	if a.Shape[0] > maxLabels || a.Shape[0]*a.size > maxLabelBytes {
		return nil, fmt.Errorf("the ids %s are past the limit of 10 million, or 512 MiB in all; save shorter ones", a)
	}
	if err := a.Load(); err != nil {
		return nil, err
	}
	var labels []string
	for element := range slices.Chunk(a.data, a.size) {
		var label string
		switch a.code {
		case 'S':
			label = string(element)
		case 'U':
			var text []byte
			for unit := range slices.Chunk(element, 4) {
				a.scratch = a.appendElement(a.scratch[:0], unit)
				text = utf8.AppendRune(text, rune(binary.LittleEndian.Uint32(a.scratch)))
			}
			label = string(bytes.TrimRight(text, "\x00"))
		default:
			n := binary.LittleEndian.Uint64(append(a.appendElement(nil, element), make([]byte, 7)...))
			if label = strconv.FormatUint(n, 10); a.code == 'i' {
				unused := 64 - 8*a.size
				label = strconv.FormatInt(int64(n<<unused)>>unused, 10)
			}
		}
		labels = append(labels, strings.TrimRight(label, "\x00"))
	}
	return labels, nil
}

// spill copies r into a mapped temporary file that has no name left.
func (f *File) spill(r io.Reader) ([]byte, error) {
	temp, err := os.CreateTemp("", "beliefscope-*.npy")
	if err != nil {
		return nil, err
	}
	defer temp.Close()
	os.Remove(temp.Name())
	if _, err := io.Copy(temp, r); err != nil {
		return nil, err
	}
	mapped, err := mmap.Map(temp, mmap.RDONLY, 0)
	if err == nil {
		f.mapped = append(f.mapped, mapped)
	}
	return mapped, err
}
