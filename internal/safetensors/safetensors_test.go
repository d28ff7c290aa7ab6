package safetensors

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func fileWith(header string, dataBytes int) []byte {
	content := binary.LittleEndian.AppendUint64(nil, uint64(len(header)))
	return append(append(content, header...), make([]byte, dataBytes)...)
}

func TestRoundTrip(t *testing.T) {
	values := []float32{1, -2.5, 0, 131072, 0.15625, -7}
	var buf bytes.Buffer
	err := Write(&buf, []Tensor{
		{"b", F32, []int{2, 3}, AppendF32(nil, values)},
		{"a", BF16, []int{6}, AppendBF16(nil, values)},
		{"empty", F32, []int{0, 3}, nil},
	})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "x.safetensors")
	if err := os.WriteFile(path, buf.Bytes(), 0o644); err != nil {
		t.Fatal(err)
	}
	f, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	for _, name := range []string{"a", "b"} {
		tensor, _ := f.Tensor(name)
		if got, err := tensor.Float32(); err != nil || !slices.Equal(got, values) {
			t.Errorf("%s = %v, %v", name, got, err)
		}
	}
	if f, err := Parse(fileWith(`{"__metadata__":{"k":"v"}}`, 0)); err != nil || len(f.Tensors) > 0 {
		t.Errorf("metadata gave %v, %v", f, err)
	}
}

func TestHalfPrecision(t *testing.T) {
	// Bit patterns from IEEE 754's binary16.
	for bits, want := range map[uint16]float32{
		0x3c00: 1, 0xc000: -2, 0x7bff: 65504, 0x0001: 0x1p-24, 0x0400: 0x1p-14, 0xfc00: float32(math.Inf(-1)),
	} {
		var got [1]float32
		if F16.Decode(got[:], []byte{byte(bits), byte(bits >> 8)}); got[0] != want {
			t.Errorf("f16 %#x = %v, want %v", bits, got, want)
		}
	}
	got := make([]float32, 3)
	BF16.Decode(got, AppendBF16(nil, []float32{1 + 0x1p-8, 1 + 3*0x1p-8, math.MaxFloat32}))
	if want := []float32{1, 1 + 0x1p-6, 0x1.fep127}; !slices.Equal(got, want) {
		t.Errorf("bf16 rounding = %v, want %v", got, want)
	}
}

var damaged = map[string][]byte{
	"not a safetensors": []byte("hello, this is text"),
	"Git LFS":           []byte("version https://git-lfs.github.com/spec/v1"),
	"past the limit":    []byte("\xff\xff\xff\xff\xff\xff\xff\xff{}"),
	"truncated":         fileWith(`{"a":{"dtype":"F32","shape":[4],"data_offsets":[0,16]}}`, 8),
	"impossible":        fileWith(`{"a":{"dtype":"F32","shape":[4611686018427387904,4],"data_offsets":[0,0]}}`, 0),
	"needs 4000000000":  fileWith(`{"a":{"dtype":"F32","shape":[1000000000],"data_offsets":[0,4]}}`, 4),
	"not a range":       fileWith(`{"a":{"dtype":"F32","shape":[1],"data_offsets":[-4,0]}}`, 4),
	"not supported":     fileWith(`{"a":null}`, 0),
	"belong to none":    fileWith(`{}`, 4),
	"before ends":       fileWith(`{"a":{"dtype":"I8","shape":[2],"data_offsets":[0,2]},"b":{"dtype":"I8","shape":[2],"data_offsets":[1,3]}}`, 3),
}

func TestDamagedHeaders(t *testing.T) {
	for want, content := range damaged {
		if _, err := Parse(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(fileWith(`{"a":{"dtype":"F16","shape":[2,2],"data_offsets":[0,8]}}`, 8))
	for _, content := range damaged {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Parse(content)
		if err != nil {
			return
		}
		for _, tensor := range file.Tensors {
			count := 1
			for _, n := range tensor.Shape {
				count *= n
			}
			if values, err := tensor.Float32(); err == nil && len(values) != count {
				t.Errorf("shape %v gave %d values", tensor.Shape, len(values))
			}
		}
	})
}
