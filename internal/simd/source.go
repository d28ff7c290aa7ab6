package simd

import (
	"embed"

	"beliefscope/internal/cache"
)

//go:embed *.go *.s *.h
var source embed.FS

// Cached results are dropped when this package's code changes.
func init() { cache.DependOn("simd", source) }
