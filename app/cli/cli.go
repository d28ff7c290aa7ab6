// Package cli is the beliefscope command line: one file per command.
//
// Results go to stdout, progress and warnings to stderr. The exit status is 0,
// 1 for a failure, or 2 for a wrong call.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"
)

// commands holds the constructor of each command; each file adds its own.
var commands []func() *cobra.Command

// usageError is a wrong call that a command finds after its flags have parsed.
type usageError struct{ error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// Run executes the command that args name and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:               "beliefscope",
		Short:             "Show where a language model's strategic play breaks",
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	// Whatever fails before a command's own code starts is a wrong call.
	started := false
	for _, build := range commands {
		cmd := build()
		run := cmd.RunE
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			started = true
			return run(cmd, args)
		}
		root.AddCommand(cmd)
	}
	root.SetArgs(append([]string{}, args...))
	root.SetOut(stdout)
	root.SetErr(stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	fmt.Fprintln(stderr, "beliefscope:", err)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}
