package transformers

import (
	"bufio"
	"context"
	"embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"beliefscope/internal/proc"
)

//go:embed worker/*.py
var source embed.FS

// errOutOfMemory marks a failure for lack of memory, on the CPU or a GPU.
var errOutOfMemory = errors.New("out of memory")

const memoryRemedy = "use a smaller or quantised model, bf16, smaller batches or more GPUs"

// process is a running worker. worker/worker.py describes the protocol.
type process struct {
	cmd      *exec.Cmd
	kill     context.CancelFunc
	requests io.WriteCloser
	replies  *bufio.Reader
	log      tail
	progress io.Writer
	folder   string // holds the source
	ended    error  // why no more calls can be made
}

func startProcess(python string, environ []string, progress io.Writer) (_ *process, err error) {
	p := &process{progress: progress}
	if p.folder, err = os.MkdirTemp("", "beliefscope-worker-"); err != nil {
		return nil, err
	}
	var life context.Context
	life, p.kill = context.WithCancel(context.Background())
	defer func() {
		if err != nil {
			p.kill()
			os.RemoveAll(p.folder)
		}
	}()
	if err := os.CopyFS(p.folder, source); err != nil {
		return nil, err
	}
	p.cmd = proc.Command(life, python, filepath.Join(p.folder, "worker", "worker.py"))
	p.cmd.Env = append(environ, "HF_HUB_DISABLE_TELEMETRY=1", "TOKENIZERS_PARALLELISM=false")
	p.cmd.Stderr = &p.log
	p.cmd.WaitDelay = time.Second
	if p.requests, err = p.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := p.cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.replies = bufio.NewReaderSize(replies, 1<<16)
	if err := p.cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting Python: %w", err)
	}
	return p, nil
}

// arguments are those of a method of the worker.
type arguments map[string]any

type reply struct {
	Result      json.RawMessage
	Error, Note string
	Memory      bool
	Floats      int
}

// call decodes a method's JSON into result, unless that is nil, and returns its floats.
func (p *process) call(ctx context.Context, method string, args arguments, result any) ([]float32, error) {
	if p.ended != nil {
		return nil, p.ended
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request, err := json.Marshal(map[string]any{"method": method, "arguments": args})
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, p.kill)()
	r, floats, err := p.exchange(append(request, '\n'))
	switch {
	case err != nil:
		p.ended = p.autopsy(ctx)
		return nil, p.ended
	case r.Memory:
		return nil, fmt.Errorf("%w (%s): %s", errOutOfMemory, r.Error, memoryRemedy)
	case r.Error != "":
		return nil, errors.New(r.Error)
	case result != nil:
		return floats, json.Unmarshal(r.Result, result)
	}
	return floats, nil
}

func (p *process) exchange(request []byte) (reply, []float32, error) {
	if _, err := p.requests.Write(request); err != nil {
		return reply{}, nil, err
	}
	var noted time.Time
	for {
		line, err := p.replies.ReadBytes('\n')
		if err != nil {
			return reply{}, nil, err
		}
		r := reply{Floats: -1}
		if json.Unmarshal(line, &r) != nil || r.Floats < 0 {
			continue // printed by a wrapper before the worker began
		}
		if r.Note == "" {
			floats := make([]float32, r.Floats)
			return r, floats, binary.Read(p.replies, binary.LittleEndian, floats)
		}
		if time.Since(noted) > 10*time.Second {
			fmt.Fprintln(p.progress, r.Note)
			noted = time.Now()
		}
	}
}

// autopsy waits for a worker that has stopped answering, and says why it did.
func (p *process) autopsy(ctx context.Context) error {
	patient := p.wait()
	if ctx.Err() != nil {
		return fmt.Errorf("the Python worker was stopped: %w", ctx.Err())
	}
	state := p.cmd.ProcessState
	if status, ok := state.Sys().(syscall.WaitStatus); ok && patient && status.Signal() == syscall.SIGKILL {
		return fmt.Errorf("the Python worker was killed, most likely for being %w: %s", errOutOfMemory, memoryRemedy)
	}
	return fmt.Errorf("the Python worker (%s) ended with %v%s", p.cmd.Path, state, proc.Tail(strings.ToValidUTF8(string(p.log), "")))
}

// wait ends the worker, and reports whether it went without being killed.
func (p *process) wait() bool {
	p.requests.Close()
	deadline := time.AfterFunc(10*time.Second, p.kill)
	_ = p.cmd.Wait() // ProcessState has the outcome
	p.kill()
	os.RemoveAll(p.folder)
	return deadline.Stop()
}

func (p *process) close() {
	if p.ended == nil {
		p.ended = errors.New("the model is closed")
		p.wait()
	}
}

// tail keeps the end of what is written to it.
type tail []byte

func (t *tail) Write(text []byte) (int, error) {
	*t = append(*t, text...)
	*t = (*t)[max(0, len(*t)-8192):]
	return len(text), nil
}
