package simd

import (
	"encoding/binary"
	"math"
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

// decode reads a 16-bit float by the definition in IEEE 754.
func decode(bits, fractionBits int) float64 {
	top := 1<<(15-fractionBits) - 1
	exponent, fraction := bits>>fractionBits&top, float64(bits&(1<<fractionBits-1))/float64(int(1)<<fractionBits)
	sign := float64(1 - bits>>15*2)
	switch {
	case exponent == top && fraction != 0:
		return math.NaN()
	case exponent == top:
		return math.Inf(int(sign))
	case exponent == 0:
		return sign * math.Ldexp(fraction, 1-top/2)
	}
	return sign * math.Ldexp(1+fraction, exponent-top/2)
}

func TestEverySixteenBitFloatWidensExactly(t *testing.T) {
	var src []byte
	for bits := range 1<<16 + 3 {
		src = binary.LittleEndian.AppendUint16(src, uint16(bits))
	}
	eachSet(t, func(t *testing.T, _ *rand.Rand) {
		for fractionBits, widen := range map[int]func([]float32, []byte){7: FromBF16, 10: FromF16} {
			dst := make([]float32, len(src)/2)
			widen(dst, src)
			for bits, got := range dst {
				want := decode(bits&0xffff, fractionBits)
				if float64(got) != want && math.IsNaN(float64(got)) != math.IsNaN(want) || math.Abs(float64(got)-want) > 0 {
					t.Fatalf("%#x with %d fraction bits gave %v, want %v", bits, fractionBits, got, want)
				}
			}
		}
	})
}

func TestFromInt8(t *testing.T) {
	eachSet(t, func(t *testing.T, rng *rand.Rand) {
		const n = 259
		src, want, got := make([]byte, n), make([]float64, n), make([]float32, n)
		scale, offset := normals[float32](rng, n), normals[float32](rng, n)
		for i := range src {
			src[i] = byte(i)
			want[i] = float64(float32(float32(int8(i))*scale[i]) + offset[i])
		}
		FromInt8(got, src, scale, offset)
		mustBeNear(t, "FromInt8", got, want, 0)
	})
}
