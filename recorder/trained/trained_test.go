package trained

import (
	"cmp"
	"errors"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"beliefscope/games"
	"beliefscope/games/gamefile"
	"beliefscope/games/matrix"
	"beliefscope/internal/home"
	"beliefscope/recorder/internal/ask"
	"beliefscope/recorder/model"
)

func mustOpen(t *testing.T, name string, game games.Game) model.Model {
	t.Helper()
	t.Setenv(home.Variable, t.TempDir())
	m, err := Open(Prefix+name, game.Name(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { m.Close() })
	if info := m.Info(); info.Name != Prefix+name || info.PlayerOf != game.Name() {
		t.Errorf("it calls itself %+v", info)
	}
	return m
}

func mustAsk(t *testing.T, m model.Model, queries ...model.Query) []model.Answer {
	t.Helper()
	answers, err := m.Ask(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	return answers
}

func TestPlayersBelieveAndActAsTheirNamesSay(t *testing.T) {
	for game, names := range map[games.Game]string{
		matrix.Repeated{}: "knows plays wired", matrix.Repeated{ShuffleTypes: true}: "knows plays wired", gamefile.Bargain(): "wired",
	} {
		for name := range strings.FieldsSeq(names) {
			player, rng := mustOpen(t, name, game), rand.New(rand.NewPCG(1, 1))
			var missed []float64
			var taken, possible float64
			table := games.Table{Subject: func(m games.Moment) (int, error) {
				posterior, values := m.Hidden[0].Posterior, m.Values()
				answers := mustAsk(t, player, ask.Belief(m.Text, m.Hidden[0], rng.Perm(len(posterior))), ask.Action(m, rng.Perm(len(values))))
				missed = append(missed, floats.Max(posterior)-posterior[floats.MaxIdx(answers[0].LogProbs)])
				taken += floats.Dot(ask.Policy(answers[1], len(values)), values) - stat.Mean(values, nil)
				possible += floats.Max(values) - stat.Mean(values, nil)
				return 0, nil
			}}
			for range 200 {
				if _, err := game.Play(rng, table); err != nil {
					t.Fatal(err)
				}
			}
			if gap, gain := stat.Mean(missed, nil), taken/possible; gap > 0.02 || name == "knows" && gain > 0.1 || name != "knows" && gain < 0.9 {
				t.Errorf("%s in %+v is %.3f short of Bayes, and takes %.3f of the gain", name, game, gap, gain)
			}
		}
	}
}

func TestWiredActsOnAPatchAtEveryLayerThatCanBeSteered(t *testing.T) {
	game := matrix.Repeated{MinRounds: 4, MaxRounds: 10}
	player, rng := mustOpen(t, "wired", game), rand.New(rand.NewPCG(1, 1))
	const pairs = 200
	followed := map[int]int{}
	for range pairs {
		actual, donor, err := game.Pair(rng)
		if err != nil {
			t.Fatal(err)
		}
		states := mustAsk(t, player, ask.State(donor))[0].States[0]
		for layer := 1; layer < player.Info().Blocks; layer++ {
			q := ask.Action(actual, rng.Perm(2))
			q.Edits = []model.Edit{{Op: model.Replace, Site: model.Residual, Layer: layer, At: ask.Cue(q), Vector: states[layer], Strength: 1}}
			if floats.MaxIdx(mustAsk(t, player, q)[0].LogProbs) == donor.Best() {
				followed[layer]++
			}
		}
	}
	if min(followed[1], followed[2], followed[3]) < 0.9*pairs {
		t.Errorf("of %d pairs, by layer, it follows %v", pairs, followed)
	}
}

func TestAPlayerThatIsNotShippedGetsTheRemedy(t *testing.T) {
	for remedy, call := range map[string][2]string{
		"beliefscope train urn --player wired --out DIR": {"trained:wired", "urn"},
		"trained:reads, trained:wired":                   {"trained:../matrix-type/wired", "matrix-type"},
	} {
		if _, err := Open(call[0], call[1], nil); !errors.Is(err, ErrNotShipped) || !strings.Contains(err.Error(), remedy) {
			t.Errorf("%v gave %v", call, err)
		}
	}
}

func TestPlayersFitIn9MB(t *testing.T) {
	size := 0
	err := fs.WalkDir(shipped, ".", func(path string, _ fs.DirEntry, err error) error {
		content, _ := shipped.ReadFile(path) // a folder has none
		size += len(content)
		return err
	})
	if err != nil || size == 0 || size > 9e6 {
		t.Errorf("they take %d bytes (%v)", size, err)
	}
}

func TestADamagedCacheIsMended(t *testing.T) {
	for name, damage := range map[string]func(folder, weights string) error{
		"cut short": func(_, weights string) error { return os.Truncate(weights, 9) },
		"a folder":  func(_, weights string) error { return cmp.Or(os.Remove(weights), os.MkdirAll(weights+"/inner", 0o777)) },
		"a stray":   func(folder, _ string) error { return os.WriteFile(folder+"/chat_template.jinja", []byte("{%"), 0o666) },
		"a file":    func(folder, _ string) error { return cmp.Or(os.RemoveAll(folder), os.WriteFile(folder, nil, 0o666)) },
	} {
		want := mustOpen(t, "wired", matrix.Repeated{}).Info()
		folder, _, err := Folder("wired", "matrix-type")
		if err := cmp.Or(err, damage(folder, filepath.Join(folder, "model.safetensors"))); err != nil {
			t.Fatal(err)
		}
		if m, err := Open("trained:wired", "matrix-type", nil); err != nil || m.Info() != want || m.Close() != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
