//go:build !amd64 || purego

package simd

// Without assembly, these leave all the work to their callers.

func fastDot[T Float](_, _ []T) (sum T, done int) { return 0, 0 }
func fastAxpy[T Float](_ T, _, _ []T) int         { return 0 }

func fastMax(_ []float32) (float32, bool)                  { return 0, false }
func fastExpSum(_ []float32, _, _ float32) (float32, bool) { return 0, false }
func fastSwiGLU(_, _, _ []float32) bool                    { return false }
func fastScaledProduct(_, _, _ []float32, _ float32) int   { return 0 }
func fastRotate(_, _, _, _ []float32) int                  { return 0 }
func fastPackBlocks([]uint32, []float32, []uint32) int     { return 0 }
