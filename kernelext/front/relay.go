package front

import (
	"context"
	"fmt"
	"time"

	"beliefscope/kernelext/internal/jupyter"
)

// relay moves messages between clients and GoNB, on one goroutine.
type relay struct {
	clients *jupyter.Sockets
	gonb    *jupyter.Kernel
	config  Config
	started time.Time

	// GoNB gets one cell at a time, so that those behind an error can be withdrawn.
	running *job
	queue   []*job
	// completing holds, by request id, what to offer if GoNB offers nothing.
	completing map[string]completion
}

func (r *relay) run() error {
	r.started, r.completing = time.Now(), map[string]completion{}
	if err := r.queuePreamble(); err != nil {
		return err
	}
	again := time.NewTicker(250 * time.Millisecond)
	defer again.Stop()
	for {
		r.advance()
		select {
		case m := <-r.clients.Shell.In:
			if m.Header.Type == "shutdown_request" {
				return r.shutDown(r.clients.Shell, m)
			}
			r.fromShell(m)
		case m := <-r.clients.Control.In:
			if m.Header.Type == "shutdown_request" {
				return r.shutDown(r.clients.Control, m)
			}
			r.fromControl(m)
		case m := <-r.clients.Stdin.In:
			r.send(r.gonb.Stdin, m)
		case m := <-r.gonb.Shell.In:
			r.replyFromGoNB(m)
		case m := <-r.gonb.IOPub.In:
			r.broadcastFromGoNB(m)
		case m := <-r.gonb.Stdin.In:
			r.send(r.clients.Stdin, m)
		case <-again.C:
			// GoNB forgets an interrupt that comes while it compiles.
			if r.running != nil && r.running.interrupted {
				r.interruptGoNB()
			}
		case <-r.gonb.Alive.Done():
			return context.Cause(r.gonb.Alive)
		}
	}
}

// send only logs a failure: a client may leave at any time, and GoNB's end is noticed by run.
func (r *relay) send(to *jupyter.Channel, m jupyter.Message) {
	if err := to.Send(m); err != nil {
		fmt.Fprintf(r.config.Log, "beliefscope: could not pass on %s: %v\n", m.Header.Type, err)
	}
}

// answer replies to a request in GoNB's stead.
func (r *relay) answer(on *jupyter.Channel, request jupyter.Message, kind string, content any) {
	r.send(r.clients.IOPub, request.Answer("status", jupyter.Object{"execution_state": "busy"}))
	r.send(on, request.Answer(kind, content))
	r.send(r.clients.IOPub, request.Answer("status", jupyter.Object{"execution_state": "idle"}))
}

func (r *relay) fromShell(m jupyter.Message) {
	switch m.Header.Type {
	case "execute_request":
		r.queue = append(r.queue, newJob(m))
	case "complete_request":
		r.complete(m)
	case "inspect_request":
		r.inspect(m)
	// GoNB never answers these two, and JupyterLab waits.
	case "history_request":
		r.answer(r.clients.Shell, m, "history_reply", jupyter.Object{"status": "ok", "history": []any{}})
	case "is_complete_request":
		r.answer(r.clients.Shell, m, "is_complete_reply", jupyter.Object{"status": "unknown"})
	default:
		r.send(r.gonb.Shell, m)
	}
}

// fromControl answers on the control channel itself, as GoNB sends every reply on the shell channel.
func (r *relay) fromControl(m jupyter.Message) {
	switch m.Header.Type {
	case "interrupt_request":
		if r.running != nil && !r.running.own {
			r.running.interrupted = true
			r.interruptGoNB()
		} else {
			r.abortQueue()
		}
		r.send(r.clients.Control, m.Answer("interrupt_reply", jupyter.Object{"status": "ok"}))
	case "kernel_info_request":
		m.Route = append([][]byte{viaControl}, m.Route...)
		r.send(r.gonb.Shell, m)
	}
}

// viaControl starts the route of a request whose reply belongs on the control channel.
var viaControl = []byte("beliefscope-control")

func (r *relay) interruptGoNB() {
	r.send(r.gonb.Control, jupyter.NewRequest(r.gonb.Session, "interrupt_request", jupyter.Object{}))
}

// shutDown lets GoNB close its widgets' connection and remove its files, then ends the relay.
func (r *relay) shutDown(on *jupyter.Channel, request jupyter.Message) error {
	var content struct{ Restart bool }
	request.Decode(&content)
	r.send(on, request.Answer("shutdown_reply", jupyter.Object{"status": "ok", "restart": content.Restart}))
	r.send(r.gonb.Control, request)
	// Jupyter waits 2.5 s for a kernel to leave by itself.
	deadline := time.After(2 * time.Second)
	for {
		select {
		case m := <-r.gonb.IOPub.In:
			r.broadcastFromGoNB(m)
		case <-r.gonb.Alive.Done():
			return nil
		case <-deadline:
			return nil
		}
	}
}

func (r *relay) replyFromGoNB(m jupyter.Message) {
	switch {
	case r.running.caused(m):
		r.running.reply = &m
	case m.Parent.Session == r.gonb.Session || len(m.Route) == 0:
		// The relay itself asked.
	case string(m.Route[0]) == string(viaControl):
		m.Route = m.Route[1:]
		r.send(r.clients.Control, m)
	case m.Header.Type == "complete_reply":
		r.send(r.clients.Shell, r.completed(m))
	default:
		r.send(r.clients.Shell, m)
	}
}

func (r *relay) broadcastFromGoNB(m jupyter.Message) {
	if r.running.caused(m) {
		if m.IsIdle() {
			r.running.idle = &m
			return
		}
		m = r.running.observe(m)
	}
	if m.Parent.Session != r.gonb.Session {
		r.send(r.clients.IOPub, m)
	}
}
