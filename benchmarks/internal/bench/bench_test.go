package bench

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestAskReadsTheLastLineAndNamesWhatAFailedPeerNeeds(t *testing.T) {
	if got := Ask[[]float64](exec.Command("sh", "-c", "echo loading; echo '[3, 1, 2]'"), ""); Quantile(got, 0.5) != 2 {
		t.Errorf("the reply is %v", got)
	}
	defer func() {
		if cause := fmt.Sprint(recover()); !strings.Contains(cause, "it needs open_spiel") {
			t.Errorf("a failed peer gave %q", cause)
		}
	}()
	Ask[int](exec.Command("false"), "open_spiel")
}
