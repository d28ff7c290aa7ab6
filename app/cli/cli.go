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
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"beliefscope/internal/home"
	"beliefscope/internal/workspace"
	"beliefscope/recorder/experiments"
)

// commands holds the constructor of each command; each file adds its own.
var commands []func() *cobra.Command

// usageError is a wrong call that a command finds after its flags have parsed.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// program is the name that help and the commands in manifests give the program.
var program = "beliefscope"

// Main is a whole program: it runs the command that os.Args names, and exits.
// Every command also knows the given experiments.
//
//	func main() { cli.Main(experiments.ForGame(myGame{})...) }
func Main(own ...experiments.Entry) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)

	if len(own) > 0 {
		program = filepath.Base(os.Args[0])
	}
	if err := experiments.Register(own...); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", program, err)
		os.Exit(1)
	}
	// Away from a checkout, every command still finds the shipped recordings.
	// If they cannot be unpacked, doctor says why, and other commands work without.
	if ws, err := workspace.Find(); err == nil && !ws.Checkout {
		_ = os.Setenv(home.DataVariable, ws.DataPath())
	}
	os.Exit(Run(ctx, os.Args[1:], os.Stdout, os.Stderr))
}

// Run executes the command that args name and returns its exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:               program,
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
		cmd.RunE = func(cmd *cobra.Command, operands []string) error {
			if err := checkRepeats(cmd, args); err != nil {
				return err
			}
			started = true
			return run(cmd, operands)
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
	fmt.Fprintln(stderr, program+":", err)
	if !started || errors.As(err, new(usageError)) {
		fmt.Fprintf(stderr, "Run '%s --help' for usage.\n", cmd.CommandPath())
		return 2
	}
	return 1
}

// checkRepeats refuses two values for a flag that holds one, of which the parser would keep the last.
func checkRepeats(cmd *cobra.Command, args []string) error {
	flags, given := pflag.NewFlagSet(cmd.Name(), pflag.ContinueOnError), map[string]string{}
	flags.AddFlagSet(cmd.Flags())
	flags.SetOutput(io.Discard)
	return flags.ParseAll(args, func(f *pflag.Flag, value string) error {
		earlier, seen := given[f.Name]
		if _, isList := f.Value.(pflag.SliceValue); seen && !isList && earlier != value {
			return fmt.Errorf("--%s is given twice, as %q and %q, and takes one value: give it once", f.Name, earlier, value)
		}
		given[f.Name] = value
		return nil
	})
}
