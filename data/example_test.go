package data_test

import (
	"fmt"
	"log"

	"beliefscope/data"
)

func Example() {
	rec, err := data.Open("testdata/version1/plain")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rec.Summary())

	last, err := rec.Where("step", 2)
	if err != nil {
		log.Fatal(err)
	}
	types, _ := last.Strings("type")
	states, _ := last.States(4)
	rows, width := states.Dims()
	fmt.Println(types, rows, width)
	// Output:
	// plain: planted:sample (synthetic), 3 episodes, 9 rows, 2 layers of width 8
	// [A B A] 3 8
}
