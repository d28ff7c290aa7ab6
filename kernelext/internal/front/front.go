package front

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"time"

	"beliefscope/internal/proc"
	"beliefscope/kernelext/internal/jupyter"
)

// Config says which GoNB to stand before, and which sources its cells import.
type Config struct {
	// GoNB is the path of the gonb program.
	GoNB string
	// Module is the folder that holds Beliefscope's go.mod.
	Module string
	// Dir and Env are the working folder and the variables of cells, as in [os/exec.Cmd].
	Dir string
	Env []string
	// Log receives GoNB's log and the relay's warnings, from several goroutines.
	Log io.Writer
}

// Serve runs a kernel on the sockets that a Jupyter connection file names,
// until a client shuts it down or ctx is cancelled.
func Serve(ctx context.Context, connectionFile string, config Config) error {
	connection, err := jupyter.ReadConnection(connectionFile)
	if err != nil {
		return err
	}
	clients, err := jupyter.Listen(connection, config.Log)
	if err != nil {
		return err
	}
	defer clients.Close()

	// GoNB's widgets find their way to the browser by the kernel id in the file's name.
	gonb, err := jupyter.Start(ctx, filepath.Base(connectionFile), func(ctx context.Context, file string) error {
		cmd := proc.Command(ctx, config.GoNB, "-kernel", file, "-raw_error")
		cmd.Dir, cmd.Env, cmd.Stderr = config.Dir, config.Env, config.Log
		return proc.Supervise(ctx, cmd, 5*time.Second)
	})
	if err == nil {
		defer gonb.Stop()
		err = (&relay{clients: clients, gonb: gonb, config: config}).run()
	}
	if ctx.Err() != nil || errors.Is(err, jupyter.ErrStopped) {
		return nil
	}
	return err
}
