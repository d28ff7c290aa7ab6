package simd

import "math"

// Lanes is the multiple to which [Max], [ExpSum] and [SwiGLU] want their
// arguments padded.
const Lanes = 16

func mustBePadded(x []float32) {
	if len(x) == 0 || len(x)%Lanes != 0 {
		panic("simd: the length is no positive multiple of Lanes")
	}
}

// The constants of exp, which the assembly shares.
const (
	// expLimit bounds the argument. Its negative gives exactly 0.
	expLimit = 88
	// expRounder rounds to a whole number, and adds the bias of a float32 exponent.
	expRounder = 0x1.8p23 + 127
	// ln 2 in two parts, and the polynomial of expf in the Cephes library.
	ln2High, ln2Low  = 0.693359375, -2.12194440e-4
	exp7, exp6, exp5 = 1.9875691500e-4, 1.3981999507e-3, 8.3334519073e-3
	exp4, exp3, exp2 = 4.1665795894e-2, 1.6666665459e-1, 5.0000001201e-1
)

// exp returns 2ⁿ·exp(x − n·ln 2), for x up to expLimit.
func exp(x float32) float32 {
	if x < -expLimit {
		return 0
	}
	rounded := float32(x*math.Log2E + expRounder)
	n := rounded - expRounder
	x = x - n*ln2High - n*ln2Low
	series := ((((((exp7*x+exp6)*x+exp5)*x+exp4)*x+exp3)*x+exp2)*x+1)*x + 1
	return series * math.Float32frombits(math.Float32bits(rounded)<<23)
}

// Max returns the largest element of x. A NaN may be passed over.
func Max(x []float32) float32 {
	mustBePadded(x)
	if largest, ok := fastMax(x); ok {
		return largest
	}
	largest := x[0]
	for _, v := range x {
		if v > largest {
			largest = v
		}
	}
	return largest
}

// ExpSum replaces each x by exp((x−largest)·scale) and returns their sum.
// Padding with −Inf does not change the sum.
func ExpSum(x []float32, largest, scale float32) float32 {
	mustBePadded(x)
	if sum, ok := fastExpSum(x, largest, scale); ok {
		return sum
	}
	var sum float64
	for i, v := range x {
		x[i] = exp((v - largest) * scale)
		sum += float64(x[i])
	}
	return float32(sum)
}

// SwiGLU sets dst = gate·sigmoid(gate)·up.
func SwiGLU(dst, gate, up []float32) {
	mustBePadded(dst)
	gate, up = gate[:len(dst)], up[:len(dst)]
	if fastSwiGLU(dst, gate, up) {
		return
	}
	for i, g := range gate {
		dst[i] = g / (1 + exp(min(-g, expLimit))) * up[i]
	}
}

// RMSNorm sets dst = x/sqrt(mean(x²)+epsilon)·weight. dst may be x.
func RMSNorm(dst, x, weight []float32, epsilon float32) {
	dst, weight = dst[:len(x)], weight[:len(x)]
	factor := float32(1 / math.Sqrt(float64(Dot(x, x)/float32(len(x))+epsilon)))
	for i := fastScaledProduct(dst, x, weight, factor); i < len(x); i++ {
		dst[i] = x[i] * factor * weight[i]
	}
}

// Rotate turns each pair (x[i], x[len(cos)+i]) through the i-th angle, as rotary
// position embeddings do.
func Rotate(x, cos, sin []float32) {
	n := len(cos)
	first, second, sin := x[:n], x[n:2*n], sin[:n]
	for i := fastRotate(first, second, cos, sin); i < n; i++ {
		first[i], second[i] = first[i]*cos[i]-second[i]*sin[i], second[i]*cos[i]+first[i]*sin[i]
	}
}
