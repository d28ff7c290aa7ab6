package probe

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"beliefscope/data"
	"beliefscope/internal/list"
	"beliefscope/internal/simd"
)

// study is a checked question: a target, the inputs to read it from, and folds.
// Its rows are sorted by block, episode and content, so that nothing depends on
// the order in which they were given.
type study struct {
	config
	rec    *data.Recording // nil for a matrix
	name   string          // for errors
	inputs []input
	values map[string][]string // of the text columns among the features

	remarks []string // warnings about the target and the states
	target  target
	classes []int // those that occur, and so are fitted

	rows     []int // the caller's number for each row
	episodes []int
	blocks   []int
	parts    int // blocks per fold
}

func (s *study) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: "+format, append([]any{s.name}, args...)...)
}

func (s *study) fold(row int) int { return s.blocks[row] / s.parts }

func recordingStudy(rec *data.Recording, name string, options []Option) (*study, error) {
	if rec == nil {
		return nil, errors.New("probe: the recording is nil")
	}
	s := &study{name: rec.Name, values: map[string][]string{}}
	var err error
	if s.config, err = configure(options); err != nil {
		return nil, s.errorf("%w", err)
	}
	if rec.Len() == 0 {
		return nil, s.errorf("there are no rows to probe")
	}
	if s.rec, s.remarks, err = labelled(rec, name); err != nil {
		return nil, err
	}
	s.episodes = s.rec.Episodes()
	if rec.Manifest.Model.DType == "int8" {
		s.remarks = append(s.remarks, "The model ran in int8, whose rounding can cost a probe a point or more: for a close comparison, record it in f32.")
	}
	column, err := readColumn(s.rec, name)
	if err != nil {
		return nil, err
	}
	if err := s.setTarget(name, column); err != nil {
		return nil, err
	}
	if err := s.chooseInputs(); err != nil {
		return nil, err
	}
	ids, err := s.rec.Floats("id")
	if err != nil {
		return nil, err
	}
	return s, s.arrange(func(a, b int) int { return cmp.Compare(ids[a], ids[b]) })
}

func matrixStudy(x mat.Matrix, y column, episodes []int, options []Option) (*study, error) {
	s := &study{name: "probe", episodes: episodes}
	var err error
	if s.config, err = configure(options); err != nil {
		return nil, s.errorf("%w", err)
	}
	if dense, ok := x.(*mat.Dense); x == nil || ok && (dense == nil || dense.IsEmpty()) {
		return nil, s.errorf("the matrix is empty")
	}
	rows, _ := x.Dims()
	if targets := max(len(y.labels), len(y.vectors)); targets != rows || len(episodes) != rows {
		return nil, s.errorf("the matrix has %d rows, beside %d targets and %d episode ids: give one of each per row", rows, targets, len(episodes))
	}
	if s.layers != nil || s.features != nil || s.foldColumn != "" || s.controlTask != "" {
		return nil, s.errorf("a matrix has no layers or named columns, so Layers, Features, FoldsFrom and ControlTask need a recording")
	}
	s.asClasses = s.asClasses || y.whole && s.kind != Ridge
	if err := s.setTarget("y", y); err != nil {
		return nil, err
	}
	dense, ok := x.(*mat.Dense)
	if !ok {
		dense = mat.DenseCopyOf(x)
	}
	s.inputs = []input{inMemory(simd.Matrix[float64](dense.RawMatrix()))}
	return s, s.arrange(func(a, b int) int {
		order := slices.Compare(s.target.values[a], s.target.values[b])
		for j := 0; order == 0 && j < s.inputs[0].width; j++ {
			order = cmp.Compare(x.At(a, j), x.At(b, j))
		}
		return order
	})
}

func (s *study) setTarget(name string, c column) (err error) {
	if s.target, err = c.interpret(name, s.kind, s.asClasses); err != nil {
		return s.errorf("target %q: %w", name, err)
	}
	for _, pair := range c.twins() {
		// A space before a word is there only if it was kept on purpose, as part of a token.
		if c.levels == nil && !s.asClasses && strings.HasPrefix(pair[0], " ") == strings.HasPrefix(pair[1], " ") {
			return s.errorf("target %q holds both %q and %q: if they are one class, spell them alike; if they are two, give probe.AsClasses()", name, pair[0], pair[1])
		}
	}
	if s.target.constant() {
		return s.errorf("target %q is the same in every row, so there is nothing to predict: it needs at least two classes or values", name)
	}
	s.classes, s.remarks = s.target.present(), append(s.remarks, c.doubts(s.target, s.kind)...)
	if s.kind == "" {
		s.kind = Ridge
		if s.target.classes != nil {
			s.kind = Logistic
		}
	}
	return nil
}

func (s *study) chooseInputs() error {
	if s.features != nil {
		x, err := columnFeatures(s.rec, s.features, s.values)
		s.inputs = []input{inMemory(x)}
		if err == nil && x.Cols == 0 {
			return s.errorf("Features needs at least one column")
		}
		return err
	}
	if s.layers == nil {
		s.layers = s.rec.Layers()
	}
	if err := checkLayers(s.rec, s.layers); err != nil {
		return err
	}
	if s.concatenate {
		s.inputs = []input{states(s.rec, s.layers...)}
		return nil
	}
	for _, layer := range s.layers {
		s.inputs = append(s.inputs, states(s.rec, layer))
	}
	if s.otherRead == "" {
		return nil
	}
	other, err := s.rec.Read(s.otherRead)
	if err != nil {
		return err
	}
	if other.Len() != s.rec.Len() || other.Width() != s.rec.Width() {
		return s.errorf("the read %q has %d rows of width %d, beside %d of width %d: leave OrRead out, or keep the rows that have both", s.otherRead, other.Len(), other.Width(), s.rec.Len(), s.rec.Width())
	}
	for _, layer := range s.layers {
		if slices.Contains(other.Layers(), layer) {
			s.inputs = append(s.inputs, states(other, layer))
		}
	}
	return nil
}

func checkLayers(rec *data.Recording, layers []int) error {
	if len(rec.Layers()) == 0 {
		return fmt.Errorf("%s has no hidden states: import activations with it, or probe its columns as features", rec.Name)
	}
	for _, layer := range layers {
		if !slices.Contains(rec.Layers(), layer) {
			return fmt.Errorf("%s has no layer %d; it has %v", rec.Name, layer, rec.Layers())
		}
	}
	return nil
}

// arrange sorts the rows and deals them into folds. within orders the rows of an episode.
func (s *study) arrange(within func(a, b int) int) error {
	s.rows, s.blocks, s.parts = list.UpTo(len(s.episodes)), make([]int, len(s.episodes)), 1
	order := list.UpTo(len(s.rows))
	slices.SortFunc(order, func(a, b int) int {
		if s.episodes[a] != s.episodes[b] {
			return cmp.Compare(s.episodes[a], s.episodes[b])
		}
		return within(a, b)
	})
	*s = *s.subset(order)
	if s.leakyFolds {
		s.episodes = list.UpTo(len(s.rows))
	}
	var err error
	if s.foldColumn != "" {
		s.blocks, err = s.givenFolds()
	} else if s.blocks, err = deal(s.target, s.episodes, s.folds, s.seed); err != nil {
		err = s.errorf("%w", err)
	}
	if err != nil {
		return err
	}
	if s.folds == 2 { // tuning needs something to hold out within the other fold
		s.parts = 3
		for fold, rows := range list.Groups(s.blocks) {
			episodes := list.Pick(s.episodes, rows)
			parts, _ := deal(s.target.with(list.Pick(s.target.values, rows)), episodes, min(s.parts, len(list.Groups(episodes))), s.seed)
			for i, row := range rows {
				s.blocks[row] = fold*s.parts + parts[i]
			}
		}
	}
	*s = *s.subset(slices.Concat(list.Groups(s.blocks)...))
	return nil
}

func (s *study) givenFolds() ([]int, error) {
	c, err := readColumn(s.rec, s.foldColumn)
	if err != nil {
		return nil, err
	}
	if err := c.check(); err != nil {
		return nil, s.errorf("fold column %q: %w", s.foldColumn, err)
	}
	names := c.distinct()
	if s.folds = len(names); s.folds < 2 || s.folds > maxFolds {
		return nil, s.errorf("fold column %q has %d different values: it needs 2 to %d", s.foldColumn, s.folds, maxFolds)
	}
	folds := make([]int, len(s.rows))
	for i, row := range s.rows {
		folds[i] = slices.Index(names, c.labels[row])
		if i > 0 && s.episodes[i] == s.episodes[i-1] && folds[i] != folds[i-1] {
			return nil, s.errorf("episode %d has rows with %s %q and %q, so it would be trained and tested on at once: folds must hold whole episodes",
				s.episodes[i], s.foldColumn, names[folds[i-1]], names[folds[i]])
		}
	}
	return folds, nil
}

// subset returns the study of some of its rows, in the given order.
func (s *study) subset(rows []int) *study {
	part := *s
	part.rows, part.episodes, part.blocks = list.Pick(s.rows, rows), list.Pick(s.episodes, rows), list.Pick(s.blocks, rows)
	part.target.values = list.Pick(s.target.values, rows)
	return &part
}

// restore puts one value for each row back in the caller's order.
func restore[T any](s *study, values []T) []T {
	out := make([]T, len(values))
	for i, row := range s.rows {
		out[row] = values[i]
	}
	return out
}
