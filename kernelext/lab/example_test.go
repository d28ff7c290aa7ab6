package lab_test

import (
	"context"
	"fmt"
	"io"
	"log"

	"beliefscope/kernelext/lab"
)

func ExampleKernel_Run() {
	ctx := context.Background()
	kernel, err := lab.Prepare(ctx, io.Discard)
	if err != nil {
		log.Fatal(err)
	}
	nb := &lab.Notebook{Cells: []lab.Cell{
		{Type: "code", Source: "func double(x int) int { return 2 * x }"},
		{Type: "code", Source: "%%\nfmt.Println(double(21))"},
	}}
	if err := kernel.Run(ctx, nb, lab.RunOptions{}); err != nil {
		log.Fatal(err)
	}
	fmt.Print(nb.Cells[1].Text())
	// Output: 42
}
