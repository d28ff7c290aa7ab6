package probe

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"beliefscope/analysis/stats"
	"beliefscope/data"
	"beliefscope/internal/list"
)

// column is a target as it was given: labels, or a vector for each row.
type column struct {
	labels  []string
	vectors [][]float64
	levels  []string // the declared classes, if any
	// text and whole say that the labels are not numbers, or are whole numbers.
	text, whole bool
}

func readColumn(rec *data.Recording, name string) (c column, err error) {
	about, err := rec.Column(name)
	if err != nil {
		return c, err
	}
	c.levels = levelsOf(rec, about)
	switch about.Type {
	case data.Strings:
		return c, fmt.Errorf("%s: column %q holds lists of text: a target is a class, a number or a list of numbers", rec.Name, name)
	case data.Floats:
		c.vectors, err = rec.Vectors(name)
		return c, err
	}
	if c.labels, err = rec.Strings(name); err != nil || about.Type == data.String {
		c.text = true
		return c, err
	}
	numbers, err := rec.Floats(name)
	c.vectors, c.whole = asRows(numbers), about.Type != data.Float
	return c, err
}

// levelsOf returns a column's classes. A list such as NAME_posterior has those of NAME.
func levelsOf(rec *data.Recording, about data.Column) []string {
	for end := len(about.Name) - 1; about.Levels == nil && about.Type == data.Floats && end > 0; end-- {
		if about.Name[end] == '_' {
			if parent, err := rec.Column(about.Name[:end]); err == nil {
				return parent.Levels
			}
		}
	}
	return about.Levels
}

func sliceColumn(y any) (c column) {
	switch y := y.(type) {
	case []string:
		c.labels, c.text = y, true
	case [][]float64:
		c.vectors = y
	case []float64:
		c.labels, c.vectors = list.Map(y, func(x float64) string { return strconv.FormatFloat(x, 'g', -1, 64) }), asRows(y)
	case []int:
		c.labels, c.vectors, c.whole = list.Map(y, strconv.Itoa), asRows(list.Map(y, func(n int) float64 { return float64(n) })), true
	case []bool:
		c.labels, c.vectors, c.whole = list.Map(y, strconv.FormatBool), asRows(list.Map(y, list.Indicator)), true
	}
	return c
}

func asRows(numbers []float64) [][]float64 { return slices.Collect(slices.Chunk(numbers, 1)) }

// target is what a probe predicts: a row of numbers for each row of data. For
// classes that is a distribution, with all its mass on one class unless soft.
type target struct {
	name    string
	values  [][]float64
	classes []string // nil for numbers
	soft    bool
}

func (t target) hard() bool { return t.classes != nil && !t.soft }

// metric names the headline score.
func (t target) metric() string {
	if t.hard() {
		return "accuracy"
	}
	return "r2"
}

func (t target) with(values [][]float64) target {
	t.values = values
	return t
}

// present lists the classes that occur.
func (t target) present() (classes []int) {
	for k := range t.classes {
		if slices.ContainsFunc(t.values, func(row []float64) bool { return row[k] > 0 }) {
			classes = append(classes, k)
		}
	}
	return classes
}

func (t target) labels() []int { return list.Map(t.values, stats.ArgMax) }

func (t target) constant() bool {
	return !slices.ContainsFunc(t.values, func(row []float64) bool { return !slices.Equal(row, t.values[0]) })
}

// labelled returns the rows that have a value in the column, and a warning if any has none.
func labelled(rec *data.Recording, name string) (*data.Recording, []string, error) {
	texts, err := rec.Strings(name)
	if err != nil {
		return nil, nil, err
	}
	rows := slices.DeleteFunc(list.UpTo(len(texts)), func(row int) bool { return texts[row] == "" })
	switch len(rows) {
	case len(texts):
		return rec, nil, nil
	case 0:
		return nil, nil, fmt.Errorf("%s: %w has a value of %q", rec.Name, data.ErrNoRows, name)
	}
	view, err := rec.Subset(rows)
	return view, []string{fmt.Sprintf("Left out for having no %s: %d of %d rows. The results are of the other %d.", name, len(texts)-len(rows), len(texts), len(rows))}, err
}

// check refuses missing values and ragged lists.
func (c column) check() error {
	const remedy = "; keep the rows that have a value, with frame.Where"
	if row := slices.Index(c.labels, ""); row >= 0 {
		return fmt.Errorf("row %d has no value%s", row, remedy)
	}
	for row, vector := range c.vectors {
		if len(vector) == 0 {
			return fmt.Errorf("row %d has no value%s", row, remedy)
		}
		if len(vector) != len(c.vectors[0]) {
			return fmt.Errorf("row %d has %d numbers, but row 0 has %d", row, len(vector), len(c.vectors[0]))
		}
		for _, x := range vector {
			if !(math.Abs(x) <= 1e12) {
				return fmt.Errorf("row %d holds %v, which is not a number between -1e12 and 1e12%s", row, x, remedy)
			}
		}
	}
	return nil
}

// interpret decides whether the column holds classes, distributions or numbers.
func (c column) interpret(name string, kind Kind, asClasses bool) (target, error) {
	t := target{name: name, values: c.vectors}
	if err := c.check(); err != nil {
		return t, err
	}
	fractional := slices.ContainsFunc(c.vectors, func(v []float64) bool { return v[0] != math.Trunc(v[0]) })
	switch {
	case c.labels == nil && (kind == Logistic || asClasses || kind != Ridge && distributions(c.vectors)):
		if !distributions(c.vectors) {
			return t, errors.New("its lists are not distributions (at least 0, summing to 1): use a ridge probe")
		}
		return t.distribution(c.levels), nil
	case c.labels == nil:
		return t, nil
	case c.text && kind == Ridge && !asClasses:
		return t, fmt.Errorf("it holds text, such as %q, and ridge predicts numbers: use a logistic probe, or ask for classes to get a ridge classifier", c.labels[0])
	case kind == Logistic && fractional && !asClasses:
		t.values = list.Map(c.vectors, func(v []float64) []float64 { return []float64{1 - v[0], v[0]} })
		if !distributions(t.values) {
			return t, errors.New("it holds fractions outside 0 to 1, and logistic predicts classes or probabilities: use a ridge probe")
		}
		return t.distribution(nil), nil
	case c.text || asClasses || kind == Logistic || kind != Ridge && (c.levels != nil || c.whole && len(c.distinct()) <= 2):
		classes := c.levels
		if classes == nil {
			classes = c.distinct()
		}
		return c.oneHot(name, classes)
	}
	return t, nil
}

// distribution makes the values soft labels, summing to exactly 1.
func (t target) distribution(levels []string) target {
	t.classes, t.soft = levels, true
	if len(levels) != len(t.values[0]) {
		t.classes = list.Map(list.UpTo(len(t.values[0])), strconv.Itoa)
	}
	return t.with(list.Map(t.values, func(row []float64) []float64 { return normalised(slices.Clone(row)) }))
}

func distributions(vectors [][]float64) bool {
	for _, v := range vectors {
		if len(v) < 2 || slices.Min(v) < 0 || !(math.Abs(list.Sum(v)-1) <= 0.01) {
			return false
		}
	}
	return true
}

// distinct lists the labels, numbers in numeric order and text in alphabetical.
func (c column) distinct() []string {
	first := map[string]int{}
	for row, label := range c.labels {
		first[label] = row
	}
	labels := slices.Sorted(maps.Keys(first))
	if !c.text {
		slices.SortStableFunc(labels, func(a, b string) int { return slices.Compare(c.vectors[first[a]], c.vectors[first[b]]) })
	}
	return labels
}

func (c column) oneHot(name string, classes []string) (target, error) {
	t := target{name: name, classes: classes}
	if len(classes) > maxClasses {
		return t, fmt.Errorf("it has %d classes, and the limit is %d: group them, or use a ridge probe if they are numbers", len(classes), maxClasses)
	}
	for row, label := range c.labels {
		class := slices.Index(classes, label)
		if class < 0 {
			return t, fmt.Errorf("row %d is %q, which is not one of the classes %q", row, label, classes)
		}
		t.values = append(t.values, unit(class, len(classes)))
	}
	return t, nil
}

func unit(index, size int) []float64 {
	v := make([]float64, size)
	v[index] = 1
	return v
}

func normalised(v []float64) []float64 {
	total := list.Sum(v)
	for k := range v {
		v[k] /= total
	}
	return v
}
