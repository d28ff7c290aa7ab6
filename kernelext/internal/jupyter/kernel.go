package jupyter

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Kernel is a running kernel and a client's sockets to it.
type Kernel struct {
	*Sockets
	// Alive ends when the kernel does, with the reason as its cause.
	Alive context.Context

	stop func()
}

// Start calls serve, which runs a kernel on a new connection file of the given
// name until its context is cancelled, and connects to that kernel.
func Start(ctx context.Context, name string, serve func(ctx context.Context, connectionFile string) error) (*Kernel, error) {
	connection, file, err := newConnection(name)
	if err != nil {
		return nil, err
	}
	alive, end := context.WithCancelCause(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer os.RemoveAll(filepath.Dir(file))
		if err := serve(alive, file); err != nil {
			end(fmt.Errorf("the kernel died: %w", err))
		}
		end(ErrStopped)
	}()
	stop := func() {
		end(ErrStopped)
		<-ended
	}
	sockets, err := dial(alive, connection)
	if err != nil {
		stop()
		return nil, err
	}
	return &Kernel{Sockets: sockets, Alive: alive, stop: stop}, nil
}

// ErrStopped is the cause of [Kernel.Alive] when a kernel ends in good order.
var ErrStopped = errors.New("the kernel stopped")

// Stop ends the kernel and waits for it.
func (k *Kernel) Stop() {
	k.stop()
	k.Close()
}
