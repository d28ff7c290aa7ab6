package front

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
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

	output jupyter.Limiter
	// exit is a line such as "exit status 1", held back in case the cell's error repeats it.
	exit string
	// stderr is the end of what the cell has written there.
	stderr string
	// heard is when GoNB last sent something about the job.
	heard time.Time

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

// exitLine is what GoNB prints when a program fails, and the only sign that it gives of a failed shell command.
var exitLine = regexp.MustCompile(`^(?:\^C\n)?(exit status \d+|signal: .+)\n$`)

// observe passes on a broadcast about the job as clients should see it.
func (j *job) observe(m jupyter.Message) {
	var stream struct{ Name, Text string }
	switch m.Header.Type {
	case "error": // finish sends a clearer one
		return
	case "execute_input":
		m = m.With(jupyter.Object{"code": j.source})
	case "stream":
		m.Decode(&stream)
	}
	j.releaseExit()
	if stream.Name == "stderr" {
		j.stderr = j.stderr[max(0, len(j.stderr)-8192):] + stream.Text
		if match := exitLine.FindStringSubmatch(stream.Text); match != nil {
			if j.exit = match[1]; j.cell.runsShell {
				j.failure = errors.New("a shell command failed: " + j.exit)
			}
			return
		}
	}
	j.output.Pass(m)
}

func (j *job) releaseExit() {
	if j.exit != "" {
		j.output.Pass(j.request.Answer("stream", jupyter.Object{"name": "stderr", "text": j.exit + "\n"}))
		j.exit = ""
	}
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
		r.running.output = jupyter.Limiter{Request: r.running.request, Send: func(m jupyter.Message) { r.send(r.clients.IOPub, m) }}
		r.send(r.gonb.Shell, r.running.request)
	}
}

// tick does what cannot wait for a message.
func (r *relay) tick() {
	j := r.running
	if j == nil {
		return
	}
	j.output.Flush()
	// GoNB forgets an interrupt that comes while it compiles.
	if j.interrupted {
		r.interruptGoNB()
	}
	// A flood of output can overflow GoNB's queue of broadcasts, which then drops the last.
	if j.reply != nil && j.idle == nil && time.Since(j.heard) > 5*time.Second {
		idle := j.request.Answer("status", jupyter.Object{"execution_state": "idle"})
		j.idle = &idle
	}
}

// outcome is GoNB's reply to a cell.
type outcome struct {
	Status, Evalue string
	Traceback      []string
	Count          int `json:"execution_count"`
}

// complaint notes a finished cell in the history, and returns the lines of its error, if it has one.
func (r *relay) complaint(j *job, result outcome) []string {
	ran := result.Status == "ok" || exitLine.MatchString(result.Evalue+"\n")
	r.history.add(max(result.Count, r.history.count), j.cell.code, ran)
	switch {
	case result.Status == "ok" && j.failure == nil:
		return nil
	case result.Status == "ok":
		return strings.Split(j.failure.Error(), "\n")
	case !ran:
		if lines := r.history.explain(result.Traceback); len(lines) > 0 {
			return lines
		}
	case initFailure.MatchString(j.stderr):
		return []string{result.Evalue, r.history.initRemedy()}
	}
	return []string{result.Evalue}
}

func (r *relay) finish(j *job) {
	var result outcome
	j.reply.Decode(&result)
	if j.own {
		if result.Status != "ok" {
			fmt.Fprintln(r.config.Log, "beliefscope: could not preload the imports:", result.Evalue)
		}
		return
	}
	if j.cell.resets {
		j.failure = errors.Join(j.failure, r.queuePreamble())
	}
	complaint := r.complaint(j, result)
	if !slices.ContainsFunc(complaint, func(line string) bool { return strings.HasSuffix(line, j.exit) }) {
		j.releaseExit()
	}
	j.output.Finish()
	if j.cell.wantsHelp {
		r.send(r.clients.IOPub, j.request.Answer("display_data", jupyter.Object{
			"data": jupyter.Object{"text/markdown": help()}, "metadata": jupyter.Object{},
		}))
	}
	reply, failed := j.reply.With(jupyter.Object{"execution_count": r.history.count}), complaint != nil
	if failed {
		report := jupyter.Object{"ename": "ERROR", "evalue": complaint[0], "traceback": complaint}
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
			r.answer(r.clients.Shell, j.request, "execute_reply", jupyter.Object{"status": "aborted", "execution_count": r.history.count})
		}
	}
	r.queue = kept
}
