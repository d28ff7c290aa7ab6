package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"beliefscope/internal/cache"
	"beliefscope/internal/safetensors"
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
		{"", "colour", `holds both "Red" and "red": if they are one class, spell them alike; if they are two, give --classes`},
		{"", "colour --classes", "48 rows in 12 episodes"},
		{"--hidden colour", "colour", `holds both "Red" and "red"; if they are one value, spell them alike; if they are two, list every value with --levels`},
		{"--hidden colour --levels Red,red,NA", "colour", `"Red" and "red" were taken for different classes`},
		{"--episode game", "colour --classes", `"NA" was taken for a class. If it means a missing value, leave those rows out with --where`},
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

// writeStates saves a member of width 1 for each name, whose value in a row is state(member, row).
func writeStates(t *testing.T, path string, state func(member, row int) float32, names ...string) {
	var tensors []safetensors.Tensor
	for member, name := range names {
		tensor := safetensors.Tensor{Name: name, DType: safetensors.F32, Shape: []int{ordinaryRows, 1}}
		for row := range ordinaryRows {
			tensor.Data = safetensors.AppendF32(tensor.Data, []float32{state(member, row)})
		}
		tensors = append(tensors, tensor)
	}
	var content strings.Builder
	if err := safetensors.Write(&content, tensors); err != nil {
		t.Fatal(err)
	}
	writeUsers(t, path, content.String())
}

const ordinaryRows = 36

func TestOrdinaryFilesGiveTheirRightResults(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, c := range map[string]struct {
		header string
		line   func(row int) string
	}{
		"plain.csv": {"episode,y", func(row int) string { return fmt.Sprint(row, ",", row%2) }},
		"whose.csv": {"game,turn,y", func(row int) string { return fmt.Sprint(row/4, ",", row%2, ",", row/4%2) }},
		"mixed.csv": {"game,round,y", func(row int) string { return fmt.Sprint(row%9, ",", 3-row/9, ",", row%9%2) }},
		"r.csv": {`"episode","y"`, func(row int) string {
			return fmt.Sprint(row, ",", []string{`"lo"`, `"hi"`, `"lo"`, `"hi"`, "NA", "NA"}[row%6])
		}},
		"printed.csv": {"episode,y", func(row int) string { return fmt.Sprintf("%d,tensor(0.%d5)", row, row%2) }},
		"codes.csv":   {"episode,y", func(row int) string { return fmt.Sprint(row, ",", []string{"1.5", "2.5", "08"}[max(row-33, 0)]) }},
		"names.tsv":   {"\"episode\"\t\"y\"", func(row int) string { return fmt.Sprintf("\"%d\"\t%d\t\"x\"", row+1, row) }},
		"log.jsonl":   {"", func(row int) string { return fmt.Sprintf(`{"game": %d, "rounds": [{"y": 0}, {"y": 1}]}`, row) }},
		"czech.csv":   {"episode,y", func(row int) string { return fmt.Sprint(row, ",Plze\xf2") }},
	} {
		text := c.header + "\n"
		for row := range ordinaryRows {
			text += c.line(row) + "\n"
		}
		writeUsers(t, name, text)
	}
	// Only the first member says whether a row is odd.
	state := func(member, row int) float32 { return 10 + float32([]int{row % 2, row / 2 % 2}[min(member, 1)]) }
	writeStates(t, "one", state, "x")
	writeStates(t, "ends", state, "layer_-1", "layer_-2", "layer_-3")
	writeStates(t, "lens", state, "blocks.0.hook_resid_post", "blocks.6.hook_resid_post")
	for layer := range 3 {
		writeStates(t, fmt.Sprintf("layers/layer_%d.safetensors", layer), state, "x")
	}
	for _, c := range [][3]string{
		{"whose.csv --activations one", "--target y", "36 rows in 9 episodes"},
		{"mixed.csv --activations one", "--target y", "36 rows in 9 episodes"},
		{"r.csv --activations one", "--target y --json", `"rows": 24,` + "\n" + `  "score": 1,`},
		{"plain.csv --activations ends", "--target y --json", `"chosen_layers": [` + "\n    3\n"},
		{"plain.csv --activations ends --layers -1,-2,-3", "--target y --json", `"chosen_layers": [` + "\n    3\n"},
		{"plain.csv --activations lens", "", "numbered 1 to 7"},
		{"plain.csv --activations layers/layer_0.safetensors --activations layers/layer_2.safetensors", "", "2 layers"},
		{"plain.csv --activations layers/*.safetensors", "", "3 layers"},
		{"plain.csv --activations layers", "", "3 layers"},
		{"printed.csv --activations one", "--target y --json", `"r2": 0.99`},
		{"codes.csv", "", `line 37 holds the code "08"`},
		{"names.tsv", "", "36 episodes, 36 rows"},
		{"log.jsonl --unfold rounds", "", "36 episodes, 72 rows"},
		{"czech.csv", "", "line 2 is not UTF-8"},
		{"czech.csv --encoding windows-1250 --where y=Plzeň", "", "36 rows"},
	} {
		if got := importAndProbe(t, "--table "+c[0], c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%q: got %s", c, got)
		}
	}
}
