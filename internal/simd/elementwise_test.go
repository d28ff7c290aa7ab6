package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestExponentials(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		x := normals[float32](rng, 50*Lanes)
		scale(x, 8)
		x[0], x[1] = -300, 40
		up, gated := normals[float32](rng, len(x)), make([]float32, len(x))
		SwiGLU(gated, x, up)
		exps := slices.Clone(x)
		largest := Max(x)
		if largest != slices.Max(x) {
			t.Errorf("Max is %v, want %v", largest, slices.Max(x))
		}
		sum, wantSum := ExpSum(exps, largest, 0.5), 0.0
		for i, v := range x {
			want := math.Exp(float64(v-largest) / 2)
			wantSum += want
			mustBeNear(t, "ExpSum", exps[i:], []float64{want}, 3e-7*want+1e-35)
			want = float64(v) / (1 + math.Exp(float64(-v))) * float64(up[i])
			mustBeNear(t, "SwiGLU", gated[i:], []float64{want}, 5e-7*math.Abs(want)+1e-35)
		}
		mustBeNear(t, "sum", []float32{sum}, []float64{wantSum}, 1e-6*wantSum)

		padded := append(x, slices.Repeat([]float32{float32(math.Inf(-1))}, Lanes)...)
		if got := ExpSum(padded, largest, 0.5); got != sum || padded[len(x)] != 0 {
			t.Errorf("padding became %v and moved the sum from %v to %v", padded[len(x)], sum, got)
		}
		x[3] = float32(math.NaN())
		if got := ExpSum(x, 1, 1); !math.IsNaN(float64(got)) {
			t.Errorf("a NaN was lost in the sum %v", got)
		}
	})
}

func TestNormAndRotation(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		for half := 1; half < 40; half++ {
			x, weight := normals[float32](rng, 2*half), normals[float32](rng, 2*half)
			cos, sin := weight[:half], weight[half:]
			normed, turned, squares := make([]float64, 2*half), make([]float64, 2*half), 0.0
			for i := range half {
				z := complex(float64(x[i]), float64(x[half+i])) * complex(float64(cos[i]), float64(sin[i]))
				turned[i], turned[half+i] = real(z), imag(z)
				squares += float64(x[i]*x[i] + x[half+i]*x[half+i])
			}
			for i := range x {
				normed[i] = float64(x[i]*weight[i]) / math.Sqrt(squares/float64(len(x))+0.25)
			}
			got := make([]float32, len(x))
			RMSNorm(got, x, weight, 0.25)
			mustBeNear(t, "RMSNorm", got, normed, 1e-5)
			Rotate(x, cos, sin)
			mustBeNear(t, "Rotate", x, turned, 1e-5)
		}
	})
}
