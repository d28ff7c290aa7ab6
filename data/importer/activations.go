package importer

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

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

// activations are the chosen arrays of a file, matched to the table's rows.
type activations struct {
	file    *arrays.File
	path    string
	members []*arrays.Array // one, or one per layer
	layers  []int
	source  []int // the arrays' row for each row of the table
	buffer  [][]float32
}

// splitMember cuts FILE:MEMBER, unless the colon is part of a file's name.
func splitMember(spec string) (file, member string) {
	for end := len(spec); end > 0; end = strings.LastIndex(spec[:end], ":") {
		if _, err := os.Stat(spec[:end]); err == nil {
			return spec[:end], strings.TrimPrefix(spec[end:], ":")
		}
	}
	return spec, ""
}

func openActivations(o Options, s *sheet) (*activations, error) {
	name, member := splitMember(o.Activations)
	file, err := arrays.Open(name)
	if err != nil {
		return nil, err
	}
	a := &activations{file: file, path: name}
	if err := a.prepare(member, o, s); err != nil {
		file.Close()
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return a, nil
}

func (a *activations) prepare(member string, o Options, s *sheet) (err error) {
	if a.members, err = chooseMembers(a.file.Arrays, member, len(s.Lines)); err != nil {
		return err
	}
	for _, m := range a.members {
		if err := checkArray(m, a.members[0], o.BF16); err != nil {
			return err
		}
	}
	if err := a.join(o, s); err != nil {
		return err
	}
	if err := a.numberLayers(o.Layers, s); err != nil {
		return err
	}
	for _, m := range a.members {
		if err := m.Load(); err != nil {
			return err
		}
	}
	for range a.layers {
		a.buffer = append(a.buffer, make([]float32, a.width()))
	}
	return nil
}

func (a *activations) width() int { return a.members[0].Shape[len(a.members[0].Shape)-1] }

// chooseMembers returns the array that member names, or the arrays of a layer
// each that it matches. Without a name it takes what can only be the activations.
func chooseMembers(all []*arrays.Array, member string, rows int) ([]*arrays.Array, error) {
	keep := func(from []*arrays.Array, wanted func(*arrays.Array) bool) []*arrays.Array {
		return slices.DeleteFunc(slices.Clone(from), func(a *arrays.Array) bool { return !wanted(a) })
	}
	var chosen []*arrays.Array
	switch {
	case member != "":
		chosen = keep(all, func(a *arrays.Array) bool { return a.Name == member || a.Name+".npy" == member })
		if len(chosen) == 0 {
			chosen = keep(all, func(a *arrays.Array) bool { matches, _ := path.Match(member, a.Name); return matches })
		}
		if len(chosen) == 0 {
			return nil, fmt.Errorf("no member %q; there are %s", member, describeAll(all))
		}
	case len(all) == 1:
		chosen = all
	default:
		chosen = keep(all, func(a *arrays.Array) bool {
			return (a.Kind == arrays.Float || a.Kind == arrays.Void) && len(a.Shape) >= 2
		})
		// A layer with the wrong number of rows must be refused, not left out.
		if layerNumbers(chosen) == nil {
			if fitting := keep(chosen, func(a *arrays.Array) bool { return a.Shape[0] == rows }); len(fitting) > 0 {
				chosen = fitting
			}
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("no member holds floating-point rows x width; there are %s", describeAll(all))
	}
	if len(chosen) > 1 && layerNumbers(chosen) == nil {
		return nil, fmt.Errorf("several members could be the activations: %s; name one as FILE:MEMBER, or a member per layer as 'FILE:layer_*'", describeAll(chosen))
	}
	return chosen, nil
}

func describeAll(all []*arrays.Array) string {
	var parts []string
	for _, a := range all[:min(len(all), 12)] {
		parts = append(parts, a.String())
	}
	if len(all) > len(parts) {
		parts = append(parts, fmt.Sprintf("and %d more", len(all)-len(parts)))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

var digits = regexp.MustCompile(`\d+`)

// layerNumbers returns the one number in which the members' names differ, or
// nil if they differ in any other way.
func layerNumbers(members []*arrays.Array) []int {
	if len(members) < 2 {
		return nil
	}
	first := members[0].Name
	for _, span := range digits.FindAllStringIndex(first, -1) {
		var numbers []int
		for _, m := range members {
			rest, hasPrefix := strings.CutPrefix(m.Name, first[:span[0]])
			rest, hasSuffix := strings.CutSuffix(rest, first[span[1]:])
			if n, err := strconv.Atoi(rest); hasPrefix && hasSuffix && err == nil && !slices.Contains(numbers, n) {
				numbers = append(numbers, n)
			}
		}
		if len(numbers) == len(members) {
			return numbers
		}
	}
	return nil
}

func checkArray(a, first *arrays.Array, bf16 bool) error {
	var problem string
	switch {
	case a.Kind == arrays.Pickled:
		problem = "is a pickle of Python objects, which is never loaded because it can run code; save one rectangular array of floats"
	case a.Kind == arrays.Void && !bf16:
		problem = "holds 2-byte values of no stated type, which is how NumPy saves bf16; if it is bf16, give --bf16"
	case a.Kind != arrays.Float && a.Kind != arrays.Void:
		problem = "is not f16, bf16, f32 or f64; convert it to float32"
	case len(a.Shape) != 2 && len(a.Shape) != 3 || slices.Contains(a.Shape, 0):
		problem = "is not rows x width or rows x layers x width; pick one token per row, and squeeze other axes"
	case !slices.Equal(a.Shape, first.Shape):
		problem = fmt.Sprintf("differs in shape from %s; every layer needs the same rows and width", first)
	default:
		return nil
	}
	return fmt.Errorf("the array %s %s", a, problem)
}

var loneLayer = regexp.MustCompile(`(?i)(?:layer|block)s?\D?(\d{1,4})\b`)

func (a *activations) numberLayers(given []int, s *sheet) error {
	first := a.members[0]
	switch {
	case len(a.members) > 1:
		if len(first.Shape) == 3 && first.Shape[1] != 1 {
			return fmt.Errorf("with a member per layer each must be rows x width, but there is %s; pick one token per row", first)
		}
		a.layers = layerNumbers(a.members)
		byLayer := map[int]*arrays.Array{}
		for i, layer := range a.layers {
			byLayer[layer] = a.members[i]
		}
		slices.Sort(a.layers)
		for i, layer := range a.layers {
			a.members[i] = byLayer[layer]
		}
	case len(first.Shape) == 3:
		a.layers = count(min(first.Shape[1], maxLayers+1))
		if first.Shape[0] == first.Shape[1] {
			s.warnf("the first two axes of %s are equally long; they were read as rows x layers", first)
		}
	default:
		a.layers = []int{0}
		if m := loneLayer.FindStringSubmatch(first.Name); m != nil {
			a.layers[0], _ = strconv.Atoi(m[1]) // the pattern admits only digits
		}
	}
	if len(a.layers) > maxLayers || len(a.layers)*a.width() > maxRowValues {
		return fmt.Errorf("the array %s is past the limit of %d layers, or %d values in a row", first, maxLayers, maxRowValues)
	}
	if given == nil {
		note := fmt.Sprintf("Layers are numbered %d to %d", a.layers[0], a.layers[len(a.layers)-1])
		if len(a.layers) == 1 {
			note = fmt.Sprintf("The layer is numbered %d", a.layers[0])
		}
		s.notes = append(s.notes, note+" (--layers changes that)")
		return nil
	}
	if len(given) != len(a.layers) {
		return fmt.Errorf("the file has %d layers, but --layers gives %d numbers; give one for each, and drop layers afterwards with `beliefscope pack`", len(a.layers), len(given))
	}
	if len(slices.Compact(slices.Sorted(slices.Values(given)))) != len(given) {
		return errors.New("--layers repeats a number")
	}
	a.layers = given
	return nil
}

// describe adds the read to m. bf16 stays bf16, and all else becomes f32.
func (a *activations) describe(m *data.Manifest) {
	m.Reads = []data.Read{{Name: readName, Site: "imported", Position: "as imported", Layers: a.layers, Width: a.width()}}
	if !slices.ContainsFunc(a.members, func(m *arrays.Array) bool { return m.DType != safetensors.BF16 }) {
		m.StateType = data.BF16
	}
}

// vectors returns the states of a row of the table, valid until the next call.
func (a *activations) vectors(row int) ([][]float32, error) {
	for i, vector := range a.buffer {
		if len(a.members) > 1 {
			a.members[i].Vector(vector, a.source[row], 0)
		} else {
			a.members[0].Vector(vector, a.source[row], i)
		}
		for j, v := range vector {
			if !(v >= -math.MaxFloat32 && v <= math.MaxFloat32) {
				return nil, fmt.Errorf("%s: row %d, layer %d, column %d (counting from 0) is %v; states must be finite, "+
					"and f16 overflows on real models: compute them again in bf16 or f32, or drop that row", a.path, a.source[row], a.layers[i], j, v)
			}
		}
	}
	return a.buffer, nil
}
