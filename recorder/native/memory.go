package native

import (
	"errors"
	"fmt"

	"github.com/edsrzf/mmap-go"
)

// arena hands out zeroed memory from outside Go's heap. The collector lets
// garbage grow to the size of the live heap, so weights kept there would double
// the footprint. Pages that are never written cost nothing.
type arena struct {
	// dense promises that all the memory will be written, so huge pages waste none.
	dense   bool
	regions []mmap.MMap
	free    []byte
}

const (
	regionBytes = 64 << 20
	cacheLine   = 64
)

func (a *arena) allocate(bytes int) ([]byte, error) {
	padded := roundUp(bytes, cacheLine)
	if padded > len(a.free) {
		region, err := mmap.MapRegion(nil, max(padded, regionBytes), mmap.COPY, mmap.ANON, 0)
		if err != nil {
			return nil, fmt.Errorf("no room for another %d MB (%w): use a smaller model or shorter prompts", padded>>20, err)
		}
		if a.dense {
			preferHugePages(region)
		}
		a.regions, a.free = append(a.regions, region), region
	}
	memory := a.free[:bytes:bytes]
	a.free = a.free[padded:]
	return memory, nil
}

func (a *arena) release() error {
	var err error
	for _, region := range a.regions {
		err = errors.Join(err, region.Unmap())
	}
	a.regions, a.free = nil, nil
	return err
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func roundUp(a, b int) int { return ceilDiv(a, b) * b }
