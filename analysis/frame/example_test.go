package frame_test

import (
	"log"
	"os"

	"beliefscope/analysis/frame"
)

func Example() {
	df, err := frame.New(
		frame.Column("player", []string{"b", "a", "b", "a"}),
		frame.Column("round", []int{1, 1, 2, 2}),
		frame.Column("points", []float64{5, 8, 10, 0}),
	)
	if err != nil {
		log.Fatal(err)
	}
	totals, err := frame.Summarise(df, frame.By("player"), frame.Sum("points"))
	if err != nil {
		log.Fatal(err)
	}
	if err := frame.WriteCSV(os.Stdout, totals); err != nil {
		log.Fatal(err)
	}
	// Output:
	// player,rows,points_sum
	// a,2,8
	// b,2,15
}
