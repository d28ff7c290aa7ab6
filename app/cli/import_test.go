package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/cache"
	"beliefscope/internal/need"
)

// importAndProbe returns all that the two commands print. Without arguments the probe is left out.
func importAndProbe(t *testing.T, importing, probing string) string {
	t.Setenv(cache.Variable, "0")
	out := filepath.Join(t.TempDir(), "out")
	status, stdout, stderr := call(t, append([]string{"import", "--out", out}, strings.Fields(importing)...)...)
	if status == 0 && probing != "" {
		_, stdout, stderr = call(t, append([]string{"probe", out, "--no-controls"}, strings.Fields(probing)...)...)
	}
	return stdout + stderr
}

func TestDoubtsReachTheProbeAndNameFlags(t *testing.T) {
	t.Chdir(t.TempDir())
	table := "game,turn,x,colour,code,gap\n"
	for row := range 48 {
		game := row / 4
		table += fmt.Sprintf("%d,%d,%d,%s,%d,%s\n", game, row%2, game%3, []string{"Red", "red", "NA"}[game%3], game%3, []string{"a", "b", ""}[game%3])
	}
	if err := os.WriteFile("t.csv", []byte(table), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"", "colour", "48 rows in 12 episodes"},
		{"--episode game", "colour", `"Red" and "red" were taken for different classes`},
		{"--episode game", "colour", `"NA" was taken for a class. If it means a missing value, leave those rows out with --where`},
		{"--episode game", "code", "give --classes."},
		{"--episode game", "gap", "no gap: 16 of 48 rows"},
		{"--belief x", "", "--posterior, --belief and --levels need --hidden"},
	} {
		if got := importAndProbe(t, "--table t.csv "+c[0], "--features x --target "+c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}

func TestAnswersAreReadAsTheirClasses(t *testing.T) {
	t.Chdir(t.TempDir())
	var table string
	for row := range 48 {
		table += fmt.Sprintf(`{"episode": %d, "x": %d, "answer": %q, "move": [%d]}`+"\n", row, row%3, []string{"a", "b", "c"}[row%3]+strings.Repeat("\n", row%2), []int{2, 9, 4}[row%3])
	}
	writeUsers(t, "t.jsonl", table)
	for probing, want := range map[string]string{"answer": "accuracy 1.000", "move": "give --classes.", "move --classes": "accuracy 1.000"} {
		if got := importAndProbe(t, "--table t.jsonl", "--features x --target "+probing); !strings.Contains(got, want) {
			t.Errorf("%s: got %s", probing, got)
		}
	}
}

// The cases and their right results are in the README beside them.
func TestOutsideCases(t *testing.T) {
	t.Chdir(need.Shared(t, "cases"))
	for _, c := range [][3]string{
		{"whose_turn.csv --activations whose_turn.npy", "--target y", "in 40 episodes"},
		{"shuffled.csv --activations shuffled.npy", "--target y", "in 40 episodes"},
		{"r_na60.csv --activations one.npy", "--target type --json", `"rows": 45,` + "\n" + `  "score": 1,`},
		{"case60.csv --activations one.npy", "--target type", `"Red" and "red"`},
		{"rows.csv --activations neg_min.npz", "--target y --json", `"layer": 3`},
		{"rows.csv --activations neg_min.npz --layers -1,-2,-3", "--target y --json", `"layer": 3`},
		{"rows.csv --activations tl.safetensors", "", "numbered 1 to 11"},
		{"rows.csv --activations layers/layer_0.npy --activations layers/layer_2.npy", "", "2 layers"},
		{"rows.csv --activations layers/*.npy", "", "3 layers"},
		{"rows.csv --activations layers", "", "3 layers"},
		{"ids_id.csv --activations ids_sample_ids.npz", "--target y --json", `"rows": 60,` + "\n" + `  "score": 1,`},
		{"reprs.csv --activations one.npy", "--target p --json", `"r2": 0.99`},
		{"rare.csv --activations one.npy", "--target mi", "1 of 60 rows"},
		{"rare.csv --activations one.npy", "--target yf", "--classes"},
		{"rare.csv --activations one.npy", "--target k", "--classes"},
		{"zero_lead.csv", "", "line 3"},
		{"r_table.tsv", "", "3 rows"},
		{"games.jsonl --unfold rounds", "", "2 episodes, 5 rows"},
		{"polish.csv", "", "name its encoding, as in --encoding"},
	} {
		if got := importAndProbe(t, "--table "+c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
