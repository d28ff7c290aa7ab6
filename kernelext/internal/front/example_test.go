package front_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"beliefscope/kernelext/internal/front"
)

// Jupyter writes the connection file before it starts a kernel.
func ExampleServe() {
	err := front.Serve(context.Background(), "not-written.json", front.Config{GoNB: "gonb"})
	fmt.Println(errors.Is(err, fs.ErrNotExist))
	// Output: true
}
