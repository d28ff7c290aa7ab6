package kernel

import "math"

// Lanes is the multiple to which [Max], [ExpSum] and [SwiGLU] want their
// arguments padded.
const Lanes = 16

func mustBePadded(x []float32) {
	if len(x) == 0 || len(x)%Lanes != 0 {
		panic("kernel: the length is no positive multiple of Lanes")
	}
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
		x[i] = float32(math.Exp(float64((v - largest) * scale)))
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
		dst[i] = g / (1 + float32(math.Exp(float64(-g)))) * up[i]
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
