package transformers

import (
	"cmp"
	"context"
	"io"
	"os"

	"beliefscope/recorder/internal/tree"
)

// Learner is a small Llama-shaped network that a worker trains on the CPU. It is
// the engine of package train, which is the way to use it.
type Learner struct{ worker *process }

// Learn starts a network of the shape in folder's config.json. Its weights come from
// state, a file of [Learner.Save], or from the seed if state is empty.
func Learn(ctx context.Context, folder string, seed uint64, state string, opts Options) (*Learner, error) {
	opts.Progress = cmp.Or(opts.Progress, io.Discard)
	worker, err := start(ctx, folder, opts, false)
	if err != nil {
		return nil, err
	}
	if _, err := worker.call(ctx, "start_learning", arguments{"folder": folder, "seed": seed, "state": state}, nil); err != nil {
		worker.close()
		return nil, err
	}
	os.RemoveAll(worker.folder) // it is imported, and must not outlive a killed run
	return &Learner{worker}, nil
}

// Step updates the weights once at a learning rate, and gives the loss before it.
func (l *Learner) Step(ctx context.Context, batch tree.Batch, rate float64) (loss float64, err error) {
	_, err = l.worker.call(ctx, "learn", arguments{"batch": batch, "rate": rate}, &loss)
	return loss, err
}

// Save writes model.safetensors in folder, in bf16, and what resuming needs to state.
func (l *Learner) Save(ctx context.Context, folder, state string) error {
	_, err := l.worker.call(ctx, "save_learnt", arguments{"folder": folder, "state": state}, nil)
	return err
}

// Close ends the worker.
func (l *Learner) Close() { l.worker.close() }
