package ask

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestParseStated(t *testing.T) {
	two, cards := []string{"red", "blue"}, []string{"1", "2", "3"}
	for _, c := range []struct {
		text    string
		options []string
		want    []float64
	}{
		{"blue: 30%, red: 70%", two, []float64{0.7, 0.3}},
		{"red: 0.25\nblue: 0.75", two, []float64{0.25, 0.75}},
		{"red: 60 percent. **blue**: 40 percent", two, []float64{0.6, 0.4}},
		{"blue: 80", two, []float64{0.2, 0.8}},
		{"red: 0%", two, []float64{0, 1}},
		{"red: 1%", two, []float64{0.01, 0.99}},
		{"2: 50%, 1: 10%, 3: 40%", cards, []float64{0.1, 0.5, 0.4}},
		{"3: 100%", cards, []float64{0, 0, 1}},
		{"1: 33%, 2: 33%, 3: 33%", cards, []float64{1. / 3, 1. / 3, 1. / 3}},
		{"Red: 70 Percent, BLUE: 30%", two, []float64{0.7, 0.3}},
		{"red: ~70%, blue: About ≈ 30%", two, []float64{0.7, 0.3}},
		{"red:\u202f0.5\u202f%, blue:\u00a099.5\u202f%", two, []float64{0.005, 0.995}},
		{"B: a 70% chance", []string{"A", "B"}, nil},
		{"co: 10%, Co: 90%", []string{"Co", "co"}, []float64{0.9, 0.1}},
		{"red: 20–30%", two, nil},
		{"3: 50%", cards, nil},
		{"red: 1", two, nil},
		{"red: 150%", two, nil},
		{"red: 70%, blue: 70%", two, nil},
		{"red: I think so", two, nil},
		{"bored: 70%", two, nil},
		{"red: -20%", two, nil},
		{"red: 1/3", two, nil},
		{"red: 20-30%", two, nil},
	} {
		got := ParseStated(c.text, c.options)
		if len(got) != len(c.want) || !floats.EqualApprox(got, c.want, 1e-9) {
			t.Errorf("%q gave %v, want %v", c.text, got, c.want)
		}
	}
}

func FuzzParseStated(f *testing.F) {
	f.Add("red: 70%, blue: 30%")
	f.Add("blue is about .5")
	f.Fuzz(func(t *testing.T, text string) {
		probs := ParseStated(text, []string{"red", "blue"})
		if probs != nil && !(math.Abs(floats.Sum(probs)-1) < 1e-9 && floats.Min(probs) >= 0) {
			t.Errorf("%q gave %v", text, probs)
		}
	})
}
