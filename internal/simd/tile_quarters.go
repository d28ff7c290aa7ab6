//go:build (amd64 || arm64) && !purego

package simd

import "unsafe"

// runQuarters covers the tile with AVX2 or NEON kernels, whose registers hold
// six rows of half a panel.
func (t *tile) runQuarters(f format) {
	const quarterRows = TileRows / 2
	halfStep := panelBytes / 2
	if f == formatBF16 {
		halfStep /= 2
	}
	q := *t
	q.aheadStep = ceilDiv(t.aheadStep, 2*ceilDiv(t.rows, quarterRows))
	for half := range 2 {
		for row := 0; row < t.rows; row += quarterRows {
			q.rows = min(quarterRows, t.rows-row)
			q.a = unsafe.Add(t.a, row*t.aRow)
			q.b = unsafe.Add(t.b, half*halfStep)
			q.c = unsafe.Add(t.c, row*t.cRow+half*panelBytes/2)
			q.runQuarter(f)
			q.ahead += uintptr(q.aheadStep * t.depth)
		}
	}
}
