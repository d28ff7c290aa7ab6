package front

import (
	"encoding/json"
	"fmt"

	"beliefscope/kernelext/internal/jupyter"
	"beliefscope/kernelext/show"
)

// viewTarget is the target of the comm that the kernel's extension of JupyterLab opens for a click.
const viewTarget = "beliefscope.episode"

// view answers a click, and reports whether m is one. It compiles nothing and
// waits for no cell: the comm's closing brings the outputs, or an error.
func (r *relay) view(m jupyter.Message) bool {
	var open struct {
		comm
		Data json.RawMessage
	}
	if m.Decode(&open); m.Header.Type != "comm_open" || open.Target != viewTarget {
		return false
	}
	go func() {
		answer := m.Answer("comm_close", jupyter.Object{"comm_id": open.ID, "data": viewOf(open.Data)})
		select {
		case r.viewed <- answer:
		case <-r.gonb.Alive.Done():
		}
	}()
	return true
}

func viewOf(click []byte) (answer jupyter.Object) {
	defer func() { // no click may cost the user the kernel
		if cause := recover(); cause != nil {
			answer = jupyter.Object{"error": fmt.Sprint("the viewer failed: ", cause)}
		}
	}()
	outputs, err := show.Clicked(click)
	if err != nil {
		return jupyter.Object{"error": err.Error()}
	}
	return jupyter.Object{"outputs": outputs}
}
