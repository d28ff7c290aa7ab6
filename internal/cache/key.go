package cache

import (
	"bufio"
	"crypto/sha256"
	"embed"
	"encoding/binary"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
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
		case Key:
			_, _ = w.Write(part[:])
		case []string:
			word(uint64(len(part)))
			for _, s := range part {
				text(s)
			}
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

var sources, offered = map[string]fs.FS{}, map[string]fs.FS{}

// DependOn makes a package's embedded sources part of every key. Each package
// whose code shapes a cached result calls it from init; a test finds any that does not.
func DependOn(name string, source fs.FS) { sources[name] = source }

// Offer is DependOn for a package that stands above the fits. Its sources are part
// of only those keys that include [Offered], so that a change to it keeps the fits,
// and programs share them whether they link it or not.
func Offer(name string, source fs.FS) { offered[name] = source }

// Offered identifies the sources that were given to [Offer].
func Offered() Key { return offeredKey() }

var offeredKey = sync.OnceValue(func() Key { return NewKey(digests(offered)...) })

//go:embed *.go
var source embed.FS

func init() { DependOn("cache", source) }

// modules are the libraries whose versions are part of every key.
var modules = []string{"gonum.org/v1/gonum", "github.com/go-gota/gota", "github.com/x448/float16"}

var codeKey = sync.OnceValue(hashCode)

func hashCode() Key {
	parts := []any{runtime.Version(), runtime.GOARCH}
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, module := range build.Deps {
			if slices.Contains(modules, module.Path) {
				parts = append(parts, module.Path, module.Version)
			}
		}
	}
	return NewKey(append(parts, digests(sources)...)...)
}

func digests(byName map[string]fs.FS) (parts []any) {
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		parts = append(parts, name, Digest(byName[name]))
	}
	return parts
}
