package list

import (
	"embed"

	"beliefscope/internal/cache"
)

//go:embed *.go
var source embed.FS

// Cached results are dropped when this package's code changes.
func init() { cache.DependOn("list", source) }
