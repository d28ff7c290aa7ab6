package simd

import (
	"sync"
	"unsafe"
)

const cacheLine = 64

// Aligned returns n zeros that start on a cache line, which vector loads favour.
func Aligned[T Float](n int) []T {
	size := sizeOf[T]()
	all := make([]T, n+cacheLine/size)
	skip := int(-uintptr(unsafe.Pointer(&all[0]))%cacheLine) / size
	return all[skip : skip+n : skip+n]
}

var buffers = sync.Pool{New: func() any { return new([]float64) }}

// buffer is aligned scratch memory with arbitrary contents.
type buffer[T Float] struct {
	data  []T
	words *[]float64
}

func borrow[T Float](n int) buffer[T] {
	words := buffers.Get().(*[]float64)
	if need := n*sizeOf[T]()/8 + 1; len(*words) < need {
		*words = Aligned[float64](need)
	}
	return buffer[T]{unsafe.Slice((*T)(unsafe.Pointer(&(*words)[0])), n), words}
}

func (b buffer[T]) release() { buffers.Put(b.words) }

func asWords(x []float32) []uint32 { return unsafe.Slice((*uint32)(unsafe.Pointer(&x[0])), len(x)) }

func asFloats(x []uint32) []float32 { return unsafe.Slice((*float32)(unsafe.Pointer(&x[0])), len(x)) }

func sizeOf[T Float]() int { return int(unsafe.Sizeof(T(0))) }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
