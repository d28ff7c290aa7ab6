//go:build !purego

package simd

// supported lists the sets that this processor runs, the fastest last.
func supported() []instructionSet { return []instructionSet{portable, neon} }

func (t *tile) run(f format) {
	if active == portable {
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
	default:
		tileBF16NEON(t)
	}
}

//go:noescape
func tileF32NEON(t *tile)

//go:noescape
func tileF64NEON(t *tile)

//go:noescape
func tileBF16NEON(t *tile)
