package front

import (
	"context"
	"encoding/json"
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
	history    history
	// info is GoNB's answer to a kernel_info_request, which it would not give while a cell runs.
	info json.RawMessage
	// comms holds the target of each open comm, by its id.
	comms map[string]string
	// viewed brings the answers to clicks.
	viewed chan jupyter.Message
}

func (r *relay) run() error {
	r.started, r.completing, r.comms = time.Now(), map[string]completion{}, map[string]string{}
	r.viewed = make(chan jupyter.Message)
	info, err := r.gonb.Call(r.gonb.Alive, jupyter.NewRequest(r.gonb.Session, "kernel_info_request", jupyter.Object{}), func(jupyter.Message) {})
	if err != nil {
		return err
	}
	r.info = info.Content
	if err := r.queuePreamble(); err != nil {
		return err
	}
	again := time.NewTicker(100 * time.Millisecond)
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
			if r.running != nil {
				r.running.output.Flush() // the question comes before its prompt
			}
			r.send(r.clients.Stdin, m)
		case m := <-r.viewed:
			r.send(r.clients.IOPub, m)
		case <-again.C:
			r.tick()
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
	// GoNB never answers these three, and JupyterLab waits.
	case "comm_info_request":
		r.answer(r.clients.Shell, m, "comm_info_reply", jupyter.Object{"status": "ok", "comms": r.openComms(m)})
	case "history_request":
		r.answer(r.clients.Shell, m, "history_reply", jupyter.Object{"status": "ok", "history": []any{}})
	case "is_complete_request":
		r.answer(r.clients.Shell, m, "is_complete_reply", jupyter.Object{"status": "unknown"})
	default:
		if !r.view(m) {
			r.noteComm(m)
			r.send(r.gonb.Shell, m)
		}
	}
}

// comm names a channel between a widget and the kernel.
type comm struct {
	ID     string `json:"comm_id"`
	Target string `json:"target_name"`
}

func (r *relay) noteComm(m jupyter.Message) {
	var c comm
	switch m.Header.Type {
	case "comm_open":
		m.Decode(&c)
		r.comms[c.ID] = c.Target
	case "comm_close":
		m.Decode(&c)
		delete(r.comms, c.ID)
	}
}

// openComms lists the comms of the target that a request names, or all.
func (r *relay) openComms(request jupyter.Message) jupyter.Object {
	var asked comm
	request.Decode(&asked)
	open := jupyter.Object{}
	for id, target := range r.comms {
		if asked.Target == "" || asked.Target == target {
			open[id] = jupyter.Object{"target_name": target}
		}
	}
	return open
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
		r.send(r.clients.Control, m.Answer("kernel_info_reply", r.info))
	}
}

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
		r.running.reply, r.running.heard = &m, time.Now()
	case m.Parent.Session == r.gonb.Session || len(m.Route) == 0:
		// The relay itself asked.
	case m.Header.Type == "complete_reply":
		r.send(r.clients.Shell, r.completed(m))
	default:
		r.send(r.clients.Shell, m)
	}
}

func (r *relay) broadcastFromGoNB(m jupyter.Message) {
	r.noteComm(m)
	switch j := r.running; {
	case j.caused(m) && m.IsIdle():
		j.idle = &m
	case m.Parent.Session == r.gonb.Session:
		// The relay itself asked.
	case j.caused(m):
		j.heard = time.Now()
		j.observe(m)
	default:
		r.send(r.clients.IOPub, m)
	}
}
