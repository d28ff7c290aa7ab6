package safetensors

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/x448/float16"
)

// DType is a number type, as headers spell it.
type DType string

// The number types that this project reads or writes.
const (
	F64  DType = "F64"
	F32  DType = "F32"
	F16  DType = "F16"
	BF16 DType = "BF16"
	I64  DType = "I64"
	I8   DType = "I8"
)

// Size returns the bytes per element, or 0 for an unknown type.
func (d DType) Size() int {
	switch d {
	case F64, I64, "U64", "C64":
		return 8
	case F32, "I32", "U32":
		return 4
	case F16, BF16, "I16", "U16":
		return 2
	case I8, "U8", "BOOL", "F8_E4M3", "F8_E5M2", "F8_E8M0":
		return 1
	}
	return 0
}

// IsFloat reports whether d is F64, F32, F16 or BF16.
func (d DType) IsFloat() bool { return d == F64 || d == F32 || d == F16 || d == BF16 }

// Decode fills dst from the first len(dst) elements of src. It panics unless d
// IsFloat, and src is long enough.
func (d DType) Decode(dst []float32, src []byte) {
	le := binary.LittleEndian
	src = src[:len(dst)*d.Size()]
	switch d {
	case BF16:
		for len(dst) >= 4 && len(src) >= 8 {
			four := le.Uint64(src)
			dst[0] = math.Float32frombits(uint32(four) << 16)
			dst[1] = math.Float32frombits(uint32(four) &^ 0xffff)
			dst[2] = math.Float32frombits(uint32(four>>32) << 16)
			dst[3] = math.Float32frombits(uint32(four>>32) &^ 0xffff)
			dst, src = dst[4:], src[8:]
		}
		for i := range dst {
			dst[i] = math.Float32frombits(uint32(le.Uint16(src[2*i:])) << 16)
		}
	case F32:
		for i := range dst {
			dst[i] = math.Float32frombits(le.Uint32(src[4*i:]))
		}
	case F16:
		for i := range dst {
			dst[i] = float16.Frombits(le.Uint16(src[2*i:])).Float32()
		}
	case F64:
		for i := range dst {
			dst[i] = float32(math.Float64frombits(le.Uint64(src[8*i:])))
		}
	default:
		panic("safetensors: cannot decode " + string(d))
	}
}

// Float32 returns a copy of a floating-point tensor's elements.
func (t Tensor) Float32() ([]float32, error) {
	if !t.DType.IsFloat() {
		return nil, fmt.Errorf("tensor %q holds %s, not F32, BF16, F16 or F64", t.Name, t.DType)
	}
	values := make([]float32, len(t.Data)/t.DType.Size())
	t.DType.Decode(values, t.Data)
	return values, nil
}

// AppendF32 appends values to dst as F32.
func AppendF32(dst []byte, values []float32) []byte {
	for _, v := range values {
		dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(v))
	}
	return dst
}

// AppendBF16 appends values to dst as BF16, rounding to nearest even. A finite
// value stays finite.
func AppendBF16(dst []byte, values []float32) []byte {
	const exponent = 0x7f800000
	for _, v := range values {
		bits := math.Float32bits(v)
		rounded := bits + 0x7fff + bits>>16&1
		switch {
		case v != v:
			rounded = 0x7fc00000
		case rounded&exponent == exponent:
			rounded = bits
		}
		dst = binary.LittleEndian.AppendUint16(dst, uint16(rounded>>16))
	}
	return dst
}
