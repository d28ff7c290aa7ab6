package linalg

import "beliefscope/internal/simd"

// A matrix kernel does 32 vectors for the price of one. Up to fewVectors, plain
// dot products are quicker.
const (
	fewVectors = 6
	rowChunks  = 8
)

// Multiplier multiplies one large matrix with batches of vectors, each a row of
// a small matrix. It keeps scratch memory, so it serves one goroutine.
type Multiplier struct {
	X       Matrix
	scratch []float32
}

func (m *Multiplier) spare(rows, cols int) Matrix {
	if len(m.scratch) < rows*cols {
		m.scratch = simd.Aligned[float32](rows * cols)
	}
	return simd.Dense(rows, cols, m.scratch)
}

// Project sets dst = vectors·Xᵀ: each vector's dot product with each row of X.
func (m *Multiplier) Project(dst, vectors Matrix) {
	if vectors.Rows > fewVectors {
		product := m.spare(m.X.Rows, vectors.Rows)
		simd.Gemm(false, true, 1, m.X, vectors, 0, product)
		transpose(dst, product)
		return
	}
	Chunks(m.X.Rows, rowChunks, func(_, from, to int) {
		for i := from; i < to; i++ {
			for v := range vectors.Rows {
				dst.Row(v)[i] = simd.Dot(m.X.Row(i), vectors.Row(v))
			}
		}
	})
}

// Combine sets dst = weights·X: weighted sums of the rows of X.
func (m *Multiplier) Combine(dst, weights Matrix) {
	count := weights.Rows
	if count > fewVectors {
		product := m.spare(m.X.Cols, count)
		simd.Gemm(true, true, 1, m.X, weights, 0, product)
		transpose(dst, product)
		return
	}
	parts := m.spare(rowChunks*count, m.X.Cols)
	Chunks(m.X.Rows, rowChunks, func(chunk, from, to int) {
		for v := range count {
			clear(parts.Row(chunk*count + v))
		}
		for i := from; i < to; i++ {
			for v := range count {
				if w := weights.Row(v)[i]; w != 0 {
					simd.Axpy(w, m.X.Row(i), parts.Row(chunk*count+v))
				}
			}
		}
	})
	for v := range count {
		copy(dst.Row(v), parts.Row(v))
		for chunk := 1; chunk < rowChunks; chunk++ {
			simd.Axpy(1, parts.Row(chunk*count+v), dst.Row(v))
		}
	}
}

func transpose(dst, src Matrix) {
	const band = 64
	simd.Parallel((src.Rows+band-1)/band, func(b int) {
		from, to := b*band, min((b+1)*band, src.Rows)
		for col := range src.Cols {
			out, in := dst.Row(col)[from:to], src.Data[from*src.Stride+col:]
			for i := range out {
				out[i] = in[i*src.Stride]
			}
		}
	})
}
