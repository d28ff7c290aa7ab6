package convention

import (
	"embed"

	"beliefscope/internal/cache"
)

//go:embed *.go
var ownCode embed.FS

// Cached figures are dropped when this package's code changes.
func init() { cache.Offer("convention", ownCode) }
