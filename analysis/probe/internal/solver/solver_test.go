package solver

import (
	"math"
	"math/rand/v2"
	"testing"

	"beliefscope/internal/linalg"
)

// TestDescentAgreesWithFactorising checks the ridge solver for the largest data
// against the exact one, on correlated features, tall and wide.
func TestDescentAgreesWithFactorising(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, width := range []int{1, 70, 300} {
		x, y := linalg.New[float32](150, width), linalg.New[float64](2, 150)
		for i := range x.Rows {
			walk := 0.0
			for j := range width {
				walk += random.NormFloat64()
				x.Row(i)[j] = float32(walk)
			}
			y.Row(0)[i], y.Row(1)[i] = 1000+walk/math.Sqrt(float64(width)), random.NormFloat64()
		}
		design, err := NewDesign(x, []int{0, 50, 100, 150})
		if err != nil {
			t.Fatal(err)
		}
		task := Task{Y: y, MaxIterations: 1000, Splits: []Split{{[]bool{true, true, false}, 1e-8}, {[]bool{false, true, true}, 1e-8}}}
		exact, descent := newRidge(design, task), newDescent(design, task)
		for _, l2 := range []float64{1e4, 10, 0.1} {
			for _, path := range []Path{exact, descent} {
				if err := path.Fit(t.Context(), l2, []bool{true, true}); err != nil {
					t.Fatal(err)
				}
			}
			for split := range task.Splits {
				for i, want := range exact.Outputs(split).Data {
					if got := descent.Outputs(split).Data[i]; math.Abs(got-want) > 2e-3 || !descent.Model(split).Converged {
						t.Fatalf("width %d, l2 %g: output %d is %v, want %v", width, l2, i, got, want)
					}
				}
			}
		}
	}
}
