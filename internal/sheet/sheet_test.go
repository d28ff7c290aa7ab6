package sheet

import "testing"

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"=1+1": "'=1+1", "@SUM(A1)": "'@SUM(A1)", "-2+3": "'-2+3", "\t =x": "'\t =x", "+inf": "'+inf",
		"-1.5e3": "-1.5e3", "007": "007", "": "", "a=b": "a=b",
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %q, want %q", in, got, want)
		}
	}
}
