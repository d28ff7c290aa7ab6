package simd

// Each operation here lets the assembly take the leading whole vectors, and
// finishes the rest in Go.

// Dot returns the inner product of x and y[:len(x)].
func Dot[T Float](x, y []T) T {
	y = y[:len(x)]
	sum, done := fastDot(x, y)
	for i := done; i < len(x); i++ {
		sum += x[i] * y[i]
	}
	return sum
}

// Axpy adds alpha·x to y[:len(x)].
func Axpy[T Float](alpha T, x, y []T) {
	y = y[:len(x)]
	for i := fastAxpy(alpha, x, y); i < len(x); i++ {
		y[i] += alpha * x[i]
	}
}
