package front

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"beliefscope/kernelext/internal/jupyter"
)

// job is a request to run a cell.
type job struct {
	// request carries the code that GoNB is to run.
	request jupyter.Message
	// source is the code as the client sent it.
	source string
	cell   cell
	// failure makes the cell an error even if GoNB reports success.
	failure error

	own         bool // part of the preamble
	stopOnError bool
	interrupted bool

	// The job is finished when GoNB has sent both.
	reply, idle *jupyter.Message
}

func newJob(request jupyter.Message) *job {
	content := struct {
		Code         string
		Silent       bool
		StoreHistory bool `json:"store_history"`
		AllowStdin   bool `json:"allow_stdin"`
		StopOnError  bool `json:"stop_on_error"`
	}{StoreHistory: true, StopOnError: true}
	request.Decode(&content)
	j := &job{source: content.Code, stopOnError: content.StopOnError && !content.Silent}
	// A refused cell still goes to GoNB, empty, which keeps the count of cells in one place.
	j.cell, j.failure = expand(content.Code)
	// GoNB panics unless each of these fields is there.
	j.request = request.With(jupyter.Object{
		"code": j.cell.code, "silent": content.Silent,
		"store_history": content.StoreHistory && !content.Silent, "allow_stdin": content.AllowStdin,
	})
	return j
}

func (j *job) caused(m jupyter.Message) bool {
	return j != nil && m.Parent.ID == j.request.Header.ID
}

// shellFailure is the only sign that GoNB gives of a failed shell command.
var shellFailure = regexp.MustCompile(`^(?:\^C\n)?(exit status \d+|signal: .+)\n$`)

// observe returns a broadcast about the job as clients should see it.
func (j *job) observe(m jupyter.Message) jupyter.Message {
	switch {
	case m.Header.Type == "execute_input":
		return m.With(jupyter.Object{"code": j.source})
	case m.Header.Type == "stream" && j.cell.runsShell:
		var stream struct{ Name, Text string }
		m.Decode(&stream)
		if match := shellFailure.FindStringSubmatch(stream.Text); match != nil && stream.Name == "stderr" {
			j.failure = errors.New("a shell command failed: " + match[1])
		}
	}
	return m
}

// queuePreamble puts the preamble ahead of the waiting cells.
func (r *relay) queuePreamble() error {
	cells, err := preamble(r.config.Module)
	if err != nil {
		return err
	}
	var jobs []*job
	for _, code := range cells {
		jobs = append(jobs, &job{request: r.gonb.ExecuteRequest(code, true), own: true})
	}
	r.queue = append(jobs, r.queue...)
	return nil
}

// advance closes the running job if it is finished, and starts the next.
func (r *relay) advance() {
	if j := r.running; j != nil && j.reply != nil && j.idle != nil {
		r.running = nil
		r.finish(j)
	}
	if r.running == nil && len(r.queue) > 0 {
		r.running, r.queue = r.queue[0], r.queue[1:]
		r.send(r.gonb.Shell, r.running.request)
	}
}

func (r *relay) finish(j *job) {
	var result struct{ Status, Evalue string }
	j.reply.Decode(&result)
	failed := result.Status != "ok"
	if j.own {
		if failed {
			fmt.Fprintln(r.config.Log, "beliefscope: could not preload the imports:", result.Evalue)
		}
		return
	}
	if j.cell.resets {
		j.failure = errors.Join(j.failure, r.queuePreamble())
	}
	if j.cell.wantsHelp {
		r.send(r.clients.IOPub, j.request.Answer("display_data", jupyter.Object{
			"data": jupyter.Object{"text/markdown": help()}, "metadata": jupyter.Object{},
		}))
	}
	reply := *j.reply
	if j.failure != nil && !failed {
		failed = true
		report := jupyter.Object{"ename": "ERROR", "evalue": j.failure.Error(), "traceback": strings.Split(j.failure.Error(), "\n")}
		r.send(r.clients.IOPub, j.request.Answer("error", report))
		reply = reply.With(report).With(jupyter.Object{"status": "error"})
	}
	withdraw := failed && j.stopOnError || j.interrupted
	if withdraw {
		r.awaitStragglers()
	}
	r.send(r.clients.Shell, reply)
	r.send(r.clients.IOPub, *j.idle)
	if withdraw {
		r.abortQueue()
	}
}

// awaitStragglers takes in the rest of a "run all": a cell can be refused
// before the ones behind it have arrived.
func (r *relay) awaitStragglers() {
	for deadline := time.After(200 * time.Millisecond); ; {
		select {
		case m := <-r.clients.Shell.In:
			r.fromShell(m)
		case <-deadline:
			return
		}
	}
}

// abortQueue withdraws the clients' waiting cells.
func (r *relay) abortQueue() {
	var kept []*job
	for _, j := range r.queue {
		if j.own {
			kept = append(kept, j)
		} else {
			r.answer(r.clients.Shell, j.request, "execute_reply", jupyter.Object{"status": "aborted"})
		}
	}
	r.queue = kept
}
