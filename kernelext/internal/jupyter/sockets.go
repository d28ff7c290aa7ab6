package jupyter

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"time"

	"github.com/go-zeromq/zmq4"
)

// Channel is one socket of a kernel or a client.
type Channel struct {
	// In delivers the messages that arrive whole and rightly signed.
	In chan Message

	socket zmq4.Socket
	key    string
}

// Send signs and sends m.
func (c *Channel) Send(m Message) error { return c.SendFrames(m.Frames(c.key)) }

// SendFrames sends frames as they are.
func (c *Channel) SendFrames(frames [][]byte) error {
	return c.socket.SendMulti(zmq4.NewMsgFrom(frames...))
}

func (c *Channel) receive(ctx context.Context, warnings io.Writer) {
	for {
		raw, err := c.socket.Recv()
		if err != nil {
			return
		}
		m, err := parse(c.key, raw.Frames)
		if err != nil {
			fmt.Fprintln(warnings, "beliefscope: dropped a message:", err)
			continue
		}
		select {
		case c.In <- m:
		case <-ctx.Done():
			return
		}
	}
}

// Sockets is one end of a connection.
type Sockets struct {
	Shell, Control, Stdin, IOPub *Channel
	// Session marks the requests that this end makes itself.
	Session string

	all    []zmq4.Socket
	cancel context.CancelFunc
}

var quiet = zmq4.WithLogger(log.New(io.Discard, "", 0))

func (s *Sockets) channel(socket zmq4.Socket, key string) *Channel {
	s.all = append(s.all, socket)
	return &Channel{In: make(chan Message, 64), socket: socket, key: key}
}

// Close closes every socket.
func (s *Sockets) Close() {
	s.cancel()
	for _, socket := range s.all {
		_ = socket.Close()
	}
}

// Listen opens a kernel's end and answers heartbeats. It reports dropped messages on warnings.
func Listen(c Connection, warnings io.Writer) (*Sockets, error) {
	ctx, cancel := context.WithCancel(context.Background())
	s := &Sockets{Session: rand.Text(), cancel: cancel}
	router := func() *Channel { return s.channel(zmq4.NewRouter(ctx, quiet), c.Key) }
	s.Shell, s.Control, s.Stdin, s.IOPub = router(), router(), router(), s.channel(zmq4.NewPub(ctx, quiet), c.Key)
	heartbeat := router().socket
	for i, port := range []int{c.Shell, c.Control, c.Stdin, c.IOPub, c.Heartbeat} {
		if err := s.all[i].Listen(c.address(port)); err != nil {
			s.Close()
			return nil, fmt.Errorf("listen on %s: %w", c.address(port), err)
		}
	}
	for _, channel := range []*Channel{s.Shell, s.Control, s.Stdin} {
		go channel.receive(ctx, warnings)
	}
	go func() {
		for {
			ping, err := heartbeat.Recv()
			if err != nil {
				return
			}
			_ = heartbeat.SendMulti(ping)
		}
	}()
	return s, nil
}

// dial opens a client's end, which lasts no longer than ctx. It waits until the
// kernel answers and its broadcasts arrive, so that no output is missed.
func dial(ctx context.Context, c Connection) (*Sockets, error) {
	ctx, cancel := context.WithCancel(ctx)
	s := &Sockets{Session: rand.Text(), cancel: cancel}
	// A kernel sends prompts for input to the identity that asked on the shell channel.
	options := []zmq4.Option{quiet, zmq4.WithID(zmq4.SocketIdentity(s.Session)), zmq4.WithDialerRetry(10 * time.Millisecond), zmq4.WithDialerMaxRetries(-1)}
	dealer := func() *Channel { return s.channel(zmq4.NewDealer(ctx, options...), c.Key) }
	s.Shell, s.Control, s.Stdin, s.IOPub = dealer(), dealer(), dealer(), s.channel(zmq4.NewSub(ctx, options...), c.Key)
	if err := s.connect(ctx, c); err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Sockets) connect(ctx context.Context, c Connection) error {
	for i, port := range []int{c.Shell, c.Control, c.Stdin, c.IOPub} {
		if err := s.all[i].Dial(c.address(port)); err != nil {
			return err
		}
	}
	if err := s.IOPub.socket.SetOption(zmq4.OptionSubscribe, ""); err != nil {
		return err
	}
	for _, channel := range []*Channel{s.Shell, s.Control, s.Stdin, s.IOPub} {
		go channel.receive(ctx, io.Discard)
	}
	// A subscription takes hold at an unknown moment: ask until a broadcast arrives.
	for {
		if err := s.Shell.Send(NewRequest(s.Session, "kernel_info_request", Object{})); err != nil {
			return err
		}
		select {
		case <-s.Shell.In:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-s.IOPub.In:
			return nil
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// ExecuteRequest returns a request to run code. A silent one does not count as a cell.
func (s *Sockets) ExecuteRequest(code string, silent bool) Message {
	return NewRequest(s.Session, "execute_request", Object{
		"code": code, "silent": silent, "store_history": !silent,
		"allow_stdin": false, "stop_on_error": true, "user_expressions": Object{},
	})
}

// Call sends a request on the shell channel, passes each broadcast that it
// causes to output, and returns the reply once the kernel is idle.
func (s *Sockets) Call(ctx context.Context, request Message, output func(Message)) (Message, error) {
	var reply Message
	if err := s.Shell.Send(request); err != nil {
		return reply, err
	}
	for replied, idle := false, false; !replied || !idle; {
		select {
		case m := <-s.Shell.In:
			if m.Parent.ID == request.Header.ID {
				reply, replied = m, true
			}
		case m := <-s.IOPub.In:
			if m.Parent.ID == request.Header.ID {
				idle = idle || m.IsIdle()
				output(m)
			}
		case <-ctx.Done():
			return reply, context.Cause(ctx)
		}
	}
	return reply, nil
}
