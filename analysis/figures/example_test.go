package figures_test

import (
	"fmt"

	"beliefscope/analysis/chart"
	"beliefscope/analysis/figures"
	"beliefscope/analysis/stats"
)

func ExampleNew() {
	wins, _ := stats.Collect("wins", []int{0, 1, 2, 3, 4, 5, 6, 7}, func(int) float64 { return 1 }).Mean()
	picture := chart.Chart{Layers: []chart.Layer{{Mark: chart.Bars, Points: []chart.Point{figures.Estimated(wins, chart.Point{Category: "mine"})}}}}
	claim := figures.Claim{Measure: "games won", Model: "mine", Ours: wins, Expected: figures.Above(0.5), Deciding: true}
	fmt.Println(figures.New("It beats a coin.", picture, claim).Verdict())
	// Output:
	// It beats a coin.
	//
	// mine:
	// • AGREES – games won = 1.000 [1.000, 1.000], n = 8: the whole interval is above 0.5
}
