package simd

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func checkVectors[T Float](t *testing.T, rng *rand.Rand, tolerance float64) {
	for n := range 100 {
		x, y := Dense(1, n, normals[T](rng, n)), Dense(1, n, normals[T](rng, n+1))
		wideX, wideY := general(x).Data, general(y).Data
		mustBeNear(t, "Dot", []T{Dot(x.Data, y.Data)}, []float64{floats.Dot(wideX, wideY[:n])}, tolerance)
		Axpy(0.5, x.Data, y.Data)
		floats.AddScaled(wideY[:n], 0.5, wideX)
		mustBeNear(t, "Axpy", y.Data, wideY, tolerance)
	}
}

func TestVectorsMatchGonum(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		checkVectors[float32](t, rng, 2e-5)
		checkVectors[float64](t, rng, 1e-13)
	})
}
