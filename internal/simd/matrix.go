package simd

import "fmt"

// Float is a number type that the kernels compute in.
type Float interface{ float32 | float64 }

// Matrix is a row-major view: element (i, j) is Data[i*Stride+j]. It converts
// directly to and from gonum's blas32.General and blas64.General.
type Matrix[T Float] struct {
	Rows, Cols int
	Data       []T
	Stride     int
}

// Dense views data as a matrix with no gaps between its rows.
func Dense[T Float](rows, cols int, data []T) Matrix[T] {
	return Matrix[T]{Rows: rows, Cols: cols, Data: data, Stride: cols}
}

// Row returns row i, sharing its memory.
func (m Matrix[T]) Row(i int) []T { return m.Data[i*m.Stride:][:m.Cols:m.Cols] }

// View returns the block of the given size whose corner is (row, col).
func (m Matrix[T]) View(row, col, rows, cols int) Matrix[T] {
	if rows == 0 || cols == 0 {
		return Matrix[T]{Rows: rows, Cols: cols}
	}
	return Matrix[T]{Rows: rows, Cols: cols, Data: m.Data[row*m.Stride+col:], Stride: m.Stride}
}

func (m Matrix[T]) shape(transposed bool) (rows, cols int) {
	if transposed {
		return m.Cols, m.Rows
	}
	return m.Rows, m.Cols
}

// mustBe stands in for the bounds checks that assembly lacks.
func (m Matrix[T]) mustBe(rows, cols int) {
	if m.Rows != rows || m.Cols != cols || rows < 0 || cols < 0 {
		panic(fmt.Sprintf("simd: a %d×%d matrix where %d×%d is needed", m.Rows, m.Cols, rows, cols))
	}
	if rows > 0 && cols > 0 && (m.Stride < cols || len(m.Data) < (rows-1)*m.Stride+cols) {
		panic(fmt.Sprintf("simd: %d numbers at stride %d cannot hold a %d×%d matrix", len(m.Data), m.Stride, rows, cols))
	}
}
