// Beliefscope records language models playing games with hidden information,
// and opens the recordings in Go notebooks.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"beliefscope/app/cli"
	"beliefscope/internal/workspace"
)

func main() {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	workspace.Embedded = embedded
	// Away from a checkout, every command still finds the shipped recordings.
	// If they cannot be unpacked, doctor says why, and other commands work without.
	if ws, err := workspace.Find(); err == nil && !ws.Checkout {
		_ = os.Setenv(workspace.DataVariable, ws.DataPath())
	}
	os.Exit(cli.Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}
