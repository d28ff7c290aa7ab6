// Beliefscope records language models playing games with hidden information,
// and opens the recordings in Go notebooks.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"beliefscope/internal/cli"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
