package importer_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"beliefscope/data/importer"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	report, err := importer.Import(context.Background(), importer.Options{
		Table: "testdata/games.csv", Activations: "testdata/f32.npy",
		Hidden: "opponent", Posterior: []string{"kind=p_kind"}, Out: filepath.Join(dir, "games"),
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(report.Recording.Summary())
	fmt.Println(report.Recording.Vectors("opponent_posterior"))
	// Output:
	// games: games (imported), 2 episodes, 4 rows, 3 layers of width 5
	// [[0.5 0.5] [0.75 0.25] [0.5 0.5] [0.25 0.75]] <nil>
}
