//go:build !purego

package simd

import "golang.org/x/sys/cpu"

// The processor's dot products, of bytes and of bfloat16 pairs.
var dotsBytes, dotsPairs = cpu.ARM64.HasASIMDDP, false

// supported lists the sets that this processor runs, the fastest last.
func supported() []instructionSet { return []instructionSet{portable, neon} }

func (t *tile) run(f format) {
	if active == portable || f == formatInt8 && !dotsBytes {
		t.runPortable(f)
	} else {
		t.runQuarters(f)
	}
}

func (t *tile) runQuarter(f format) {
	switch f {
	case formatF32:
		tileF32NEON(t)
	case formatF64:
		tileF64NEON(t)
	case formatBF16:
		tileBF16NEON(t)
	default:
		tileInt8NEON(t)
	}
}

//go:noescape
func tileF32NEON(t *tile)

//go:noescape
func tileF64NEON(t *tile)

//go:noescape
func tileBF16NEON(t *tile)

//go:noescape
func tileInt8NEON(t *tile)
