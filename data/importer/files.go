package importer

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"beliefscope/data/importer/internal/arrays"
	"beliefscope/internal/list"
)

const maxFiles = 10_000

// part is a file of activations.
type part struct {
	*arrays.File
	path, member string
	matched      bool            // by a folder or a pattern, and not by its own name
	members      []*arrays.Array // those chosen: one, or one per layer
}

func (p *part) rows() int { return p.members[0].Shape[0] }

func (p *part) stem() string { return strings.TrimSuffix(filepath.Base(p.path), filepath.Ext(p.path)) }

// splitMember cuts FILE:MEMBER, unless the colon is part of a file's name. FILE may be a pattern.
func splitMember(spec string) (file, member string) {
	for end := len(spec); end > 0; end = strings.LastIndex(spec[:end], ":") {
		matches, _ := filepath.Glob(spec[:end])
		if _, err := os.Stat(spec[:end]); err == nil || matches != nil {
			return spec[:end], strings.TrimPrefix(spec[end:], ":")
		}
	}
	return spec, ""
}

// findFiles lists the files that each FILE[:MEMBER] stands for. Those of a
// folder or a pattern come in the order of the numbers in their names.
func findFiles(specs []string) (parts []*part, err error) {
	for _, spec := range specs {
		name, member := splitMember(spec)
		info, err := os.Stat(name)
		if err == nil && !info.IsDir() {
			parts = append(parts, &part{path: name, member: member})
			continue
		}
		paths, _ := filepath.Glob(name)
		if err == nil {
			entries, _ := os.ReadDir(name)
			paths = nil
			for _, e := range entries {
				if slices.Contains([]string{".npy", ".npz", ".safetensors"}, strings.ToLower(filepath.Ext(e.Name()))) {
					paths = append(paths, filepath.Join(name, e.Name()))
				}
			}
		}
		paths = slices.DeleteFunc(paths, func(path string) bool { return strings.HasPrefix(filepath.Base(path), ".") })
		if len(paths) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("%s holds no .npy, .npz or .safetensors file", name))
		}
		padded := func(path string) string {
			return digits.ReplaceAllStringFunc(path, func(n string) string { return fmt.Sprintf("%020s", n) })
		}
		slices.SortFunc(paths, func(a, b string) int { return strings.Compare(padded(a), padded(b)) })
		for _, path := range paths {
			parts = append(parts, &part{path: path, member: member, matched: true})
		}
	}
	if len(parts) > maxFiles {
		return nil, fmt.Errorf("%d files of activations are past the limit of %d; stack them into fewer", len(parts), maxFiles)
	}
	return parts, nil
}

// choose takes the array that the part's member names, or the arrays of a layer
// each that it matches. Without a name it takes what can only be the activations.
func (p *part) choose(fits func(rows int) bool, bf16 bool) error {
	keep := func(from []*arrays.Array, wanted func(*arrays.Array) bool) []*arrays.Array {
		return slices.DeleteFunc(slices.Clone(from), func(a *arrays.Array) bool { return !wanted(a) })
	}
	all := p.Arrays
	switch {
	case p.member != "":
		p.members = keep(all, func(a *arrays.Array) bool { return a.Name == p.member || a.Name+".npy" == p.member })
		if len(p.members) == 0 {
			p.members = keep(all, func(a *arrays.Array) bool { matches, _ := path.Match(p.member, a.Name); return matches })
		}
		if len(p.members) == 0 {
			return fmt.Errorf("no member %q; there are %s", p.member, describeAll(all))
		}
	case len(all) == 1:
		p.members = all
	default:
		p.members = keep(all, func(a *arrays.Array) bool {
			return (a.Kind == arrays.Float || a.Kind == arrays.Void) && len(a.Shape) >= 2
		})
		// A layer with the wrong number of rows must be refused, not left out.
		if layerNumbers(names(p.members)) == nil {
			if fitting := keep(p.members, func(a *arrays.Array) bool { return fits(a.Shape[0]) }); len(fitting) > 0 {
				p.members = fitting
			}
		}
	}
	if len(p.members) == 0 {
		return fmt.Errorf("no member holds floating-point rows x width; there are %s", describeAll(all))
	}
	if len(p.members) > 1 && layerNumbers(names(p.members)) == nil {
		return fmt.Errorf("several members could be the activations: %s; name one as FILE:MEMBER, or a member per layer as 'FILE:layer_*'", describeAll(p.members))
	}
	slices.SortFunc(p.members, func(a, b *arrays.Array) int { return strings.Compare(a.Name, b.Name) }) // alike in every batch
	for _, m := range p.members {
		if err := checkArray(m, p.members[0], bf16); err != nil {
			return err
		}
	}
	return nil
}

func names(members []*arrays.Array) []string {
	return list.Map(members, func(m *arrays.Array) string { return m.Name })
}

func describeAll(all []*arrays.Array) string {
	parts := list.Map(all[:min(len(all), 12)], (*arrays.Array).String)
	if len(all) > len(parts) {
		parts = append(parts, fmt.Sprintf("and %d more", len(all)-len(parts)))
	}
	return cmp.Or(strings.Join(parts, ", "), "none")
}

func checkArray(a, first *arrays.Array, bf16 bool) error {
	var problem string
	switch {
	case a.Kind == arrays.Pickled:
		problem = "is a pickle of Python objects, which is never loaded because it can run code; save one rectangular array of floats"
	case a.Kind == arrays.Void && !bf16:
		problem = "holds 2-byte values of no stated type, which is how NumPy saves bf16; if it is bf16, give Options.BF16"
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
