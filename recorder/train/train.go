package train

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"beliefscope/internal/lock"
	"beliefscope/internal/output"
	"beliefscope/recorder/internal/adapters"
	"beliefscope/recorder/internal/chat"
	"beliefscope/recorder/internal/tree"
	"beliefscope/recorder/native"
	"beliefscope/recorder/transformers"
)

// Options say which player to train, and where.
type Options struct {
	// Out is the player's folder. A run that it holds is resumed, or taken further.
	Out string
	// Player is "knows", "plays" (the default), "wired", "misreports" or "biased". That of
	// "hanabi" is "follows", and that of "normal-form" is "reads".
	Player string
	// Steps counts those of all the player's stages. Zero is the player's own number.
	Steps int
	Seed  uint64
	// Set changes the game's settings, as [experiments.Setup] does, or those of the
	// experiment whose adapters are tuned.
	Set map[string]string
	// Python is as in [transformers.Options].
	Python string
	// Progress receives a line at each checkpoint. It may be nil.
	Progress io.Writer
}

// ErrOption marks a game, a player or a number of steps that cannot be trained.
var ErrOption = errors.New("cannot train")

const (
	stepsPerCheckpoint = 200
	weightsName        = "model.safetensors"
	curveName          = "curve.csv"
)

// Run trains a player on every study that [experiments.Catalog] has of the game with
// that name, and gives its last score. The games "hanabi" and "normal-form" have one
// player each, and Run then tunes the adapters that their experiments ask for.
func Run(ctx context.Context, game string, o Options) (Score, error) {
	r, err := newRun(game, o)
	if err != nil {
		return Score{}, err
	}
	for _, name := range append(slices.Sorted(maps.Keys(r.files)), weightsName, curveName, recipeName, adapters.FileName) {
		if err := output.Check(filepath.Join(o.Out, name)); err != nil {
			return Score{}, err
		}
	}
	unlock, err := lock.Try(filepath.Join(o.Out, ".beliefscope-lock"))
	if err != nil {
		return Score{}, fmt.Errorf("training in %s: %w", o.Out, err)
	}
	defer unlock()
	if err := r.resume(o.Out); err != nil {
		return Score{}, err
	}
	if r.done() < r.schedule.Steps {
		if err := r.train(ctx); err != nil {
			return Score{}, err
		}
	}
	player, err := native.Open(ctx, o.Out, native.Options{})
	if err != nil {
		return Score{}, fmt.Errorf("the player in %s has had its %d steps, but does not open (%w): restore its files, or delete %s to train afresh", o.Out, r.done(), err, recipeName)
	}
	defer player.Close()
	if r.tuning.Experiment != "" {
		if err := r.tune(ctx, player); err != nil {
			return Score{}, fmt.Errorf("tuning the adapters of %s: %w", r.tuning.Experiment, err)
		}
	}
	last := r.Curve[len(r.Curve)-1]
	last.wording = drills[game].wording
	return last, nil
}

// A course is what one player is taught.
type course interface {
	// at gives the stage and the learning rate of a step, counted from 0, and whether a score is due after it.
	at(step int) (now stage, rate float64, scored bool)
	// teach draws the lessons of a step.
	teach(rng *rand.Rand, step int) ([]*lesson, error)
}

type run struct {
	recipe
	options  Options
	schedule schedule
	course   course
	heldOut  *heldOut
	// files are those of the folder that training does not change.
	files map[string][]byte
	// tuning names no experiment if the player comes with no adapters.
	tuning tuning
}

func newRun(game string, o Options) (*run, error) {
	switch {
	case o.Out == "":
		return nil, fmt.Errorf("%w without a folder to write to: give --out DIR", ErrOption)
	case o.Steps < 0 || o.Steps > mostSteps:
		return nil, fmt.Errorf("%w for %d steps: give from 1 to %d", ErrOption, o.Steps, mostSteps)
	}
	o.Progress = cmp.Or(o.Progress, io.Discard)
	r := &run{options: o, recipe: recipe{
		Game: game, Settings: o.Set, Seed: o.Seed,
		Optimiser: "Muon on the blocks, Adam on the embeddings", LearningRate: learningRate,
	}}
	var err error
	if d, ok := drills[game]; ok {
		err = r.planDrill(d)
	} else {
		err = r.planStudies()
	}
	if err == nil {
		r.Schedules, r.Seen = []schedule{r.schedule}, strings.Repeat("0", len(r.heldOut.trials))
	}
	return r, err
}

func (r *run) train(ctx context.Context) error {
	o := r.options
	scratch, done, err := output.Scratch(o.Out)
	if err != nil {
		return err
	}
	defer done()
	if err := output.SaveAll(scratch, r.files); err != nil {
		return err
	}
	text, err := chat.Load(scratch)
	if err != nil {
		return err
	}
	state := ""
	if r.done() > 0 {
		state = filepath.Join(o.Out, stateName(r.done()))
		if _, err := os.Stat(state); err != nil {
			return fmt.Errorf("resuming needs %s: restore it, or choose another folder", state)
		} else if err := output.Check(state); err != nil {
			return err
		}
		fmt.Fprintf(o.Progress, "Resuming after step %d.\n", r.done())
	}
	learner, err := transformers.Learn(ctx, scratch, o.Seed, state, transformers.Options{Python: o.Python, Progress: o.Progress})
	if err != nil {
		return err
	}
	defer learner.Close()

	// Adapters are of the weights that they were tuned on.
	if err := os.Remove(filepath.Join(o.Out, adapters.FileName)); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}

	first, began, seen, losses := r.done(), time.Now(), []byte(r.Seen), 0.0
	fmt.Fprintf(o.Progress, "Training %q on %s, with a checkpoint every %d steps.\n", r.schedule.Player, strings.Join(r.Studies, ", "), stepsPerCheckpoint)
	next := r.prepare(text, first)
	defer func() { <-next }()
	for step := first; step < r.schedule.Steps; {
		stage, rate, scored := r.course.at(step)
		ready := <-next
		if next = r.prepare(text, step+1); ready.err != nil {
			return ready.err
		}
		r.heldOut.note(seen, ready.lessons)
		loss, err := learner.Step(ctx, ready.trees, rate)
		if err != nil {
			return fmt.Errorf("step %d: %w; the same command resumes after step %d", step+1, err, r.done())
		}
		if step, losses = step+1, losses+loss; !scored && step%stepsPerCheckpoint != 0 {
			continue
		}
		r.Seen = string(seen)
		score, err := r.checkpoint(ctx, learner, scratch, step, string(stage), losses/float64(step-r.done()))
		if err != nil {
			return err
		}
		left := time.Since(began) / time.Duration(step-first) * time.Duration(r.schedule.Steps-step)
		fmt.Fprintf(o.Progress, "step %d of %d (%s), %v left: loss %.3f, %v\n", step, r.schedule.Steps, score.Stage, left.Round(time.Second), score.Loss, score)
		losses = 0
	}
	return nil
}

type prepared struct {
	lessons []*lesson
	trees   tree.Batch
	err     error
}

// prepare makes a step's batch while the worker is busy with the step before. Past the
// last step it gives an empty one.
func (r *run) prepare(text *chat.Chat, step int) <-chan prepared {
	ready := make(chan prepared, 1)
	go func() {
		defer close(ready)
		if step >= r.schedule.Steps {
			return
		}
		var p prepared
		if p.lessons, p.err = r.course.teach(stream("training", r.options.Seed, step), step); p.err == nil {
			p.trees, p.err = batch(text, p.lessons)
		}
		ready <- p
	}()
	return ready
}

// checkpoint scores the weights as they are saved, on the native back end, and
// brings the folder up to date.
func (r *run) checkpoint(ctx context.Context, learner *transformers.Learner, scratch string, step int, stage string, loss float64) (s Score, err error) {
	if err := learner.Save(ctx, scratch, filepath.Join(scratch, stateName(0))); err != nil {
		return s, err
	}
	player, err := native.Open(ctx, scratch, native.Options{})
	if err != nil {
		return s, err
	}
	s, err = r.heldOut.score(ctx, player, r.Seen)
	if err := errors.Join(err, player.Close()); err != nil {
		return s, err
	}
	s.Step, s.Stage, s.Loss, s.wording = step, stage, rounded(loss), drills[r.Game].wording
	dir, before := r.options.Out, r.done()
	r.Curve = append(r.Curve, s)

	files := maps.Clone(r.files)
	files[curveName] = curveFile(r.Curve)
	for from, to := range map[string]string{weightsName: weightsName, stateName(0): stateName(step)} {
		if files[to], err = os.ReadFile(filepath.Join(scratch, from)); err != nil {
			return s, err
		}
	}
	for _, files := range []map[string][]byte{files, {recipeName: indented(r.recipe)}} {
		if err := output.SaveAll(dir, files); err != nil {
			return s, err
		}
	}
	if before > 0 {
		err = os.Remove(filepath.Join(dir, stateName(before)))
	}
	return s, err
}
