package simd

import "unsafe"

// A product is cut into slabs along its depth, and each slab into tasks whose
// packed panels fit the second-level cache.
const (
	slabDepth  = 256
	taskRows   = 8 * TileRows
	taskPanels = 16
)

// Gemm sets c = alpha·op(a)·op(b) + beta·c, where op transposes when asked to.
// With beta 0 the old contents of c are ignored. c must not overlap a or b.
func Gemm[T Float](transA, transB bool, alpha T, a, b Matrix[T], beta T, c Matrix[T]) {
	product[T]{transA: transA, transB: transB, alpha: alpha, beta: beta, a: a, b: b, c: c}.compute()
}

// Gram sets c = alpha·a·aᵀ + beta·c, or alpha·aᵀ·a + beta·c if trans, in half
// the time of [Gemm]. It reads the upper triangle of c and fills both.
func Gram[T Float](trans bool, alpha T, a Matrix[T], beta T, c Matrix[T]) {
	product[T]{transA: trans, transB: !trans, alpha: alpha, beta: beta, a: a, b: a, c: c, upper: true}.compute()
	const band = 16
	Parallel(ceilDiv(c.Rows, band), func(i int) {
		first, end := i*band, min((i+1)*band, c.Rows)
		for col := range end {
			upper := c.Row(col)
			for row := max(first, col+1); row < end; row++ {
				c.Data[row*c.Stride+col] = upper[row]
			}
		}
	})
}

type product[T Float] struct {
	transA, transB bool
	alpha, beta    T
	a, b, c        Matrix[T]
	// upper skips the tiles that lie wholly below the diagonal.
	upper bool
}

func (p product[T]) compute() {
	rows, depth := p.a.shape(p.transA)
	_, cols := p.b.shape(p.transB)
	p.a.mustBe(p.a.Rows, p.a.Cols)
	p.b.mustBe(Matrix[T]{Rows: depth, Cols: cols}.shape(p.transB))
	p.c.mustBe(rows, cols)
	if rows == 0 || cols == 0 {
		return
	}
	mode := Add
	if p.beta == 0 && depth > 0 {
		mode = Store
	} else {
		scaleRows(p.c, p.beta)
	}

	width := panelBytes / sizeOf[T]()
	panels := ceilDiv(cols, width)
	packed := borrow[T](panels * width * min(depth, slabDepth))
	defer packed.release()
	rowTasks := ceilDiv(rows, taskRows)
	for start := 0; start < depth; start += slabDepth {
		s := slab[T]{product: &p, start: start, depth: min(slabDepth, depth-start), width: width, packed: packed.data, mode: mode}
		Parallel(panels, s.pack)
		Parallel(rowTasks*ceilDiv(panels, taskPanels), func(task int) {
			row, panel := task%rowTasks*taskRows, task/rowTasks*taskPanels
			s.multiply(row, min(row+taskRows, rows), panel, min(panel+taskPanels, panels))
		})
		mode = Add
	}
}

func scaleRows[T Float](m Matrix[T], factor T) {
	for i := range m.Rows {
		if factor == 0 {
			clear(m.Row(i))
		} else {
			scale(m.Row(i), factor)
		}
	}
}

func scale[T Float](x []T, factor T) {
	if factor == 1 {
		return
	}
	for i := range x {
		x[i] *= factor
	}
}

// slab is the part of a product between two depths.
type slab[T Float] struct {
	*product[T]
	start, depth, width int
	packed              []T
	mode                Mode
}

func (s slab[T]) panel(i int) []T { return s.packed[i*s.depth*s.width:][:s.depth*s.width] }

// pack copies one panel of alpha·op(b) into consecutive memory.
func (s slab[T]) pack(panel int) {
	dst, first := s.panel(panel), panel*s.width
	cols := min(s.width, s.c.Cols-first)
	if cols < s.width {
		clear(dst)
	}
	if s.transB {
		transpose(dst, s.width, s.b.View(first, s.start, cols, s.depth))
	} else {
		for k := range s.depth {
			copy(dst[k*s.width:], s.b.Row(s.start + k)[first:first+cols])
		}
	}
	scale(dst, s.alpha)
}

// transpose writes the columns of src to dst as rows, stride apart.
func transpose[T Float](dst []T, stride int, src Matrix[T]) {
	i := 0
	for ; i+4 <= src.Rows; i += 4 {
		r0, r1, r2, r3 := src.Row(i), src.Row(i+1), src.Row(i+2), src.Row(i+3)
		for k := range r0 {
			out := (*[4]T)(dst[k*stride+i:])
			out[0], out[1], out[2], out[3] = r0[k], r1[k], r2[k], r3[k]
		}
	}
	for ; i < src.Rows; i++ {
		for k, x := range src.Row(i) {
			dst[k*stride+i] = x
		}
	}
}

func (s slab[T]) multiply(firstRow, endRow, firstPanel, endPanel int) {
	size, f := sizeOf[T](), formatF32
	if size == 8 {
		f = formatF64
	}
	var gathered [slabDepth][TileRows]T
	t := tile{depth: s.depth, cRow: s.c.Stride * size, mode: s.mode}
	for row := firstRow; row < endRow; row += TileRows {
		if s.upper {
			firstPanel = max(firstPanel, row/s.width)
		}
		t.rows = min(TileRows, endRow-row)
		switch {
		case !s.transA:
			t.a, t.aRow, t.aStep = unsafe.Pointer(&s.a.Row(row)[s.start]), s.a.Stride*size, size
		case endPanel-firstPanel <= 2: // Too little reuse to repay a copy.
			t.a, t.aRow, t.aStep = unsafe.Pointer(&s.a.Row(s.start)[row]), size, s.a.Stride*size
		default:
			for k := range s.depth {
				copy(gathered[k][:t.rows], s.a.Row(s.start + k)[row:])
			}
			t.a, t.aRow, t.aStep = unsafe.Pointer(&gathered), size, TileRows*size
		}
		for panel := firstPanel; panel < endPanel; panel++ {
			col := panel * s.width
			t.b, t.c = unsafe.Pointer(&s.panel(panel)[0]), unsafe.Pointer(&s.c.Row(row)[col])
			t.ahead = uintptr(t.b)
			runColumns[T](&t, f, 0, min(s.width, s.c.Cols-col))
		}
	}
}
