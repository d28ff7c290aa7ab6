package arrays

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Files that NumPy wrote are read in the tests of package importer.

func npy(header string, body string) []byte {
	return append(binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header))), header+body...)
}

var damaged = map[string][]byte{
	"needs 4000000000000000000000000 bytes": npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000, 1000000000000), }`, "1234"),
	"impossible shape":                      npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (-1, 4), }`, ""),
	"several times":                         npy(`{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1), }`, "12345678"),
	"damaged .npy header":                   npy(`{'descr': '<f4'}`, ""),
	"inside the .npy header":                []byte(npyMagic + "\x01\x00\x80\x00{"),
	"claims 4294967295 bytes":               []byte(npyMagic + "\x02\x00\xff\xff\xff\xff"),
	"damaged .npz":                          []byte("PK\x03\x04 and no more"),
	"not an .npy":                           []byte("a,b\n1,2\n"),
}

func TestDamagedFiles(t *testing.T) {
	for want, content := range damaged {
		if err := new(File).parse(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("error = %v, want %q", err, want)
		}
	}
}

func TestLabels(t *testing.T) {
	for descr, c := range map[string]struct {
		body string
		want []string
	}{
		">i2": {"\xff\xfe\x01\x00", []string{"-2", "256"}},
		"<u2": {"\xff\xff\x01\x00", []string{"65535", "1"}},
		"|S2": {"a\x00bc", []string{"a", "bc"}},
		">U1": {"\x00\x00\x00\xe9\x00\x00\x00b", []string{"é", "b"}},
	} {
		var f File
		if err := f.parse(npy(`{"shape": (2L,), "descr": "`+descr+`", "fortran_order": False}`, c.body)); err != nil {
			t.Fatal(err)
		}
		if labels, err := f.Arrays[0].Labels(); err != nil || !slices.Equal(labels, c.want) {
			t.Errorf("%s: labels = %q, %v", descr, labels, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, content := range damaged {
		f.Add(content)
	}
	paths, _ := filepath.Glob("../../testdata/*")
	for _, path := range paths {
		content, _ := os.ReadFile(path)
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		var file File
		defer file.Close()
		if file.parse(content) != nil {
			return
		}
		for _, a := range file.Arrays {
			if a.Load() != nil || slices.Contains(a.Shape, 0) {
				continue
			}
			rank := len(a.Shape)
			if a.Kind == Label && rank == 1 {
				if labels, err := a.Labels(); err == nil && len(labels) != a.Shape[0] {
					t.Errorf("%s has %d labels", a, len(labels))
				}
			}
			if a.DType != "" && (rank == 2 || rank == 3) { // the last vector must lie inside the file
				a.Vector(make([]float32, a.Shape[rank-1]), a.Shape[0]-1, (a.Shape[1]-1)*(rank-2))
			}
		}
	})
}
