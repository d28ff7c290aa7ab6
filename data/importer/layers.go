package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	digits = regexp.MustCompile(`\d+`)
	// A minus is a sign in layer_-1, and a hyphen in layer-1.
	signed    = regexp.MustCompile(`(?:^|[^[:alnum:]])(-\d+)|(\d+)`)
	loneLayer = regexp.MustCompile(`(?i)(?:layer|block)s?(?:\D(-\d{1,4})|\D?(\d{1,4}))(?:\b|_)`)
	// TransformerLens counts blocks from 0, so all but a block's input belong to the next layer.
	lensHook = regexp.MustCompile(`blocks\.(\d{1,4})\.(?:\w+\.)?(hook_\w+)`)
	module   = regexp.MustCompile(`\b(?:layers|h)\.0\b`)
)

// layerNumbers returns the layers that names stand for: by TransformerLens's
// convention, or by the one number in which they differ. Otherwise it returns nil.
func layerNumbers(names []string) []int {
	if len(names) == 0 {
		return nil
	}
	read := func(number func(name string) (int, error)) (numbers []int) {
		for _, name := range names {
			n, err := number(name)
			if err != nil || slices.Contains(numbers, n) {
				return nil
			}
			numbers = append(numbers, n)
		}
		return numbers
	}
	site := func(hook []string) string { return strings.Replace(hook[2], "resid_pre", "resid_post", 1) }
	if first := lensHook.FindStringSubmatch(names[0]); first != nil {
		return read(func(name string) (int, error) {
			hook := lensHook.FindStringSubmatch(name)
			if hook == nil || site(hook) != site(first) {
				return 0, strconv.ErrSyntax
			}
			n, err := strconv.Atoi(hook[1])
			if hook[2] != "hook_resid_pre" && !strings.HasSuffix(hook[0], hook[1]+".hook_in") {
				n++
			}
			return n, err
		})
	}
	if len(names) == 1 {
		if m := loneLayer.FindStringSubmatch(names[0]); m != nil {
			return read(func(string) (int, error) { return strconv.Atoi(m[1] + m[2]) })
		}
		return nil
	}
	for _, spans := range signed.FindAllStringSubmatchIndex(names[0], -1) {
		before, after := names[0][:max(spans[2], spans[4])], names[0][spans[1]:]
		if numbers := read(func(name string) (int, error) {
			if !strings.HasPrefix(name, before) || !strings.HasSuffix(name[len(before):], after) {
				return 0, strconv.ErrSyntax
			}
			return strconv.Atoi(name[len(before) : len(name)-len(after)])
		}); numbers != nil {
			return numbers
		}
	}
	return nil
}

// numberLayers lists the layers in the files, and gives each its number.
func (a *activations) numberLayers(given []int, s *sheet) error {
	var own, withFile []string // the layers' names
	for _, st := range a.stacks {
		p := st.parts[0]
		for i, m := range p.members {
			depth := 1
			if len(m.Shape) == 3 {
				depth = m.Shape[1]
			}
			if depth > 1 && len(a.stacks)*len(p.members) > 1 {
				return fmt.Errorf("%s: with a member or a file per layer each must be rows x width, but there is %s; pick one token per row", p.path, m)
			}
			if len(a.layers)+depth > maxLayers || (len(a.layers)+depth)*a.width() > maxRowValues {
				return fmt.Errorf("%s: the array %s is past the limit of %d layers, or %d values in a row", p.path, m, maxLayers, maxRowValues)
			}
			if depth > 1 && depth == m.Shape[0] && len(st.parts) == 1 {
				s.Assumef("the first two axes of %s are equally long; they were read as rows x layers", m)
			}
			for d := range depth {
				a.layers = append(a.layers, layer{st, i, d, len(a.layers)})
			}
			own, withFile = append(own, m.Name), append(withFile, p.stem()+" "+m.Name)
		}
	}
	numbers, matched := layerNumbers(own), a.stacks[0].parts[0].matched
	if numbers == nil && (len(a.stacks) > 1 || matched) {
		if numbers = layerNumbers(withFile); numbers == nil && given == nil && len(a.stacks) > 1 {
			return fmt.Errorf("the names of %s and the other files do not say which layer each holds; number them with Options.Layers", a.stacks[0].parts[0].path)
		}
	}
	// Files that are named one by one keep their order for the numbers given.
	inTurn := given != nil && len(a.stacks) > 1 && !matched
	if len(numbers) == len(a.layers) && !inTurn {
		a.renumber(numbers)
	}
	switch {
	case given == nil:
		if i := slices.IndexFunc(own, module.MatchString); i >= 0 {
			s.Assumef("%.80q was taken for layer 0, the embedding; if it is the first block's output, import it with the layers numbered from 1", own[i])
		}
	case len(given) != len(a.layers):
		return fmt.Errorf("the activations have %d layers, but Options.Layers gives %d numbers; give one for each, and drop layers afterwards with `beliefscope pack`", len(a.layers), len(given))
	case len(slices.Compact(slices.Sorted(slices.Values(given)))) != len(given):
		return errors.New("Options.Layers repeats a number")
	case !inTurn && slices.Min(given) < 0 && slices.Equal(slices.Sorted(slices.Values(given)), slices.Sorted(slices.Values(numbers))): // the names say which is which
	default:
		a.renumber(given)
	}
	a.countFromTheStart(s)
	note := fmt.Sprintf("Layers are numbered %d to %d", a.layers[0].number, a.layers[len(a.layers)-1].number)
	if len(a.layers) == 1 {
		note = fmt.Sprintf("The layer is numbered %d", a.layers[0].number)
	}
	if given == nil {
		s.note(note + " (Options.Layers changes that)")
	}
	return nil
}

// renumber gives the layers these numbers in turn, and sorts them by depth.
// Negative numbers count from the end, as in Python.
func (a *activations) renumber(numbers []int) {
	for i, n := range numbers {
		a.layers[i].number = n
	}
	slices.SortFunc(a.layers, func(x, y layer) int { return cmp.Compare(uint(x.number), uint(y.number)) })
}

// countFromTheStart puts the layers that are counted from the end after the others.
func (a *activations) countFromTheStart(s *sheet) {
	first := slices.IndexFunc(a.layers, func(l layer) bool { return l.number < 0 })
	if first < 0 {
		return
	}
	from, shift := a.layers[first].number, 1-a.layers[first].number
	if first > 0 {
		shift += a.layers[first-1].number
	}
	for i := first; i < len(a.layers); i++ {
		a.layers[i].number += shift
	}
	s.Assumef("layers were counted from the end of a model of unknown depth, so %d is numbered %d and -1 is numbered %d; "+
		"to compare with another recording, import it with their true numbers", from, from+shift, shift-1)
}
