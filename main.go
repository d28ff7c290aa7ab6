// Beliefscope records language models playing games with hidden information,
// and opens the recordings in Go notebooks.
package main

import (
	"beliefscope/app/cli"
	"beliefscope/internal/cache"
	"beliefscope/internal/workspace"
)

func main() {
	workspace.Embedded, cache.Sources = embedded, embedded
	cli.Main()
}
