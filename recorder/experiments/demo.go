package experiments

import (
	"cmp"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"

	"beliefscope/data"
	"beliefscope/internal/cache"
	"beliefscope/internal/home"
	"beliefscope/internal/proc"
	"beliefscope/recorder"
	"beliefscope/recorder/model"
	"beliefscope/recorder/planted"
)

//go:embed *.go
var source embed.FS

// demoEpisodes shrinks the experiments that are slow even for a planted agent.
var demoEpisodes = map[string]int{
	"hanabi": 16, "hanabi-crossplay": 16, "hanabi-lora": 24, "hanabi-reversal": 200, "hanabi-transfer": 200, "hanabi-readouts": 60,
}

// ruleFollower turns an agent into one that follows the rules that it is told.
const ruleFollower = ",heed=1"

func demoSettings(name, spec string) map[string]string {
	set := map[string]string{"train": "24", "layer_step": "4"}
	switch name {
	case "hanabi":
	case "hanabi-crossplay":
		set["partners"] = fmt.Sprintf("[%q]", spec+ruleFollower)
	case "hanabi-lora":
		set["examples"] = "1"
	case "hanabi-transfer":
		return map[string]string{"select": "60"}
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

// DemoLike returns what a planted agent does in the place of a recording's
// subject: the same experiment, settings, seed and episodes, up to the first
// 2,000. Hanabi is played as in [Demo]. The experiment must be in [Catalog], and
// its game must be the one that was recorded.
func DemoLike(rec *data.Recording, spec string) (*data.Recording, error) {
	m := rec.Manifest
	if _, shrunk := demoEpisodes[m.Experiment]; shrunk {
		return Demo(m.Experiment, spec)
	}
	entry, err := Find(m.Experiment)
	switch {
	case m.Source == data.SourceImported:
		return nil, fmt.Errorf("%s was imported, so there is no game for a planted agent to play", rec.Name)
	case err != nil:
		return nil, fmt.Errorf("this program does not have the experiment %q: use the program that recorded %s, or experiments.Register in a cell", m.Experiment, rec.Name)
	case m.Settings["model_opponents"] == true:
		return nil, fmt.Errorf("a planted agent cannot play the model opponents of %s", rec.Name)
	}
	setup := demoSetup(spec, map[string]string{})
	setup.lenient = true
	for name, value := range m.Settings {
		setup.Set[name] = asText(value)
	}
	experiment, err := entry.New(setup)
	if err != nil {
		return nil, fmt.Errorf("playing the game of %s again: %w", rec.Name, err)
	}
	for _, name := range []string{gameHash, momentHash} {
		if hash, ok := m.Settings[name]; ok && hash != experiment.Settings[name] {
			return nil, fmt.Errorf("the game or its wording has changed since %s was recorded: go back to that version, or record again", rec.Name)
		}
	}
	return entry.cached(experiment, spec, recorder.Options{Episodes: min(m.Episodes, 2000), Seed: m.Seed})
}

// Demo returns the cached recording of a planted agent in this experiment, with
// the given changes to its settings.
func (e Entry) Demo(spec string, set map[string]string) (*data.Recording, error) {
	experiment, err := e.New(demoSetup(spec, set))
	if err != nil {
		return nil, err
	}
	return e.cached(experiment, spec, recorder.Options{Episodes: cmp.Or(demoEpisodes[e.Name], experiment.Episodes)})
}

func demoSetup(spec string, set map[string]string) Setup {
	return Setup{
		Set:  set,
		Tune: func(_ context.Context, _ Tuning, dir string) error { return adapter{}.save(dir) },
		Open: func(_ context.Context, name, _ string) (model.Model, error) {
			return planted.New(cmp.Or(name, spec+ruleFollower))
		},
	}
}

// cached records an agent, unless the cache folder has that recording.
func (e Entry) cached(experiment recorder.Experiment, spec string, o recorder.Options) (*data.Recording, error) {
	agent, err := planted.New(spec)
	if err != nil {
		return nil, err
	}
	identity, err := json.Marshal([]any{experiment.Settings, experiment.Columns, o.Episodes, o.Seed, agent.Info(), cache.Digest(source)})
	if err != nil {
		return nil, err
	}
	key := cache.NewKey(string(identity))
	dir, err := home.Dir("planted", fmt.Sprintf("%x", key[:8]))
	if err != nil {
		return nil, err
	}
	ctx := context.Background()
	unlock, err := proc.Lock(ctx, filepath.Join(dir, "lock"), io.Discard)
	if err != nil {
		return nil, err
	}
	defer unlock()
	out := filepath.Join(dir, e.Name)
	if rec, err := data.Open(out); err == nil && rec.Manifest.Status == data.StatusComplete {
		return rec, nil
	}
	o.Out, o.Command = out, fmt.Sprintf("beliefscope record %s --model %s --out %[1]s", e.Name, agent.Info().Name)
	if err := recorder.Record(ctx, experiment, agent, o); err != nil {
		return nil, err
	}
	return data.Open(out)
}
