package experiments

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
	"beliefscope/internal/proc"
	"beliefscope/recorder"
	"beliefscope/recorder/internal/backend"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

// demoEpisodes shrinks the experiments that are slow even for a planted agent.
var demoEpisodes = map[string]int{
	"hanabi": 16, "hanabi-crossplay": 16, "hanabi-lora": 24, "hanabi-reversal": 200, "hanabi-transfer": 200, "hanabi-readouts": 60,
}

// ruleFollower turns an agent into one that follows the rules that it is told.
const ruleFollower = ",heed=1"

func demoSettings(name, spec string) map[string]string {
	set := map[string]string{"train": "24", "layer_step": "4"}
	switch name {
	case "hanabi", "hanabi-readouts":
	case "hanabi-crossplay":
		set["partners"] = fmt.Sprintf("[%q]", spec+ruleFollower)
	case "hanabi-lora":
		set["examples"] = "1"
	case "hanabi-transfer":
		return map[string]string{"train": "24", "select": "60"}
	default:
		return nil
	}
	return set
}

// Demo returns a synthetic recording: the experiment of that name in [Catalog],
// played by the planted agent that spec names, such as "gapped" or
// "bayesian,recency=1". It takes a few seconds, and is then cached.
//
// Hanabi is played on fewer boards than by default. There, the tuned agent and
// the partner in cross-play are the same agent with its dial heed at 1.
func Demo(name, spec string) (*data.Recording, error) {
	entry, err := Find(name)
	if err != nil {
		return nil, err
	}
	return entry.Demo(spec, demoSettings(name, spec))
}

// Demo returns the cached recording of a planted agent in this experiment, with
// the given changes to its settings.
func (e Entry) Demo(spec string, set map[string]string) (*data.Recording, error) {
	j := Job{Experiment: e.Name, Set: set, Options: recorder.Options{Episodes: demoEpisodes[e.Name]}, entry: &e, setup: Setup{
		Tune: func(_ context.Context, _ backend.Tuning, dir string) ([]model.Answer, error) {
			return nil, adapter{}.save(dir)
		},
		Open: func(_ context.Context, name, _ string) (model.Model, error) {
			return planted.New(cmp.Or(name, spec+ruleFollower))
		},
	}}
	j.Subject.Model = "planted:" + strings.TrimPrefix(spec, "planted:")
	rec, _, err := j.Cached(context.Background())
	return rec, err
}

// Cached is [recorder.Record] into the cache, for a subject that is quick to record.
// It returns the folder, which the same call finds again later. Out is only that
// folder's name, and is the experiment's if empty.
func Cached(ctx context.Context, e recorder.Experiment, m model.Model, o recorder.Options) (folder string, err error) {
	return cached(ctx, e, m, o, cache.Code(m))
}

// cached takes the key of the code that runs the model.
func cached(ctx context.Context, e recorder.Experiment, m model.Model, o recorder.Options, engine cache.Key) (folder string, err error) {
	progress := cmp.Or(o.Progress, io.Discard)
	o.Progress = nil
	identity, err := json.Marshal([]any{e.Settings, e.Columns, e.Episodes, o, m.Info()})
	if err != nil {
		return "", err
	}
	key := cache.NewKey(identity, cache.Code(Cached, e.Play, e.Prepare), engine)
	dir, err := home.Dir("planted", fmt.Sprintf("%x", key[:8]))
	if err != nil {
		return "", err
	}
	unlock, err := proc.Lock(ctx, filepath.Join(dir, "lock"), io.Discard)
	if err != nil {
		return "", err
	}
	defer unlock()
	o.Out = filepath.Join(dir, filepath.Base(cmp.Or(o.Out, e.Name)))
	if _, err := data.Open(o.Out); err != nil {
		fmt.Fprintf(progress, "Recording %s in %s (once)...\n", m.Info().Name, e.Name)
		if err := os.RemoveAll(o.Out); err != nil { // whatever is there is the cache's own
			return "", err
		}
	}
	// Record leaves a whole recording as it is, and mends a damaged one.
	return o.Out, recorder.Record(ctx, e, m, o)
}
