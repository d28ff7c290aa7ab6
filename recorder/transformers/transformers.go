package transformers

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"beliefscope/internal/hub"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/model"
)

// Options say how to run a model. The zero value uses every GPU, or else the CPU.
type Options struct {
	// Python is an interpreter with torch, transformers, accelerate and peft. The
	// default is $BELIEFSCOPE_PYTHON, or else a private environment.
	Python string
	// Revision is a branch, tag or commit on the hub.
	Revision string
	// Adapter is the hub name or folder of a PEFT LoRA adapter.
	Adapter string
	// Device is "cpu", "mps", "cuda" or "cuda:N", or a device_map that spreads
	// the blocks over GPUs: "auto", "balanced", "balanced_low_0" or "sequential".
	Device string
	// DType is "f32" or "bf16". The default is bf16 on a GPU or for a quantised
	// checkpoint, and f32 otherwise. Naming one expands MXFP4 weights to it.
	DType string
	// BatchTokens bounds the tokens that a batch holds at once, prefixes
	// included. The default is 8192; lower it to save memory.
	BatchTokens int
	// TrustRemoteCode runs the Python that comes with a model.
	TrustRemoteCode bool
	// AllowPickle loads pickled weights where there are no safetensors.
	AllowPickle bool
	// Progress receives news of installation, downloads and training. It may be nil.
	Progress io.Writer
}

var deviceName = regexp.MustCompile(`^(|cpu|mps|cuda(:\d+)?|auto|balanced|balanced_low_0|sequential)$`)

func (o Options) check() error {
	switch {
	case !deviceName.MatchString(o.Device):
		return fmt.Errorf("no device %q: use cpu, mps, cuda, cuda:N, or auto for every GPU", o.Device)
	case o.DType != "" && o.DType != "f32" && o.DType != "bf16":
		return fmt.Errorf("no number type %q: use f32 or bf16 (real activations overflow f16)", o.DType)
	case o.BatchTokens < 0:
		return fmt.Errorf("a batch cannot hold %d tokens", o.BatchTokens)
	}
	return nil
}

// Model is a [model.Model] run by a Python worker.
type Model struct {
	worker   *process
	opts     Options
	snapshot hub.Snapshot
	// current is bare with the adapter in use, if any.
	bare, current adapted
	// loaded is the folder of the adapter that the worker holds, and off is true
	// while that one is turned off.
	loaded string
	off    bool
	// busy is held while the worker is used, as the models of [Model.WithAdapter] share it.
	busy sync.Mutex
}

// Open starts a worker on a hub model or a folder. The context governs only the
// start: the worker lives until [Model.Close].
func Open(ctx context.Context, nameOrFolder string, opts Options) (*Model, error) {
	m, err := fetch(ctx, nameOrFolder, opts)
	if err != nil {
		return nil, err
	}
	if m.worker, err = start(ctx, m.snapshot.Dir, m.opts, hasNvidiaGPU() && opts.Device != "cpu"); err != nil {
		return nil, err
	}
	if err := m.load(ctx); err != nil {
		m.worker.close()
		return nil, fmt.Errorf("opening %s: %w", nameOrFolder, err)
	}
	return m, nil
}

// fetch does all that can fail without Python, before the wait for it.
func fetch(ctx context.Context, nameOrFolder string, opts Options) (_ *Model, err error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	opts.Progress = cmp.Or(opts.Progress, io.Discard)
	opts.BatchTokens = cmp.Or(opts.BatchTokens, 8192)
	m := &Model{opts: opts}
	m.bare = adapted{base: m, info: model.Info{Name: nameOrFolder, Backend: "transformers"}}
	if m.snapshot, err = hub.Fetch(ctx, nameOrFolder, opts.hub()); err != nil {
		return nil, err
	}
	_, version, err := m.snapshot.Adapt(ctx, opts.Adapter, opts.hub())
	m.bare.info.Revision, _, _ = strings.Cut(version, "+")
	return m, err
}

func (o Options) hub() hub.Options {
	return hub.Options{Revision: o.Revision, Progress: o.Progress, Pickle: o.AllowPickle, Code: o.TrustRemoteCode}
}

func (m *Model) load(ctx context.Context) error {
	dir, info := m.snapshot.Dir, &m.bare.info
	loaded := struct {
		*model.Info
		Device, Note string
	}{Info: info}
	_, err := m.worker.call(ctx, "open", arguments{
		"folder": dir, "device": m.opts.Device, "nvidia": hasNvidiaGPU(), "dtype": m.opts.DType, "batch_tokens": m.opts.BatchTokens,
		"remote_code": m.opts.TrustRemoteCode, "pickle": m.opts.AllowPickle,
	}, &loaded)
	if err == nil {
		m.bare.chat, err = chat.New(dir, "", m.openText)
	}
	if err != nil && strings.Contains(err.Error(), "trust_remote_code=True") {
		return fmt.Errorf("it runs only with its own Python code: read that in %s, then allow remote code", dir)
	} else if err != nil {
		return err
	}
	os.RemoveAll(m.worker.folder) // it is imported, and must not outlive a killed run
	fmt.Fprintf(m.opts.Progress, "%s runs on %s in %s\n%s", info.Name, loaded.Device, info.DType, loaded.Note)
	info.PlayerOf = m.bare.chat.PlayerOf
	return m.UseAdapter(ctx, m.opts.Adapter)
}

// Info describes the model, with the adapter now in use.
func (m *Model) Info() model.Info { return m.current.info }

// Ask returns one answer per query. Cancelling a forward pass ends the worker.
func (m *Model) Ask(ctx context.Context, queries []model.Query) ([]model.Answer, error) {
	return m.current.Ask(ctx, queries)
}

// Close ends the worker.
func (m *Model) Close() error {
	m.worker.close()
	return nil
}

// workerText is the worker's template and tokenizer. Its calls are too short to
// be worth cancelling.
type workerText struct {
	worker *process
	format chat.Format
	// Number names the tokenizer in the worker.
	Number   int
	StartIDs []int
}

func (m *Model) openText(f chat.Format) (chat.Text, error) {
	t := workerText{worker: m.worker, format: f}
	_, err := m.worker.call(context.Background(), "open_tokenizer", arguments{"folder": f.Folder}, &t)
	return t, err
}

func (t workerText) call(method string, args arguments, result any) error {
	args["number"] = t.Number
	_, err := t.worker.call(context.Background(), method, args, result)
	return err
}

func (t workerText) Start() []int { return t.StartIDs }

func (t workerText) Render(messages []model.Message, think bool) (prompt string, err error) {
	err = t.call("render", arguments{"messages": messages, "think": think, "template": t.format.Template, "today": t.format.Today.Format(time.DateOnly)}, &prompt)
	return prompt, err
}

func (t workerText) Tokenize(text string) (ids, ends []int, err error) {
	var tokens struct{ IDs, Ends []int }
	err = t.call("tokenize", arguments{"text": text}, &tokens)
	return tokens.IDs, tokens.Ends, err
}

func (t workerText) Detokenize(ids []int) (text string, err error) {
	err = t.call("detokenize", arguments{"ids": ids}, &text)
	return text, err
}
