package cache

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
)

// Key identifies a computation's inputs.
type Key [sha256.Size]byte

// NewKey hashes values, each with its type and length so that no two lists run
// together. Types without a case below are hashed as %#v prints them, and so
// must hold no pointers or functions.
func NewKey(parts ...any) Key {
	hash := sha256.New()
	w := bufio.NewWriter(hash)
	word := func(x uint64) { _, _ = w.Write(binary.LittleEndian.AppendUint64(w.AvailableBuffer(), x)) }
	text := func(s string) {
		word(uint64(len(s)))
		_, _ = w.WriteString(s)
	}
	for _, part := range parts {
		text(fmt.Sprintf("%T", part))
		switch part := part.(type) {
		case string:
			text(part)
		case []byte:
			word(uint64(len(part)))
			_, _ = w.Write(part)
		case []int:
			word(uint64(len(part)))
			for _, x := range part {
				word(uint64(x))
			}
		case []float32:
			word(uint64(len(part)))
			for chunk := range slices.Chunk(part, 512) {
				buffer, _ := binary.Append(w.AvailableBuffer(), binary.LittleEndian, chunk)
				_, _ = w.Write(buffer)
			}
		case []float64:
			word(uint64(len(part)))
			for _, x := range part {
				word(math.Float64bits(x))
			}
		default:
			text(fmt.Sprintf("%#v", part))
		}
	}
	_ = w.Flush() // a hash accepts every write
	return Key(hash.Sum(nil))
}
