// Package simd holds the vectorised arithmetic under the probes and the native
// back end: matrix products, vector operations and a parallel loop.
//
// The kernels are chosen at start-up: AVX-512, else AVX2 with FMA, else plain
// Go; on arm64, NEON for products and plain Go for the rest.
// BELIEFSCOPE_KERNELS=avx2 or =portable selects a slower set, and the purego
// build tag leaves the assembly out.
//
// Every sum runs in an order fixed by its length alone. A result is therefore
// the same to the last bit whatever the number of cores, and a row of a product
// does not depend on the rows beside it. AVX-512 and AVX2 give the same bits;
// the others differ from them by rounding.
//
// Shapes that do not fit are the caller's bug, and panic.
package simd
